"""The pictures of a video file, upright as a player shows them."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np

from av_localization.config.rig import Camera
from av_localization.core.geometry import Array
from av_localization.core.inputs import Frame
from av_localization.core.time import went_back
from av_localization.errors import InputError
from av_tracker.recordings.folder.media import decoded, duration_of, moving_pictures, open_media

_log = logging.getLogger(__name__)


class Video:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with open_media(path) as container:
                stream = moving_pictures(container)
                if not stream:
                    raise InputError(f"{path} holds no pictures. Leave it out with --set files.video=none.")
                picture = next(decoded(container, stream, []))
                self.start: float = picture.time or 0.0
                """The stamp of the first picture."""
                self.duration = duration_of(container, stream, self.start)
                self._matrix = _display_matrix(picture)
            with open_media(path) as container:
                tracks = container.streams.audio
                sound = next(decoded(container, tracks[0], []), None) if tracks else None
                self._sound_start = sound.time if sound else None
        except (av.FFmpegError, StopIteration):
            raise InputError(
                f"Cannot read {path} as video. Replace it, or leave it out with --set files.video=none."
            ) from None

    def lag(self, sound_duration: float) -> float:
        """How long after the first sample of sound the first picture comes.

        A file with a sound track says so. Without one its first stamp may be arbitrary, as in MPEG streams,
        and is believed only if the pictures then end with the sound.
        """
        if self._sound_start is not None:
            return self.start - self._sound_start
        shortfall = sound_duration - self.duration
        return self.start if abs(shortfall - self.start) < abs(shortfall) / 2 else 0.0

    def frames(self, camera: Camera, first: float) -> Iterator[Frame]:
        """The first picture has the time `first`. Those before time zero are left out."""
        damage: list[float] = []
        offset, time, lens = first - self.start, first, None
        # One converter for all frames: each would otherwise set up its own.
        converter = av.video.reformatter.VideoReformatter()
        with open_media(self.path) as container:
            stream = moving_pictures(container)
            stream.thread_count = 1
            interval = 1 / float(stream.guessed_rate or 30)
            for index, picture in enumerate(decoded(container, stream, damage)):
                stamp = self.start + index * interval if picture.pts is None else picture.time
                if went_back(stamp + offset, time):  # Streams that were joined end to end.
                    offset = time + interval - stamp
                time = stamp + offset
                size = (
                    (picture.height, picture.width) if self._matrix[0, 1] else (picture.width, picture.height)
                )
                if lens is None or (lens.width, lens.height) != size:
                    lens = camera.lens(*size)
                if time >= 0:
                    yield Frame(time, lens, partial(_to_bgr, converter, picture, self._matrix))
        if damage:
            when = max(damage[0] + offset, 0)
            _log.warning(
                "%s is cut short or damaged at %.1f s, so pictures are missing. Copy it again.",
                self.path,
                when,
            )


def _display_matrix(picture: Any) -> Array:
    """(2, 2) of 0 and ±1. A player shows the stored pixel (x, y) at (x, y) @ matrix."""
    data = picture.side_data.get("DISPLAYMATRIX")
    if data is None:
        return np.eye(2)
    matrix = np.frombuffer(bytes(data), np.int32).reshape(3, 3)[:2, :2].astype(float)
    return np.sign(matrix) * (np.eye(2)[::-1] if abs(matrix[0, 1]) > abs(matrix[0, 0]) else np.eye(2))


def _to_bgr(converter: Any, picture: Any, matrix: Array) -> Array:
    image = converter.reformat(picture, format="bgr24", threads=1).to_ndarray()
    if matrix[0, 0] > 0 and matrix[1, 1] > 0:
        return image
    across, down = (-1 if sign < 0 else 1 for sign in matrix.sum(axis=0))
    return np.ascontiguousarray((image.swapaxes(0, 1) if matrix[0, 1] else image)[::down, ::across])
