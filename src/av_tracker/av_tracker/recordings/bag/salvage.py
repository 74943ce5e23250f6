"""Reads a bag file from its start for as far as it goes.

`rosbags` needs the index at a file's end, which a recorder that lost power never wrote. All three formats
are a plain run of records before that. Each reader ends quietly where the file stops making sense.
"""

import bz2
import shutil
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD_BYTES = 1 << 30

_DAMAGE = (struct.error, LookupError, ValueError, EOFError, OSError, RuntimeError, zstd.ZstdError)
_DECOMPRESSORS = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


@dataclass(frozen=True)
class Channel:
    """A topic in a bag."""

    name: str
    type: str
    definition: str
    """The text of its .msg or .idl file and of those that it uses; empty if the bag has none."""


Record = tuple[Channel, int, bytes]
"""A message's topic, the time in nanoseconds at which it was logged, and its bytes."""


def salvage(path: Path) -> Iterator[Record]:
    with path.open("rb") as file, suppress(*_DAMAGE, sqlite3.DatabaseError):
        if file.read(8) == b"\x89MCAP0\r\n":
            yield from _mcap(file, {}, {})
        elif path.suffix == ".db3":
            yield from _sqlite(path)
        elif file.readline(8) == b"V2.0\n":
            yield from _ros1(file, {})


def decompressed_file(path: Path, folder: Path) -> Path:
    """What rosbag2 compressed by file, as far as it goes, in a new file in `folder`."""
    with (
        zstd.open(path) as packed,
        (folder / path.stem).open("wb") as file,
        suppress(EOFError, zstd.ZstdError),
    ):
        shutil.copyfileobj(packed, file)
    return folder / path.stem


def decompressed(message: bytes) -> bytes:
    """Only metadata.yaml says that rosbag2 compressed by message, but no CDR starts as zstd does."""
    with suppress(zstd.ZstdError):
        if message[:4] == b"\x28\xb5\x2f\xfd":
            return zstd.ZstdDecompressor().decompress(message, MAX_RECORD_BYTES)
    return message


def _sized(file: BinaryIO, length: str = "<I", partly: bool = False) -> bytes:
    """Bytes that follow their own length."""
    (size,) = struct.unpack(length, file.read(struct.calcsize(length)))
    data = file.read(min(size, MAX_RECORD_BYTES))
    if len(data) < size and not partly:
        raise EOFError
    return data


def _unpacked(compression: str, data: bytes) -> BytesIO:
    """Also of a chunk that is cut short, because it may hold seconds of sound."""
    if compression not in ("", "none"):
        data = _DECOMPRESSORS[compression]().decompress(data, MAX_RECORD_BYTES)
    return BytesIO(data)


def _mcap(file: BinaryIO, schemas: dict[int, list[str]], channels: dict[int, Channel]) -> Iterator[Record]:
    schema, channel, message, chunk = b"\x03", b"\x04", b"\x05", b"\x06"
    while (kind := file.read(1)) not in (b"", b"\0"):
        record = BytesIO(_sized(file, "<Q", partly=kind == chunk))
        if kind == schema:
            (key,) = struct.unpack("<H", record.read(2))
            schemas[key] = [_sized(record).decode() for _ in ("name", "encoding", "definition")]
        elif kind == channel:
            key, schema_key = struct.unpack("<HH", record.read(4))
            type_name, _, definition = schemas.get(schema_key, ["", "", ""])
            channels[key] = Channel(_sized(record).decode(), type_name, definition)
        elif kind == message:
            key, _, logged, _ = struct.unpack("<HIQQ", record.read(22))
            yield channels[key], logged, record.read()
        elif kind == chunk:
            record.seek(28)
            compression = _sized(record).decode()
            yield from _mcap(_unpacked(compression, _sized(record, "<Q", partly=True)), schemas, channels)


def _ros1(file: BinaryIO, channels: dict[bytes, Channel]) -> Iterator[Record]:
    message, chunk, connection = b"\x02", b"\x05", b"\x07"
    while file.read(1):
        file.seek(-1, 1)
        header = _ros1_fields(_sized(file))
        data = _sized(file, partly=header["op"] == chunk)
        if header["op"] == connection:
            about = _ros1_fields(data)
            type_name = about["type"].decode().replace("/", "/msg/")
            definition = about["message_definition"].decode()
            channels[header["conn"]] = Channel(header["topic"].decode(), type_name, definition)
        elif header["op"] == message:
            seconds, nanoseconds = struct.unpack("<II", header["time"])
            yield channels[header["conn"]], seconds * 10**9 + nanoseconds, data
        elif header["op"] == chunk:
            # The chunk that was open still has a length of zero, and its records follow as if outside it.
            yield from _ros1(_unpacked(header["compression"].decode(), data), channels)


def _ros1_fields(data: bytes) -> dict[str, bytes]:
    file, fields = BytesIO(data), {}
    while file.tell() < len(data):
        name, _, value = _sized(file).partition(b"=")
        fields[name.decode()] = value
    return fields


def _sqlite(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        # With this, SQLite opens a file that is shorter than its header says. Nothing is written.
        database.execute("PRAGMA writable_schema = ON")
        definitions = {}
        with suppress(sqlite3.DatabaseError):
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(query))
        topics = database.execute("SELECT id, name, type FROM topics")
        channels = {key: Channel(name, kind, definitions.get(kind, "")) for key, name, kind in topics}
        for key, logged, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            yield channels[key], logged, data
