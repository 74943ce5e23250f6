"""Shares a block's snapshots out. Each is the direct path of one of the tracks, or diffuse.

A track is judged against the mixture of all the others, so it gets no credit for their side lobes.
"""

import numpy as np

from av_localization.audio.bin_model import BinModel, trust
from av_localization.core.evidence import OnsetEvidence
from av_localization.core.geometry import Array, Pose
from av_tracker.filters.default.ambiguity import log_prior
from av_tracker.filters.default.parameters import Parameters

_LEAST_SHARE = 0.04
_LOCATING_VALUES = 160
"""Snapshots times microphones: a small array needs more snapshots, and each costs less."""
_LOCATING_SHARE = 0.25


class Mixture:
    """One block's snapshots, shared out among directions in the tracking frame."""

    def __init__(
        self,
        model: BinModel,
        pose: Pose,
        sound: OnsetEvidence,
        directions: Array,
        priors: Array,
        p: Parameters,
    ) -> None:
        """`priors` (N, 3) are each direction's fresh and steady shares, and how surely a source is there."""
        self._model, self._rotation, self._p = model, pose.rotation, p
        used = self._bins, _ = np.nonzero(sound.onsets)
        self._snapshots = np.ascontiguousarray(sound.snapshots, np.float32).view(np.complex64)[used]
        rises = sound.onsets[used]
        self.rising = len(rises) / sound.onsets.size
        sorts = np.array([rises > 0, rises < 0], np.float32)
        odds = trust(rises)
        self._faint = p.faint_share * odds

        ratios = self._ratios(directions)
        shares, credits, trusted = priors[:, :2], priors[:, 2:], odds * ratios
        # Two rounds of expectation-maximisation.
        for _ in range(2):
            parts = (shares + _LEAST_SHARE) @ sorts * trusted
            taken = credits * parts
            mixture = 1 + np.add.reduce(taken)
            self._others = np.maximum(mixture - taken, 1)
            self._belonging = parts / (parts + self._others)
            counts = self._belonging @ sorts.T
            shares = counts / (sorts @ (1 / mixture) + 3)
        self.counts: list[list[float]] = counts.tolist()
        """(N, 2) each direction's fresh and steady snapshots."""
        self.shares: list[list[float]] = shares.tolist()
        """The same for each diffuse one."""
        self.log_ratios: list[list[float]] = (self._gains(ratios, self._others) @ sorts.T).tolist()
        """(N, 2) of a faint source to none, by the fresh and by the steady snapshots."""

    def _ratios(self, directions: Array, which: Array | slice = slice(None)) -> Array:
        """(..., N, snapshots) the likelihood ratios of a direct path from (..., N, 3) to diffuse sound."""
        match = self._model.match(self._snapshots[which], directions @ self._rotation, self._bins[which])
        return self._model.likelihood_ratio(match.swapaxes(-1, -2))

    def _gains(self, ratios: Array, others: Array) -> Array:
        """The log of the factor by which each snapshot becomes likelier if a faint source is added."""
        return np.log1p(self._faint * (ratios - 1) / others)

    def log_ratios_at(self, rows: list[int], directions: Array) -> Array:
        """By all snapshots, if the source of each row were at that one of (N, 3) instead."""
        return self._gains(self._ratios(directions), self._others[rows]).sum(axis=1)

    def log_likelihoods(self, rows: list[int], directions: Array) -> Array:
        """Of those rows' particles (R, P, 3), each by the snapshots that are most likely its own."""
        own = self._belonging[rows].argsort()[:, -max(_LOCATING_VALUES // self._model.count, 12) :]
        others = self._others[np.array(rows)[:, None], own] / _LOCATING_SHARE
        gains = np.log(self._ratios(directions, own) + others[:, None])
        return self._p.independence * np.add.reduce(gains, 2) + 0.1 * log_prior(directions @ self._rotation)
