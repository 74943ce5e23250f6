"""The topics and messages of a bag: MCAP, SQLite or ROS 1; a folder or one file; whole or cut short."""

import logging
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore

from av_localization.config.yaml_file import read_yaml
from av_localization.errors import InputError
from av_tracker.recordings.bag import BAG_METADATA, BAG_SUFFIXES
from av_tracker.recordings.bag.message_types import AUDIO_UTILS, MGONZS13, ROS_DRIVERS, jazzy_types
from av_tracker.recordings.bag.salvage import Channel, Record, decompressed, decompressed_file, salvage
from av_tracker.recordings.folder.names import files_in, series

_log = logging.getLogger(__name__)

_IDL_HEADING = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)
_SPLIT_SUFFIX = re.compile(r"(_\d+)?(\.(mcap|db3|bag|active|zstd))+$")


class BagReader:
    """Times are those of logging, in seconds. Topics without messages are left out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._parts = _open_parts(path)
        if not self._parts:
            raise InputError(f"{path} holds no message that can be read. Check that it is a bag, and whole.")
        self.channels = {name: channel for part in self._parts for name, channel in part.channels.items()}
        self.start = min(part.start for part in self._parts) / 1e9
        self.end = max(part.end for part in self._parts) / 1e9
        self._ros1 = _is_ros1(self._parts[0].path)
        self._deserializers: dict[Channel, Callable[[bytes], Any]] = {}
        for part in self._parts:
            if not part.indexed:
                ended = part.end / 1e9 - self.start
                _log.warning("%s is cut short: it ends at %.1f s, and is read up to there.", part.path, ended)

    def topics(self, *types: str) -> list[str]:
        return sorted(name for name, channel in self.channels.items() if channel.type in types)

    def first(self, topic: str) -> Any:
        for _, _, message in self.messages([topic]):
            return message
        raise InputError(f"No message on {topic} in {self.path} can be read. Record it again.")

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, float, Any]]:
        """Topic, time and message, in the order of logging."""
        damaged = set()
        for part in self._parts:
            for channel, logged, data in part.records(topics):
                try:
                    message = self._deserializer(channel)(data)
                except SerdeError:
                    if channel not in damaged:
                        _log.warning("Damaged messages on %s are left out.", channel.name)
                    damaged.add(channel)
                else:
                    yield channel.name, logged / 1e9, message

    def _deserializer(self, channel: Channel) -> Callable[[bytes], Any]:
        """Each topic has its own types, because two packages share the name audio_common_msgs."""
        if channel not in self._deserializers:
            try:
                store = self._types(channel)
                store.get_msgdef(channel.type)
            except (TypesysError, KeyError, SyntaxError, TypeError, ValueError):
                raise InputError(
                    f"{self.path} has no usable definition of {channel.type}, the type of {channel.name}. "
                    "Record it again, or rewrite it with `ros2 bag convert`."
                ) from None
            read = store.deserialize_ros1 if self._ros1 else store.deserialize_cdr
            self._deserializers[channel] = lambda data: read(
                data if self._ros1 else decompressed(data), channel.type
            )
        return self._deserializers[channel]

    @staticmethod
    def _types(channel: Channel) -> Any:
        if not channel.definition:
            theirs = channel.type in MGONZS13.keys() - ROS_DRIVERS.keys()
            return jazzy_types((MGONZS13 if theirs else ROS_DRIVERS) | AUDIO_UTILS)
        store = get_typestore(Stores.EMPTY)
        if idl_files := _IDL_HEADING.split(channel.definition)[1:]:
            store.register(
                {name: kind for idl in idl_files for name, kind in get_types_from_idl(idl).items()}
            )
        else:
            store.register(get_types_from_msg(channel.definition, channel.type))
        return store


@contextmanager
def usual_fields(topic: str) -> Iterator[None]:
    """Refuses a message that turns out to lack a field, because the bag defines its type in another way."""
    try:
        yield
    except AttributeError as error:
        if not hasattr(error.obj, "__msgtype__"):
            raise
        raise InputError(
            f"The bag's definition of the messages on {topic} lacks `{error.name}`. Record them again."
        ) from None


class _Part:
    """A bag folder or one file. It is read through its index if it has one."""

    def __init__(self, path: Path) -> None:
        self.path, self.indexed = path, False
        self._file = path
        if path.suffix == ".zstd" and path.is_file():
            self._scratch = TemporaryDirectory()
            self._file = decompressed_file(path, Path(self._scratch.name))
        self.channels: dict[str, Channel] = {}
        self.start, self.end = 2**63, 0
        # A damaged file fails in as many ways as it has parts, and the remedy for each is the same.
        with suppress(Exception), self._reader() as reader:
            self.channels = {c.topic: _channel(c) for c in reader.connections if c.msgcount}
            self.start, self.end, self.indexed = reader.start_time, reader.end_time, True
        if not self.indexed and path.is_file():
            for channel, logged, _ in salvage(self._file):
                self.channels[channel.name] = channel
                self.start, self.end = min(self.start, logged), max(self.end, logged)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        if not self.channels.keys() & set(topics):
            return
        if not self.indexed:
            yield from (record for record in salvage(self._file) if record[0].name in topics)
            return
        logged = self.start
        try:
            with self._reader() as reader:
                wanted = [c for c in _stored_connections(reader) if c.topic in self.channels.keys() & topics]
                for connection, logged, data in reader.messages(wanted):
                    yield self.channels[connection.topic], logged, data
        except Exception as error:
            ended = (logged - self.start) / 1e9
            _log.warning(
                "%s is damaged (%s): it ends at %.1f s, and is read up to there.", self.path, error, ended
            )

    def _reader(self) -> Any:
        return rosbag1.Reader(self._file) if _is_ros1(self._file) else rosbag2.Reader(self._file)


def _stored_connections(reader: Any) -> list[Any]:
    """Those of the storage files: rosbags passes over a topic whose QoS differs in metadata.yaml."""
    storages = getattr(getattr(reader, "storage", None), "storages", [reader])
    return [connection for storage in storages for connection in storage.connections]


def _channel(connection: Any) -> Channel:
    return Channel(connection.topic, connection.msgtype, connection.msgdef.data)


def _is_ros1(path: Path) -> bool:
    return path.is_file() and path.suffix in (".bag", ".active")


def _open_parts(path: Path) -> list[_Part]:
    """The bag as a whole if that works, else each of its files."""
    whole = _Part(path)
    if whole.channels or path.is_file():
        return [whole] if whole.channels else []
    files = [file for file in files_in(path) if file.suffix in BAG_SUFFIXES]
    parts = sorted((part for part in map(_Part, files) if part.channels), key=lambda part: part.start)
    if len({_SPLIT_SUFFIX.sub("", file.name) for file in files}) > 1:
        names = ", ".join(sorted(file.name for file in files))
        raise InputError(f"{path} holds several bags: {names}. Name one of the files.")
    for file in sorted(set(files) - {part.path for part in parts}) if parts else ():
        _log.warning("%s cannot be read, and is left out.", file)
    if parts:
        _warn_of_missing_files(path, files)
    if parts and not _is_ros1(parts[0].path) and not (path / BAG_METADATA).exists():
        ended = (parts[-1].end - parts[0].start) / 1e9
        _log.warning(
            "%s has no metadata.yaml. Its files are read as they are, and end at %.1f s.", path, ended
        )
    return parts


def _listed_files(path: Path) -> list[str]:
    with suppress(InputError, LookupError, TypeError):
        about = read_yaml(path / BAG_METADATA)["rosbag2_bagfile_information"]
        return [Path(name).name for name in about["relative_file_paths"]]
    return []


def _warn_of_missing_files(path: Path, files: list[Path]) -> None:
    """By the metadata or, without any, by a gap in the files' numbers."""
    listed = _listed_files(path)
    missing = [name for name in listed if not (path / name).exists()]
    for pattern, group in ({} if listed else series(files)).items():
        numbers = sorted(group)
        missing += [pattern.replace("*", str(a + 1)) for a, b in pairwise(numbers) if b > a + 1]
    if missing:
        _log.warning(
            "%s lacks %s, so that stretch has no tracks. Copy the bag again.", path, ", ".join(missing)
        )
