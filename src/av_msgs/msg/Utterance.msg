# One finished stretch of one person's speech, separated from other sound.
# Stable: these fields never change, so that bags stay readable.

std_msgs/Header header         # the moment of the first sample, a little before start, and the tracking frame
builtin_interfaces/Time start  # when the speech started
builtin_interfaces/Time end    # when it ended

geometry_msgs/Point origin     # m, in the header's frame: the array's centre, from which directions are seen
Track track                    # the speaker as last heard, in the header's frame

uint32 sample_rate             # Hz
float32[] samples              # mono; full scale is 1
