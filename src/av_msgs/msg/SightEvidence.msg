# What one picture says, in its own pixels. Internal: it may change in any release.

std_msgs/Header header  # when the picture was taken: its stamp less the rig's camera.delay_s
Lens lens               # what the camera could see
string type             # the evidence's Python class, as module:Class
Array[] fields          # that class's other fields
