# A person starts or stops speaking. Each START is followed by one END with the same track id and start.
# Stable: these fields never change, so that bags stay readable.

uint8 START=1
uint8 END=2

std_msgs/Header header         # the moment at which the speech started or ended, and the tracking frame
uint8 type                     # START or END
builtin_interfaces/Time start  # when this turn started; in a START, the header's stamp

geometry_msgs/Point origin     # m, in the header's frame: the array's centre, from which directions are seen
Track track                    # the speaker at that moment, in the header's frame
