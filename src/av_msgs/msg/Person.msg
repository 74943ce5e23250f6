# Someone who is with the robot. The frame is that of the enclosing message's header.
# A time that has not happened is zero, and a value that is not known is NaN.
# Stable: these fields never change, so that bags stay readable.

Track track                          # where they are, and whether they speak; its id is the person's
uint32[] former_ids                  # other ids that have turned out to be this person

uint32 visits                        # 1 on arrival, and one more for each return
builtin_interfaces/Time arrived      # when this visit began
builtin_interfaces/Time last_seen    # when the camera last showed their head
builtin_interfaces/Time last_heard   # when they last spoke
bool in_view                         # whether the camera shows their head now

float64 p_facing                     # probability that they face the robot now; NaN while not in view
float64 p_facing_in_speech           # its mean over their current or last turn of speech; NaN if that was not seen
