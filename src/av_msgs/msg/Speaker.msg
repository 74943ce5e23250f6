# Whoever speaks or spoke last.
# Stable: these fields never change, so that bags stay readable.

std_msgs/Header header      # the moment described, and the tracking frame
geometry_msgs/Point origin  # m, in the header's frame: the array's centre, from which directions are seen

bool has_track              # false while nobody who is present has spoken
bool speaking               # whether that person is speaking now
Track track                 # in the header's frame

bool has_head               # whether a picture since the last message shows that person's head
HeadOutline head            # px, in the newest such picture
