# An application's request to the attention node. It replaces the one before, and overrules whoever speaks.

uint8 PERSON=1   # follow the track with this id, for as long as it exists
uint8 POINT=2    # face this point
uint8 HOME=3     # go to the home pose
uint8 RELEASE=4  # end the request, and let the node choose again

std_msgs/Header header     # for a POINT: its frame (empty for the tracking frame) and its time (zero for now)
uint8 type
uint32 id                  # for a PERSON
geometry_msgs/Point point  # m, for a POINT
float64 duration           # s until the node chooses again; 0 for the setting attention.request_s; may be infinite
