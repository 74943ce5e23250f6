"""Which TF frames, and which topics of a bag, mean what."""

from av_localization.declaration import Section, setting


class FrameSettings(Section):
    tracking: str = setting("base_link", "The frame that tracks are in; `odom` for a base that drives")
    array: str = setting("head", "The frame that the rig's positions are given in")
    camera: str = setting("camera", "The camera's frame. If TF has it, it overrides the rig's camera pose")
    joint: str = setting("", "The turntable's joint in /joint_states; empty if it is the only one there")


class BagSettings(Section):
    """Topics are found by type. These choose where a bag has several of a kind; `none` leaves one out."""

    audio: str = setting("", "The topic of the array's sound")
    image: str = setting("", "The topic of the camera's pictures")
    joint_states: str = setting("", "The topic of the turntable's angle")
    robot_speaking: str = setting("", "The std_msgs/Bool topic that says when the robot itself speaks")
