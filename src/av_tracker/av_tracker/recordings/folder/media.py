"""What FFmpeg reads: videos, their sound tracks, and the sound formats that libsndfile lacks."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av

_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
"""Older PyAV refuses a file whose tags are not UTF-8, unless it is told this. PyAV 19 has no such option."""


def open_media(path: Path) -> Any:
    # Without the scheme, FFmpeg takes whatever precedes a colon in the name for one.
    return av.open(f"file:{path}", **_ANY_TAGS)


def moving_pictures(container: Any) -> Any:
    """The first video stream that is not a cover picture, or None."""
    streams = container.streams.video
    return next((s for s in streams if not s.disposition & av.stream.Disposition.attached_pic), None)


def is_only_sound(path: Path) -> bool:
    """Whether a file with a video's suffix is whole and has no pictures."""
    with suppress(av.FFmpegError), open_media(path) as container:
        return bool(container.streams.audio) and not moving_pictures(container)
    return False


def decoded(container: Any, stream: Any, damage: list[float]) -> Iterator[Any]:
    """The stream's frames. Decoding goes on after a damaged packet, and `damage` gets its stamp."""
    stamp = 0.0
    try:
        for packet in container.demux(stream):
            stamp = stamp if packet.pts is None else float(packet.pts * packet.time_base)
            try:
                yield from packet.decode()
            except av.FFmpegError:
                damage.append(stamp)
    except av.FFmpegError:
        damage.append(stamp)


def duration_of(container: Any, stream: Any, start: float) -> float:
    """The seconds that the file claims for a stream that starts at the stamp `start`; 0 if it claims none."""
    if stream.duration:
        return float(stream.duration * stream.time_base)
    # Matroska has only a tag with the stream's end, as hours:minutes:seconds.
    with suppress(KeyError, ValueError):
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        return max(3600 * hours + 60 * minutes + seconds - start, 0)
    return max((container.duration or 0) / av.time_base - start, 0)
