"""What the robot plays, mono at `RATE`, on the microphones' time line."""

import math
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np
import soxr

from av_localization.audio.block import RATE
from av_localization.audio.decoder import AudioDecoder
from av_localization.audio.echo import HISTORY
from av_localization.config.settings import AudioSettings
from av_localization.core.geometry import Array
from av_localization.core.inputs import Playback
from av_localization.core.time import stamp_of
from av_localization.errors import InputError

PLAYBACK_DEPTH = 2000
"""Messages that may wait. A synthesiser can send a long answer in one burst."""
LONGEST_QUEUE_S = 120
"""Sound that is due later than this is left out."""

_SILENT = 1e-7
"""-70 dB against full scale, which is above the noise of an analogue loop-back."""
_JITTER_S = 0.1
_BURST_S = 0.25
_OUT_OF_TIME = (
    f"What the robot plays is stamped in the past, or over {LONGEST_QUEUE_S} s ahead, so its echo stays. "
    "Stamp it with the clock of the microphones' driver."
)
_UNREADABLE = (
    "What the robot plays cannot be read, so its echo stays. Publish it as PCM, with its format in a "
    "latched AudioInfo on playback/audio_info."
)


class PlaybackDecoder:
    """The messages of the microphones' drivers. Here a stamp, or else the arrival, is when playing starts."""

    def __init__(self) -> None:
        self._decoder = AudioDecoder(AudioSettings())
        self.read_info = self._decoder.read_info

    def decode(self, message: Any, received: float) -> Playback | None:
        try:
            chunk = self._decoder.decode(message, received)
        except InputError as error:
            raise InputError(_UNREADABLE) from error
        time = stamp_of(message, received) if hasattr(message, "header") else received
        return Playback(time, chunk.samples, chunk.rate) if chunk else None


class PlaybackBuffer:
    """Positions count samples from the stream's first. Silence is not kept."""

    def __init__(self) -> None:
        self._pieces: deque[tuple[int, Array]] = deque()

    def write(self, position: int, samples: Array) -> None:
        """It replaces all that was due from `position` on."""
        while self._pieces and self._pieces[-1][0] + len(self._pieces[-1][1]) > position:
            start, piece = self._pieces.pop()
            if start < position:
                self._pieces.append((start, piece[: position - start]))
        with np.errstate(invalid="ignore", over="ignore"):
            if samples.any() and _SILENT < samples.var() < math.inf:
                self._pieces.append((position, samples))

    def history(self, end: int) -> Array | None:
        """The `HISTORY` samples before `end`, or None if they are silent. Older ones are dropped."""
        first = end - HISTORY
        while self._pieces and self._pieces[0][0] + len(self._pieces[0][1]) <= first:
            self._pieces.popleft()
        if not self._pieces or self._pieces[0][0] >= end:
            return None
        history = np.zeros(HISTORY, np.float32)
        for start, piece in self._pieces:
            if start >= end:
                break
            part = piece[max(first - start, 0) : end - start]
            history[max(start - first, 0) :][: len(part)] = part
        return history


class PlaybackQueue(PlaybackBuffer):
    """Takes chunks as a player does: one follows straight on from the last, unless its stamp says otherwise.

    That is so if it is stamped near the last one's end, or was sent in one burst with it.
    """

    def __init__(self) -> None:
        super().__init__()
        self._last = Playback(-math.inf, np.zeros((0, 1)), RATE)
        self._resampler: soxr.ResampleStream | None = None
        self._position, self._end = 0, -math.inf
        self.faults: list[str] = []

    def push(self, chunk: Playback, origin: float, heard: int) -> None:
        """`origin` is the time of position 0, and `heard` the position that the microphones have reached."""
        late = chunk.time - self._end
        queued = late < 0 and abs(chunk.time - self._last.time) < _BURST_S
        if chunk.rate != self._last.rate or not (queued or abs(late) < _JITTER_S):
            # Early, so that the echo comes after it even if the stamp is late.
            self._position, self._end = round((chunk.time - _JITTER_S - origin) * RATE), chunk.time
            self._resampler = (
                None if chunk.rate == RATE else soxr.ResampleStream(chunk.rate, RATE, 1, quality="LQ")
            )
        self._last = replace(chunk, samples=chunk.samples[:0])
        self._end += len(chunk.samples) / chunk.rate
        mono = chunk.samples[: LONGEST_QUEUE_S * chunk.rate].mean(axis=1, dtype=np.float32)
        samples = self._resampler.resample_chunk(mono) if self._resampler else mono
        in_time = -HISTORY - len(samples) < self._position - heard < LONGEST_QUEUE_S * RATE
        self.faults = [] if in_time else [_OUT_OF_TIME]
        if in_time:
            self.write(self._position, samples)
        self._position += len(samples)
