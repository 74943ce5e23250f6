"""Times, poses and evidence as ROS messages, and back."""

import array
import dataclasses
from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from av_msgs import msg as av_msgs
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry_msgs
from std_msgs.msg import Header

from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.geometry import Array, Pose
from av_localization.core.lens import Lens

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


def from_pose(message: geometry_msgs.Pose) -> Pose:
    return Pose.from_quaternion(from_xyz(message.orientation), from_xyz(message.position))


def to_floats(values: Array) -> array.array:
    """For a `float32[]` field, which takes a thousand times longer to fill from an ndarray."""
    return array.array("f", np.asarray(values, np.float32).tobytes())


def to_message(evidence: SoundEvidence | SightEvidence, frame: str = "") -> Any:
    """Evidence of any type. Each of its fields travels as a named array."""
    arrays = [_to_array(name, getattr(evidence, name)) for name in _sent_fields(type(evidence))]
    fields = {"header": to_header(evidence.time, frame), "type": _name(type(evidence)), "fields": arrays}
    if isinstance(evidence, SoundEvidence):
        return av_msgs.SoundEvidence(**fields)
    lens = evidence.lens
    numbers = {name: float(getattr(lens, name)) for name in ("fx", "fy", "cx", "cy")}
    size = {"width": int(lens.width), "height": int(lens.height), "turns": lens.turns}
    distortion = list(map(float, lens.distortion))
    return av_msgs.SightEvidence(lens=av_msgs.Lens(distortion=distortion, **size, **numbers), **fields)


def from_message(base: type[Value], message: Any) -> Value:
    """The evidence as its own type if this process has imported that, and otherwise as `base`."""
    kind = _subclass(base, message.type) or base
    hints = _sent_fields(kind)
    fields = {sent.name: _from_array(sent, hints[sent.name]) for sent in message.fields if sent.name in hints}
    fields["time"] = from_stamp(message.header.stamp)
    if issubclass(base, SightEvidence):
        fields["lens"] = from_lens(message.lens)
    return kind(**fields)


def from_lens(lens: av_msgs.Lens) -> Lens:
    return Lens(
        lens.width, lens.height, lens.fx, lens.fy, lens.cx, lens.cy, tuple(lens.distortion), lens.turns
    )


def _name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _subclass(base: type[Value], name: str) -> type[Value] | None:
    """Looked up and never imported, because the name comes from the network."""
    if _name(base) == name:
        return base
    return next(filter(None, (_subclass(kind, name) for kind in base.__subclasses__())), None)


def _find_sent_fields(kind: Any) -> dict[str, Any]:
    sent = [field.name for field in dataclasses.fields(kind) if field.metadata.get("sent", True)]
    return {name: _hints(kind)[name] for name in sent if name not in ("time", "lens")}


_sent_fields: Callable[[Any], dict[str, Any]] = cache(_find_sent_fields)


def _to_array(name: str, value: Any) -> av_msgs.Array:
    if isinstance(value, tuple) and value and dataclasses.is_dataclass(value[0]):
        value = [list(vars(item).values()) for item in value]
    value = np.asarray(value)
    data = array.array("B", value.tobytes())
    return av_msgs.Array(name=name, dtype=value.dtype.str, shape=value.shape, data=data)


def _from_array(sent: av_msgs.Array, hint: Any) -> Any:
    values = np.frombuffer(sent.data, sent.dtype).reshape(sent.shape)
    if hint in (bool, int, float):
        return hint(values)
    if get_origin(hint) is not tuple:
        return values
    item = get_args(hint)[0]
    if not dataclasses.is_dataclass(item):
        return tuple(values.tolist())
    casts = _hints(item).values()
    return tuple(item(*(cast(x) for cast, x in zip(casts, row, strict=True))) for row in values.tolist())  # type: ignore[operator]
