"""Picks the time-frequency bins in which the direct path is likely to lead."""

import numpy as np

from av_localization.audio.bin_model import HOP, powers
from av_localization.audio.block import RATE
from av_localization.geometry import Array

_MEMORY_S = 0.03
_LEAST_RISE = 1.6
_STEADY_MATCH = 0.8
_SURE_RISE = 15.0
_STEADY_LEARNING = 0.35


class OnsetPicker:
    """Echoes come after the direct path, so a bin is cleanest while its power is rising."""

    def __init__(self, bins: int, microphones: int) -> None:
        # A few microphones say less in each snapshot, and cost less.
        self._keep = 2 if microphones <= 5 else 1
        self._rows = np.arange(bins)[:, None]
        self._recent = np.zeros(bins, np.float32)
        self._usual = np.zeros((bins, microphones, 1), np.complex64)

    def pick(self, whitened: Array) -> tuple[Array, Array]:
        """`SoundEvidence.snapshots` and `onsets`: of (bins, frames, M), each bin's steepest frames."""
        power = powers(whitened) + np.float32(1e-30)
        unit = whitened * (1 / np.sqrt(power))[..., None]
        rise = self._rise(power)
        along = unit @ self._usual.conj()
        # One step of the power iteration: the usual snapshot drifts to the frames' principal direction.
        pull = unit.swapaxes(1, 2) @ along.conj() * np.float32(_STEADY_LEARNING / power.shape[1])
        usual = (1 - _STEADY_LEARNING) * self._usual + pull + 1e-3 * unit[:, -1, :, None]
        self._usual = usual / np.sqrt(powers(usual[..., 0]) + np.float32(1e-20))[:, None, None]

        best = self._rows, rise.argsort(axis=1)[:, -self._keep :]
        rise = rise[best]
        steady = (np.abs(along[..., 0][best]) ** 2 > _STEADY_MATCH) & (rise < _SURE_RISE)
        return unit[best], np.where(steady, -rise, rise) * (rise > _LEAST_RISE)

    def _rise(self, power: Array) -> Array:
        """Each frame's power over the mean of those just before it."""
        kept = float(np.exp(-HOP / RATE / _MEMORY_S))
        recent = self._recent if self._recent.any() else power[:, 0]
        before = np.empty_like(power)
        for frame in range(power.shape[1]):
            before[:, frame] = recent
            recent = kept * recent + (1 - kept) * power[:, frame]
        self._recent = recent
        return power / np.maximum(before, 1e-6 * power)
