"""Writes ROS 2 bags (MCAP) that stock `ros2 bag play` can play."""

import shutil
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import (
    Connection,
    Nodetype,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from av_localization.config.rig import RIG_FILE, Rig, save_rig
from av_localization.core.inputs import Input
from av_localization.errors import InputError
from av_tracker.recordings.bag.encoder import Encoder, Message, nanoseconds
from av_tracker.recordings.bag.message_types import ROS_DRIVERS, jazzy_types
from av_tracker.recordings.protocol import due

_UNLIMITED = QosTime(0, 0)


def write_bag(path: Path, inputs: Iterable[Input], rig: Rig, **options: Any) -> None:
    """A new bag folder with the inputs on drivers' topics, and the rig. `options` are those of `Encoder`."""
    encoder = Encoder(rig, **options)
    bag = BagWriter(path)
    try:
        with closing(bag):
            save_rig(rig, path / RIG_FILE)
            for item in inputs:
                for message in encoder.encode(item):
                    bag.write(message, nanoseconds(due(item), encoder.epoch))
    except BaseException:
        shutil.rmtree(path)
        raise


class BagWriter:
    """A new bag folder for messages of Jazzy's types and of `definitions` (type name: text of its .msg)."""

    def __init__(
        self,
        path: Path,
        definitions: dict[str, str] = ROS_DRIVERS,
        storage: StoragePlugin = StoragePlugin.MCAP,
    ) -> None:
        if path.exists():
            raise InputError(f"{path} exists already. Choose another name, or remove it first.")
        self._types = jazzy_types(definitions)
        self._connections: dict[str, Connection] = {}
        self._writer = Writer(path, version=8, storage_plugin=storage)
        # Left empty, this is written as null, where rosbag2 expects a mapping.
        self._writer.set_custom_data("written_by", "avtrack")
        self._writer.open()

    def write(self, message: Message, log_time_ns: int) -> None:
        data = self._types.serialize_cdr(self._build(message.type, message.fields), message.type)
        self.write_serialized(message.topic, message.type, data, log_time_ns, message.latched)

    def write_serialized(
        self, topic: str, type_name: str, data: bytes | memoryview, log_time_ns: int, latched: bool = False
    ) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, type_name, typestore=self._types, offered_qos_profiles=[_qos(latched)]
            )
        self._writer.write(self._connections[topic], log_time_ns, data)

    def close(self) -> None:
        self._writer.close()

    def _build(self, type_name: str, fields: dict[str, Any]) -> Any:
        declared = self._types.fielddefs[type_name][1]
        values = {name: self._value(node, detail, fields.get(name)) for name, (node, detail) in declared}
        return self._types.types[type_name](**(fields | values))

    def _value(self, node: Nodetype, detail: Any, given: Any) -> Any:
        """One field as rosbags wants it. Where none is given it is zero or empty."""
        if node == Nodetype.NAME:
            return self._build(detail, given or {})
        if node == Nodetype.BASE:
            return given if given is not None else "" if detail[0] == "string" else 0
        (inner, inner_detail), length = detail
        if given is None:
            given = [None] * length if node == Nodetype.ARRAY else []
        if isinstance(given, bytes):
            return np.frombuffer(given, np.uint8)
        items = (
            given if isinstance(given, np.ndarray) else [self._value(inner, inner_detail, x) for x in given]
        )
        numeric = inner == Nodetype.BASE and inner_detail[0] != "string"
        return np.ascontiguousarray(items, inner_detail[0]) if numeric else items


def _qos(latched: bool) -> Qos:
    return Qos(
        history=QosHistory.KEEP_LAST,
        depth=1 if latched else 10,
        reliability=QosReliability.RELIABLE,
        durability=QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE,
        deadline=_UNLIMITED,
        lifespan=_UNLIMITED,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=_UNLIMITED,
        avoid_ros_namespace_conventions=False,
    )
