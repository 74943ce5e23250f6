# The state of the room at one moment. The list is whole: a target that is not in it is gone.
# Stable: these fields never change, so that bags stay readable.

int64 NOBODY=-1

std_msgs/Header header          # the moment described, and the tracking frame
Track[] tracks                  # in the header's frame
int64 speaker_id                # the track of whoever speaks or spoke last, or NOBODY
HeadOutline[] heads             # that person's head, in each picture since the last message that shows it

geometry_msgs/Pose array_pose   # m, in the header's frame: the array's centre, with the head frame's axes
bool has_camera_pose            # whether camera_pose is known
geometry_msgs/Pose camera_pose  # m, in the header's frame: the camera, with x along the view and z up
