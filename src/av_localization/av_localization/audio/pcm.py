"""Interleaved PCM bytes to samples and back. Sample formats have GStreamer's names."""

from dataclasses import dataclass

import numpy as np

from av_localization.config.microphones import MAX_CHANNELS
from av_localization.core.geometry import Array
from av_localization.errors import InputError

MIN_RATE, MAX_RATE = 8_000, 384_000

# The type that a sample is read as, its width in the stream, and its full scale.
_FORMATS = {"S8": ("i1", 1, 2.0**7), "U8": ("u1", 1, 2.0**7)} | {
    name + ending: (order + kind, width, scale)
    for ending, order in (("LE", "<"), ("BE", ">"))
    for name, kind, width, scale in (
        ("S16", "i2", 2, 2.0**15),
        ("S24", "i4", 3, 2.0**31),
        ("S24_32", "i4", 4, 2.0**23),
        ("S32", "i4", 4, 2.0**31),
        ("F32", "f4", 4, 1.0),
        ("F64", "f8", 8, 1.0),
    )
}


def check_rate(rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"The sound's rate is {rate} Hz. Capture at {MIN_RATE} to {MAX_RATE} Hz.")


@dataclass(frozen=True)
class PcmFormat:
    channels: int
    rate: int
    sample_format: str

    def __post_init__(self) -> None:
        if self.sample_format not in _FORMATS:
            raise InputError(
                f"The sample format {self.sample_format!r} is not known. Use S16LE, S24LE, S32LE or F32LE."
            )
        if not 1 <= self.channels <= MAX_CHANNELS:
            raise InputError(f"The sound has {self.channels} channels. Capture 1 to {MAX_CHANNELS}.")
        check_rate(self.rate)

    @property
    def frame_bytes(self) -> int:
        """The size of one sample of every channel."""
        return self.channels * _FORMATS[self.sample_format][1]

    def decode(self, data: bytes) -> Array:
        """Samples (n, channels), float32 within ±1, of a whole number of frames."""
        kind, width, scale = _FORMATS[self.sample_format]
        if width == 3:
            wide = np.zeros((len(data) // 3, 4), np.uint8)
            wide[:, _high_bytes(kind)] = np.frombuffer(data, np.uint8).reshape(-1, 3)
            data = wide.tobytes()
        samples = np.multiply(np.frombuffer(data, kind), 1 / scale, dtype=np.float32)
        return (samples - 1 if kind == "u1" else samples).reshape(-1, self.channels)

    def encode(self, samples: Array) -> bytes:
        kind, width, scale = _FORMATS[self.sample_format]
        if scale > 1:
            samples = np.clip(np.rint(samples.astype(float) * scale), -scale, scale - 1) + scale * (
                kind == "u1"
            )
        stored = np.ascontiguousarray(samples, kind)
        return (
            stored.view(np.uint8).reshape(-1, 4)[:, _high_bytes(kind)] if width == 3 else stored
        ).tobytes()


def _high_bytes(kind: str) -> slice:
    return slice(1, 4) if kind[0] == "<" else slice(0, 3)


class Framer:
    """Cuts messages at frame boundaries, so that no message can shift the channels of those after it.

    Most drivers send whole frames; there, a ragged message is damaged, unless the next one completes it.
    Where most messages are ragged, the stream is cut at arbitrary bytes and each continues the last.
    """

    _MEMORY = 8

    def __init__(self, frame_bytes: int) -> None:
        self._size = frame_bytes
        self._held = b""
        self._raggedness = 0

    def push(self, data: bytes) -> tuple[bytes, int]:
        """Whole frames, and how many of them began before this message."""
        if not data:
            return b"", 0
        ragged = len(data) % self._size > 0
        self._raggedness = max(-self._MEMORY, min(self._MEMORY, self._raggedness + (1 if ragged else -1)))
        continuous = self._raggedness > 0
        if not continuous and (len(self._held) + len(data)) % self._size:
            self._held = b""
        earlier, data = len(self._held) // self._size, self._held + data
        rest = len(data) % self._size
        end = 0 if rest and not continuous else len(data) - rest
        self._held = data[end:]
        return data[:end], earlier
