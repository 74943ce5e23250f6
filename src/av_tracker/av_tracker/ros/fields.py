"""Messages from plain fields, which the ROS-free code uses for bags and publishers alike, and back."""

import array
from typing import Any

import numpy as np

from av_localization.ros.messages import message_class


def filled(message: Any, fields: dict[str, Any]) -> Any:
    """The message, with these fields set. Nested messages are dicts and `uint8[]` is bytes."""
    for name, value in fields.items():
        if isinstance(value, dict):
            filled(getattr(message, name), value)
        elif isinstance(value, bytes):
            setattr(message, name, array.array("B", value))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            kind = _element_class(type(message), name)
            setattr(message, name, [filled(kind(), item) for item in value])
        else:
            setattr(message, name, value)
    return message


def type_name(message: Any) -> str:
    return f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"


def plain(value: Any) -> Any:
    """A message, or one of its fields, as plain fields."""
    if isinstance(value, array.array):
        return np.asarray(value)
    if isinstance(value, list):
        return [plain(item) for item in value]
    if hasattr(value, "SLOT_TYPES"):
        return {name: plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    return value


def _element_class(kind: Any, field: str) -> Any:
    slot = kind.SLOT_TYPES[list(kind.get_fields_and_field_types()).index(field)]
    return message_class("/".join(slot.value_type.namespaced_name()))
