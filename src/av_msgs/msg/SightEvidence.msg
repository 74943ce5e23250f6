# What one picture says, in its own pixels. Internal: it may change in any release.

std_msgs/Header header  # when the picture was taken: its stamp less the rig's camera.delay_s
Lens lens               # what the camera could see
Face[] faces            # px
Window[] searched       # where new faces were looked for
float64[] skipped       # s before the stamp of each picture that was passed over since the last message
Array humanness         # (columns) Asoh's log likelihood ratio of human to non-human, from left to right
