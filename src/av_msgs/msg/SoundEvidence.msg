# What one block of sound says, in the array frame: the head frame's axes at the array's centre.
# Internal: it may change in any release.

std_msgs/Header header  # the centre of the block
string type             # the evidence's Python class, as module:Class
Array[] fields          # that class's fields
