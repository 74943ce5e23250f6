"""Turns `TFMessage` and `JointState` messages, from rclpy or from a bag, into inputs."""

import math
from typing import Any

from av_localization.core.geometry import Pose
from av_localization.core.inputs import HeadAngle, Transform
from av_localization.core.time import stamp_of

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
JOINT_TYPE = "sensor_msgs/msg/JointState"

SOUND_LINK, PICTURE_LINK = "<sound>", "<picture>"


def sensor_link(link: str, frame_id: str) -> Transform:
    """Tells a pose history which frame the sound's or the pictures' headers name, as a leaf of that frame."""
    return Transform(0.0, frame_id.lstrip("/"), link, Pose(), static=True)


def decode_transforms(message: Any, received: float, static: bool = False) -> list[Transform]:
    """The message's valid transforms. `received` stands in for a missing stamp."""
    transforms = []
    for edge in message.transforms:
        q, t = edge.transform.rotation, edge.transform.translation
        parent, child = edge.header.frame_id.lstrip("/"), edge.child_frame_id.lstrip("/")
        valid = 0.5 < math.hypot(q.x, q.y, q.z, q.w) < 2 and math.isfinite(t.x + t.y + t.z)
        if valid and parent and child and parent != child:
            pose = Pose.from_quaternion((q.x, q.y, q.z, q.w), (t.x, t.y, t.z))
            transforms.append(Transform(stamp_of(edge, received), parent, child, pose, static))
    return transforms


def decode_head_angle(message: Any, received: float, joint: str = "") -> HeadAngle | None:
    """The angle of the named joint or, without a name, of a message's only joint."""
    names, positions = list(message.name), message.position
    if joint:
        index = names.index(joint) if joint in names else len(positions)
    else:
        index = 0 if len(positions) == 1 else len(positions)
    if index >= len(positions) or not math.isfinite(positions[index]):
        return None
    return HeadAngle(stamp_of(message, received), float(positions[index]))
