"""What one block's snapshots say about directions in the tracking frame.

Each snapshot is the direct path of one of the sources, or diffuse. A source is judged against the mixture
of all the others, so it gets no credit for their side lobes.
"""

import itertools
import math

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.evidence import SoundEvidence
from av_localization.geometry import Array, Pose, normalised

from av_tracker.filters.default.beliefs import T
T.update(r4=5,rmax=3,rp=.7,s0=.03,s=.08,ind=.5,fl=4,pr=.1)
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
    def __init__(self, model: BinModel, pose: Pose, sound: SoundEvidence, guesses: list[list[Array]], shares: Array, exist: Array) -> None:
        """Each of K sources has one or more `guesses` at its direction. `shares` (K, 2) is how many of the
        fresh and of the steady snapshots each has had lately, for every diffuse one."""
        self._model, self._rotation = model, pose.rotation.astype(np.float32)
        self._bins, frames = np.nonzero(sound.onsets)
        snapshots = np.ascontiguousarray(sound.snapshots, np.float32).view(np.complex64)
        self._snapshots = snapshots[self._bins, frames, None]
        rises = sound.onsets[self._bins, frames]
        is_fresh = rises > 0
        trust = np.minimum(np.abs(rises) / T['r4'], T['rmax']) ** T['rp']
        self._chance = T['s'] * trust
        kinds = np.array([is_fresh, ~is_fresh], np.float32)

        ratios = self._ratios(np.array([guess for source in guesses for guess in source]))
        if len(ratios) > len(guesses):
            ratios = np.maximum.reduceat(ratios, [0, *itertools.accumulate(map(len, guesses[:-1]))])
        # Two rounds of expectation-maximisation share the snapshots out.
        for _ in range(2):
            parts = (shares @ kinds + T['s0']) * trust * ratios
            mixture = 1 + exist @ parts
            self._others = np.maximum(mixture - exist[:, None] * parts, 1)
            self._belonging = parts / (parts + self._others)
            support = self._belonging @ kinds.T
            shares = support / (kinds @ (1 / mixture) + 3)
        self.shares = shares
        self.support: list[list[float]] = support.tolist()
        """(K, 2) how many of the fresh and of the steady snapshots are each source's own."""
        self.log_ratios: list[list[float]] = (np.log1p(self._chance * (ratios - 1) / self._others) @ kinds.T).tolist()
        """(K, 2) the log likelihood ratio of sounding to silent, by each kind of snapshot."""

    def _ratios(self, directions: Array, snapshots: Array | slice = slice(None)) -> Array:
        """(N, snapshots) the likelihood ratios of a direct path from (N, 3) to diffuse sound."""
        match = self._model.match(self._snapshots[snapshots], directions @ self._rotation, self._bins[snapshots])
        return self._model.likelihood_ratio(match[..., 0].T)

    def log_ratios_at(self, source: int, directions: Array) -> Array:
        """Of sounding to silent, by all snapshots, if one source were at each of (N, 3) instead."""
        return np.log1p(self._chance * (self._ratios(directions) - 1) / self._others[source]).sum(axis=1)

    def log_likelihoods(self, source: int, directions: Array) -> Array:
        """Of particles (P, 3) for one source, by the snapshots that are most likely its own."""
        own = self._belonging[source].argsort()[-_LOCATING_SNAPSHOTS:]
        gains = np.log(self._ratios(directions, own) + T['fl'] * self._others[source, own])
        return T['ind'] * gains.sum(axis=1) + T['pr'] * log_prior(directions @ self._rotation)
