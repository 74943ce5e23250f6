"""Acoustic echo cancellation: takes what the robot plays out of what its microphones hear.

A partitioned-block frequency-domain Kalman filter. In each bin the microphones hear Y = X W + S, where X
holds the playback's last spectra, W (partitions, microphones) is the echo path and S is everything else. All
microphones share one state covariance, and so one gain, which keeps the phases between them. Overlap-save
adds no latency.
"""

from dataclasses import replace

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from av_localization.audio.block import BLOCK_SAMPLES, RATE, Block
from av_localization.core.geometry import Array

HOP, PARTITIONS = 400, 10
LONGEST_DELAY = 3 * RATE // 4
"""From the playback to the first of its echo, in samples."""
_SPAN = PARTITIONS * HOP + BLOCK_SAMPLES
HISTORY = LONGEST_DELAY + _SPAN
"""The samples of playback that a block depends on."""

_LEAD, _TOLERANCE = 48, 16
"""Taps before the strongest path, and how far that may move before the playback is realigned."""
_PROFILE = (0.02 + 0.5 ** np.arange(PARTITIONS) ** 1.5).astype(np.float32)
"""The expected power of each partition of the path."""
_DRIFT = 0.003
"""How much the path changes in a block, relative to its power."""
_FAINT = 1e-5
"""Playback of less power than this says little of the path's gain."""
_TINY = 1e-20

_TAPER = np.hanning(BLOCK_SAMPLES).astype(np.float32)
_CLEAR_PEAK = 8.0
"""In standard deviations of the cross-correlation."""


def _power(values: Array) -> Array:
    return values.real**2 + values.imag**2


class DelayEstimator:
    """GCC-PHAT, for delays of up to `longest` samples. It keeps the share `memory` of earlier blocks."""

    def __init__(self, longest: int, memory: float) -> None:
        self._longest, self._memory = longest, memory
        self._size = 1 << (longest + BLOCK_SAMPLES).bit_length()
        self._cross = np.zeros(self._size // 2 + 1, np.complex64)

    def push(self, heard: Array, played: Array) -> int | None:
        """Both end at the same moment. None while no delay stands out."""
        cross = scipy.fft.rfft(played[-self._longest - BLOCK_SAMPLES :], self._size)
        cross *= scipy.fft.rfft(heard * _TAPER, self._size).conj()
        self._cross = self._memory * self._cross + cross * (1 / (np.abs(cross) + np.float32(_TINY)))
        by_delay = scipy.fft.irfft(self._cross)[self._longest :: -1] ** 2
        delay = int(by_delay.argmax())
        # Against its neighbours only: at delays that reach into a silence, the correlation is zero.
        around = by_delay[max(delay - HOP, 0) : delay + HOP]
        return delay if by_delay[delay] > _CLEAR_PEAK**2 * around.mean() else None


class EchoCanceller:
    """Leaves the sound alone until it has found an echo of the playback in it."""

    def __init__(self, microphones: int) -> None:
        self._in_sound, self._in_error = DelayEstimator(LONGEST_DELAY, 0.7), DelayEstimator(HOP, 0.0)
        self.delay: int | None = None
        """In samples."""
        self._path = np.zeros((HOP + 1, PARTITIONS, microphones), np.complex64)
        self._covariance = np.zeros((HOP + 1, PARTITIONS, PARTITIONS), np.complex64)
        self._variances = np.einsum("kpp->kp", self._covariance).real
        self._noise = np.zeros(HOP + 1, np.float32)
        """The power of S."""

    def cancel(self, block: Block, played: Array) -> Block:
        """The block without the echo. `played` (HISTORY,) ends where the block does."""
        healthy, one = block.healthy, block.healthy.argmax()
        found = self._in_sound.push(block.samples[one], played)
        if realigned := found is not None and (self.delay is None or abs(found - self.delay) > _TOLERANCE):
            self.delay = found
        if self.delay is None or not healthy.any():
            return block
        played = played[: HISTORY - max(self.delay - _LEAD, 0)][-_SPAN:]
        if not played.any():
            return block
        spectra = scipy.fft.rfft(sliding_window_view(played, 2 * HOP)[::HOP])
        # (hops, bins, 1, partitions), the newest partition first.
        inputs = np.ascontiguousarray(sliding_window_view(spectra, PARTITIONS, axis=0)[:, :, None, ::-1])

        # Other talkers do not correlate with the playback. An error that does is echo by a new path.
        echo = np.hstack([self._echo(x, slice(one, one + 1))[0] for x in inputs])
        error = (block.samples[one] - echo) * block.present
        changed = realigned or self._in_error.push(error, played) is not None
        self._predict(healthy, changed * error.var() / max(played[-BLOCK_SAMPLES - HOP :].var(), _FAINT))

        hops = zip(inputs, *(np.hsplit(a, len(inputs)) for a in (block.samples, block.present)), strict=True)
        return replace(block, samples=np.hstack([self._update(x, y, there, healthy) for x, y, there in hops]))

    def _echo(self, x: Array, microphones: slice = slice(None)) -> Array:
        """(M, HOP) as the path predicts it."""
        return scipy.fft.irfft((x @ self._path[..., microphones])[:, 0].T)[:, HOP:]

    def _predict(self, healthy: Array, jump: float) -> None:
        """Add the process noise: a slow drift, and the power of a sudden `jump` of the path."""
        power = _power(self._path) @ (healthy / healthy.sum()).astype(np.float32)
        self._covariance *= np.float32(1 - _DRIFT)  # Bounds it in the bins where nothing is played.
        self._variances += _DRIFT * (power + 0.02 * power.sum(axis=1, keepdims=True)) + jump * _PROFILE

    def _update(self, x: Array, heard: Array, present: Array, healthy: Array) -> Array:
        """One hop's error after the update, which holds less of the echo than that before it."""
        padded = np.zeros((len(heard), 2 * HOP), np.float32)
        padded[:, HOP:] = (heard - self._echo(x)) * present
        error = scipy.fft.rfft(padded)
        self._noise += 0.5 * (_power(error[healthy]).mean(axis=0) - self._noise)
        cross = self._covariance @ x.conj().swapaxes(1, 2)
        residual = np.abs((x @ cross)[:, 0, 0])
        # The factors of 2 and 1/2 are there because the error fills half of the transform.
        scale = 1 / (residual + 2 * self._noise + np.float32(_TINY))
        gain = cross * scale[:, None, None]
        self._path += gain * error.T[:, None]
        self._covariance -= (0.5 * gain) * cross.conj().swapaxes(1, 2)
        return scipy.fft.irfft(error * (1 - residual * scale))[:, HOP:] * present
