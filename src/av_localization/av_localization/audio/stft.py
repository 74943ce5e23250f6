"""A streaming short-time Fourier transform over blocks."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import as_strided

from av_localization.audio.block import BLOCK_SAMPLES, RATE, STEP_S, Block
from av_localization.core.geometry import Array


@dataclass(frozen=True, eq=False)
class Spectra:
    """The frames that end within one block."""

    values: Array
    """(M, frames, size // 2 + 1) complex64."""
    whole: Array
    """(frames,) False where the window spans lost samples. Such a frame must not be analysed."""
    times: Array
    """(frames,) the centre of each window."""


class Stft:
    """Periodic Hann windows of `size` samples, every `hop` samples."""

    def __init__(self, size: int, hop: int) -> None:
        self.size, self.hop = size, hop
        self.frequencies = scipy.fft.rfftfreq(size, 1 / RATE)
        self.window = np.hanning(size + 1)[:-1].astype(np.float32)
        self._samples = np.zeros((0, 0), np.float32)
        self._present = np.zeros(0, bool)
        self._time = -np.inf

    def band(self, low_hz: float, high_hz: float) -> slice:
        """The bins from `low_hz` to `high_hz`."""
        inside = np.flatnonzero((self.frequencies >= low_hz) & (self.frequencies <= high_hz))
        return slice(int(inside[0]), int(inside[-1]) + 1)

    def push(self, block: Block) -> Spectra:
        if abs(block.time - self._time - STEP_S) > STEP_S / 2:
            self._samples = np.zeros((len(block.samples), self.size - self.hop), np.float32)
            self._present = np.zeros(self.size - self.hop, bool)
        samples = np.concatenate([self._samples, block.samples], axis=1)
        present = np.concatenate([self._present, block.present])
        starts = np.arange(0, len(present) - self.size + 1, self.hop)
        used = len(starts) * self.hop
        self._samples, self._present, self._time = samples[:, used:], present[used:], block.time

        row, step = samples.strides
        frames = as_strided(samples, (len(samples), len(starts), self.size), (row, step * self.hop, step))
        lost = np.flatnonzero(~present)
        whole = lost.searchsorted(starts) == lost.searchsorted(starts + self.size)
        first_centre = block.time + (BLOCK_SAMPLES / 2 - len(present) + self.size / 2) / RATE
        return Spectra(scipy.fft.rfft(frames * self.window), whole, first_centre + starts / RATE)
