"""What one block's snapshots say about sources in the tracking frame.

Each snapshot is the direct path of one of the sources, or diffuse. A source is judged against the mixture
of all the others, so it gets no credit for their side lobes.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.core.evidence import OnsetEvidence
from av_localization.core.geometry import Array, Pose
from av_tracker.filters.default.ambiguity import log_prior

_FAINT_SHARE = 0.12
"""How many snapshots of a usual rise a faint source has, for each diffuse one."""
_USUAL_RISE, _RISE_POWER = 5.0, 0.7
_LEAST_SHARE = 0.04
_LOCATING_VALUES = 160
"""Snapshots times microphones: a small array needs more snapshots, and each costs less."""
_LOCATING_SHARE = 0.25
_INDEPENDENCE = 0.35
"""Neighbouring bins overlap, and echoes repeat their errors, so each counts for less than a whole."""


@dataclass(frozen=True, eq=False)
class Source:
    guesses: list[Array]
    """Directions that it may be in."""
    shares: tuple[float, float]
    """How many fresh and how many steady snapshots it has had lately, for each diffuse one."""
    credit: float = 1.0
    """How far it may take snapshots from the others."""


@dataclass(frozen=True)
class Heard:
    """What one source did in the block, by its fresh and by its steady snapshots."""

    log_ratios: tuple[float, float]
    """Of sounding to silent."""
    counts: tuple[float, float]
    shares: tuple[float, float]


class Hearing:
    def __init__(self, model: BinModel, pose: Pose, sound: OnsetEvidence, sources: list[Source]) -> None:
        self._model, self._rotation = model, pose.rotation
        used = self._bins, _ = np.nonzero(sound.onsets)
        self._snapshots = np.ascontiguousarray(sound.snapshots, np.float32).view(np.complex64)[used]
        rises = sound.onsets[used]
        kinds = np.array([rises > 0, rises < 0], np.float32)
        # The steeper the rise, the likelier it is a direct path.
        trust = np.minimum(np.abs(rises) / _USUAL_RISE, 3) ** _RISE_POWER
        self._faint = _FAINT_SHARE * trust

        ratios = self._ratios(np.array([guess for source in sources for guess in source.guesses]))
        if len(ratios) > len(sources):
            firsts = itertools.accumulate((len(source.guesses) for source in sources[:-1]), initial=0)
            ratios = np.maximum.reduceat(ratios, list(firsts))
        beliefs = np.array([(*source.shares, source.credit) for source in sources], np.float32)
        shares, credits, trusted = beliefs[:, :2], beliefs[:, 2:], trust * ratios
        # Two rounds of expectation-maximisation share the snapshots out.
        for _ in range(2):
            parts = (shares + _LEAST_SHARE) @ kinds * trusted
            taken = credits * parts
            mixture = 1 + np.add.reduce(taken)
            self._others = np.maximum(mixture - taken, 1)
            self._belonging = parts / (parts + self._others)
            counts = self._belonging @ kinds.T
            shares = counts / (kinds @ (1 / mixture) + 3)
        log_ratios = self._gains(ratios, self._others) @ kinds.T
        self.heard = list(map(Heard, log_ratios.tolist(), counts.tolist(), shares.tolist()))

    def _ratios(self, directions: Array, which: Array | slice = slice(None)) -> Array:
        """(N, snapshots) the likelihood ratios of a direct path from each of (N, 3) to diffuse sound."""
        match = self._model.match(
            self._snapshots[which, None], directions @ self._rotation, self._bins[which]
        )
        return self._model.likelihood_ratio(match[..., 0].T)

    def _gains(self, ratios: Array, others: Array) -> Array:
        """The log of the factor by which each snapshot becomes likelier if a faint source is added."""
        return np.log1p(self._faint * (ratios - 1) / others)

    def log_ratios_at(self, source: int, directions: Array) -> Array:
        """Of sounding to silent, by all snapshots, if one source were at each of (N, 3) instead."""
        return self._gains(self._ratios(directions), self._others[source]).sum(axis=1)

    def log_likelihoods(self, source: int, directions: Array) -> Array:
        """Of particles (P, 3) for one source, by the snapshots that are most likely its own."""
        own = self._belonging[source].argsort()[-max(_LOCATING_VALUES // self._model.count, 12) :]
        gains = np.log(self._ratios(directions, own) + self._others[source, own] / _LOCATING_SHARE)
        return _INDEPENDENCE * np.add.reduce(gains, 1) + 0.1 * log_prior(directions @ self._rotation)
