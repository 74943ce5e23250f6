"""Times, poses and evidence as ROS messages, and back.

A dataclass is sent as the `av_msgs` message of the same name, field by field. Its `time` is the header's
stamp, and a field that the message lacks stays behind.
"""

import array
import dataclasses
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np
from av_msgs import msg as av_msgs
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry_msgs
from std_msgs.msg import Header

from av_localization.geometry import Array, Pose

EVIDENCE_DEPTH = 50
"""Seconds' worth of evidence may wait for a busy tracker."""

Value = TypeVar("Value")
_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


@cache
def message_class(name: str) -> Any:
    """The class of "package/msg/Name", or None if that is not installed."""
    try:
        return resolve_name(name.replace("/", "."))
    except (ImportError, AttributeError):
        return None


def to_stamp(time: float) -> Time:
    sec, nanosec = divmod(round(time * 1e6) * 1000, 10**9)
    return Time(sec=sec, nanosec=nanosec)


def from_stamp(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def to_header(time: float, frame: str = "") -> Header:
    return Header(stamp=to_stamp(time), frame_id=frame)


def to_xyz(kind: Any, vector: Array) -> Any:
    """A `Point`, `Vector3` or `Quaternion`."""
    return kind(**dict(zip("xyzw", map(float, vector), strict=False)))


def from_xyz(message: Any) -> Array:
    return np.array([getattr(message, axis) for axis in message.get_fields_and_field_types()])


def to_pose(pose: Pose) -> geometry_msgs.Pose:
    return geometry_msgs.Pose(
        position=to_xyz(geometry_msgs.Point, pose.translation),
        orientation=to_xyz(geometry_msgs.Quaternion, pose.quaternion),
    )


def from_pose(message: geometry_msgs.Pose) -> Pose:
    return Pose.from_quaternion(from_xyz(message.orientation), from_xyz(message.position))


def to_floats(values: Array) -> array.array:
    """For a `float32[]` field, which takes a thousand times longer to fill from an ndarray."""
    return array.array("f", np.asarray(values, np.float32).tobytes())


def to_message(value: Any, frame: str = "") -> Any:
    """The message that mirrors a dataclass."""
    kind = getattr(av_msgs, type(value).__name__)
    hints = _hints(type(value))
    fields = {
        name: to_header(value.time, frame)
        if name == "header"
        else _to_field(getattr(value, name), hints[name])
        for name in kind.get_fields_and_field_types()
    }
    return kind(**fields)


def from_message(kind: type[Value], message: Any) -> Value:
    """The dataclass that a message mirrors."""
    hints = _hints(kind)
    fields = {
        name: _from_field(getattr(message, name), hints[name])
        for name in message.get_fields_and_field_types()
        if name != "header"
    }
    if "time" in hints:
        fields["time"] = from_stamp(message.header.stamp)
    return kind(**fields)


def _to_field(value: Any, hint: Any) -> Any:
    if isinstance(value, np.ndarray):
        return av_msgs.Array(shape=value.shape, data=to_floats(value))
    if dataclasses.is_dataclass(value):
        return to_message(value)
    if isinstance(value, tuple | list):
        return [_to_field(item, get_args(hint)[0]) for item in value]
    # Cast, because a NumPy scalar or an int in a float field aborts the process.
    return hint(value)


def _from_field(field: Any, hint: Any) -> Any:
    if isinstance(field, av_msgs.Array):
        return np.frombuffer(field.data, np.float32).reshape(field.shape)
    if isinstance(field, list | array.array):
        return tuple(_from_field(item, get_args(hint)[0]) for item in field)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return from_message(hint, field)
    return field
