"""Picks the time-frequency bins in which the direct path is likely to lead."""

from functools import cache

import numpy as np

from av_localization.audio.bin_model import HOP, powers
from av_localization.audio.block import RATE
from av_localization.core.geometry import Array

_MEMORY_S = 0.03
_LEAST_RISE = 1.8
_STEADY_MATCH = 0.8
_SURE_RISE = 15.0
_STEADY_LEARNING = 0.35


@cache
def _running_mean(frames: int) -> Array:
    """Takes the mean so far and then each frame's power, to the mean before each frame and after the last."""
    kept = np.exp(-HOP / RATE / _MEMORY_S)
    steps = np.arange(frames + 1)
    weights = np.triu(kept ** (steps - steps[:, None]))
    weights[1:] *= 1 - kept
    return weights.astype(np.float32)


class OnsetPicker:
    """Echoes come after the direct path, so a bin is cleanest while its power is rising."""

    def __init__(self, bins: int, microphones: int) -> None:
        # A few microphones say less in each snapshot, and cost less.
        self._keep = 2 if microphones <= 5 else 1
        self._rows = np.arange(bins)[:, None]
        self._recent: Array | None = None
        self._usual = np.zeros((bins, microphones, 1), np.complex64)

    def pick(self, whitened: Array) -> tuple[Array, Array]:
        """`OnsetEvidence.snapshots` and `onsets`: of (bins, frames, M), each bin's steepest frames."""
        power = powers(whitened) + np.float32(1e-30)
        unit = whitened * (1 / np.sqrt(power))[..., None]
        rise = self._rise(power)
        along = unit @ self._usual.conj()
        # One step of the power iteration: the usual snapshot drifts to the frames' principal direction.
        # It gets a nudge, so that it can start from nothing.
        pull = unit.swapaxes(1, 2) @ (along.conj() * (_STEADY_LEARNING / power.shape[1]) + 1e-4)
        usual = (1 - _STEADY_LEARNING) * self._usual + pull
        self._usual = usual / np.sqrt(powers(usual[..., 0]) + np.float32(1e-20))[:, None, None]

        best = self._rows * rise.shape[1] + rise.argsort()[:, -self._keep :]
        rise = rise.take(best)
        steady = (np.abs(along.take(best)) ** 2 > _STEADY_MATCH) & (rise < _SURE_RISE)
        return unit.reshape(-1, unit.shape[-1]).take(best, axis=0), np.where(steady, -rise, rise) * (
            rise > _LEAST_RISE
        )

    def _rise(self, power: Array) -> Array:
        """Each frame's power over the mean of those just before it."""
        recent = power[:, :1] if self._recent is None else self._recent
        means = np.concatenate([recent, power], axis=1) @ _running_mean(power.shape[1])
        before, self._recent = means[:, :-1], means[:, -1:]
        return power / np.maximum(before, 1e-6 * power)
