"""Turns `TFMessage` and `JointState` messages, from rclpy or from a bag, into inputs."""

import math
import re
from typing import Any

from av_localization.core.geometry import Pose
from av_localization.core.inputs import HeadAngle, Transform
from av_localization.core.time import stamp_of
from av_localization.errors import listed
from av_tracker.tf.settings import FrameSettings

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
JOINT_TYPE = "sensor_msgs/msg/JointState"

SOUND_LINK, PICTURE_LINK = "<sound>", "<picture>"

_NO_HEAD = re.compile("wheel|caster|gripper|finger", re.IGNORECASE)
_NAMELESS = "a joint without a name"
_MAX_JOINTS = 1000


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


class JointDecoder:
    """Picks the head's joints from a topic that several publishers may share."""

    def __init__(self, frames: FrameSettings) -> None:
        self._pan, self._tilt = frames.joint, frames.tilt_joint
        self._names: set[str] = set()
        self._pitch = 0.0

    @property
    def pan(self) -> str:
        """The joint in the settings, else the only one so far that may be a head's; or empty."""
        if self._pan:
            return "" if self._pan.lower() == "none" else self._pan
        return next(iter(self._candidates)) if len(self._candidates) == 1 else ""

    @property
    def unclear(self) -> str:
        """Why the head's angle cannot be read from the joints so far, and the remedy; empty if it can."""
        named = {self.pan, self._tilt} - {""}
        if not self._names or (named <= self._names and (self._pan or len(self._candidates) < 2)):
            return ""
        return (
            f"It is unclear which joint turns the head; joint_states has {listed(sorted(self._names))}. Set "
            "frames.joint to its name (and frames.tilt_joint, if one tilts it), or to none if none does."
        )

    @property
    def _candidates(self) -> set[str]:
        return {name for name in self._names if name != self._tilt and not _NO_HEAD.search(name)}

    def decode(self, message: Any, received: float) -> HeadAngle | None:
        """`received` stands in for a missing stamp."""
        names = list(message.name) or [_NAMELESS] * (len(message.position) == 1)
        if len(self._names) < _MAX_JOINTS:
            self._names.update(names)
        angles = {name: at for name, at in zip(names, message.position, strict=False) if math.isfinite(at)}
        self._pitch = float(angles.get(self._tilt, self._pitch))
        if (yaw := angles.get(self.pan)) is None:
            return None
        return HeadAngle(stamp_of(message, received), float(yaw), self._pitch)
