# A change in who is here. Each ARRIVED or RETURNED is followed by one LEFT with that id, or by a MERGED that ends it.
# Stable: these fields never change, so that bags stay readable.

uint8 ARRIVED=1   # someone who is not remembered
uint8 RETURNED=2  # someone who had left, under the id that they had
uint8 LEFT=3
uint8 MERGED=4    # former_id has turned out to be this person, and ends; if they were away, a RETURNED follows

std_msgs/Header header      # the moment at which it was decided, and the tracking frame
uint8 type
geometry_msgs/Point origin  # m, in the header's frame: the array's centre, from which directions are seen
Person person               # as last known

uint32 former_id            # for a MERGED
float64 away                # s that they were gone, for a RETURNED
