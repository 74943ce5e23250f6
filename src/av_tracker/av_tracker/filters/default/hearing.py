"""What one block's snapshots say about directions in the tracking frame.

Each snapshot is the direct path of one of the sources, or diffuse. A source is judged against the mixture
of all the others, so it gets no credit for their side lobes.
"""

import math

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.geometry import Array, Pose, normalised

_SHARE = 0.06
"""The share of the snapshots that a faint source is expected to have."""
_LOCATING_SNAPSHOTS = 20
_INDEPENDENCE = 0.5
"""Neighbouring bins overlap, and echoes repeat their errors, so each counts for less than a whole."""
_THIN = 0.05


def log_prior(directions: Array) -> Array:
    """Talkers are mostly near the horizon or a little above it, and ahead rather than behind (array frame)."""
    return -0.5 * ((directions[..., 2] - 0.15) / 0.35) ** 2 + 0.3 * directions[..., 0]


def mirror_normal(model: BinModel) -> Array | None:
    """In the array frame, the normal of the plane whose two sides sound alike, if there is one."""
    if model.extents[1] < _THIN:
        return normalised(np.cross(model.axes[2], (1e-6, 0, 1)))
    return model.axes[0] if model.extents[0] < _THIN else None


def likeliest_image(model: BinModel, direction: Array) -> Array:
    """Of the directions that sound the same as `direction`, the one that a talker is most likely in."""
    normal = mirror_normal(model)
    if normal is None:
        return direction
    if model.extents[1] < _THIN:
        along = float(direction @ model.axes[2])
        direction = along * model.axes[2] + math.sqrt(max(1 - along**2, 0)) * normal
    return max(direction, direction - 2 * (direction @ normal) * normal, key=lambda d: float(log_prior(d)))


class Hearing:
    """For sources at `directions` (K, 3), of which those with the same `owner` are one source's rival guesses.

    `snapshots` is (bins, R, M); `fresh` and `steady` (bins, R) pick the usable ones.
    """

    def __init__(
        self,
        model: BinModel,
        pose: Pose,
        snapshots: Array,
        fresh: Array,
        steady: Array,
        directions: Array,
        owners: list[int],
    ) -> None:
        self._model, self._rotation = model, pose.rotation.astype(np.float32)
        self._bins, frames = np.nonzero(fresh | steady)
        self._snapshots = snapshots[self._bins, frames, None]
        match = model.match(self._snapshots, directions @ self._rotation, self._bins)
        ratios = model.likelihood_ratio(match[..., 0].T)
        if owners[-1] + 1 < len(owners):
            ratios = np.maximum.reduceat(ratios, np.searchsorted(owners, range(owners[-1] + 1)))

        shares = np.full((len(ratios), 1), 0.1, np.float32)
        for _ in range(3):
            parts = shares * ratios
            mixture = 1 + parts.sum(axis=0)
            self._belonging = parts / mixture
            shares = (self._belonging.sum(axis=1, keepdims=True) + 0.1) / (np.sum(1 / mixture) + 1)
        parts = shares * ratios
        self._others = (1 + np.maximum(parts.sum(axis=0) - parts, 0)) / (1 + shares.sum() - shares)
        gains = np.log(1 - _SHARE + _SHARE * ratios / self._others)
        is_fresh = fresh[self._bins, frames]
        kinds = np.array([is_fresh, ~is_fresh], np.float32)
        self.fresh, self.steady = (kinds @ gains.T).tolist()
        """For each source, the log likelihood ratio of sounding to silent, by each kind of snapshot."""
        self.support: list[float] = self._belonging.sum(axis=1).tolist()
        """For each source, how many snapshots are its own."""

    def log_ratios(self, source: int, directions: Array) -> Array:
        """Of sounding to silent, by all snapshots, if one source were at each of (N, 3) instead."""
        match = self._model.match(self._snapshots, directions @ self._rotation, self._bins)[..., 0]
        return np.log(1 - _SHARE + _SHARE * self._model.likelihood_ratio(match.T) / self._others[source]).sum(axis=1)

    def log_likelihoods(self, source: int, directions: Array) -> Array:
        """Of particles (P, 3) for one source, by the snapshots that are most likely its own."""
        own = self._belonging[source].argsort()[-_LOCATING_SNAPSHOTS:]
        directions = directions.astype(np.float32) @ self._rotation
        match = self._model.match(self._snapshots[own], directions, self._bins[own])[..., 0]
        gains = np.log(self._model.likelihood_ratio(match) + 4 * self._others[source, own, None])
        return _INDEPENDENCE * gains.sum(axis=0) + 0.1 * log_prior(directions)
