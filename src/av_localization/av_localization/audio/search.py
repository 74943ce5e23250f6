"""Searches azimuth and elevation for the directions that most snapshots agree on."""

import math

import numpy as np

from av_localization.audio.bin_model import BinModel, Matrices, powers
from av_localization.core.geometry import Array, unit_vectors

PEAKS = 3
SPECTRUM_ELEVATIONS = np.radians([-40, -20, 0, 20, 40, 60])
SPECTRUM_AZIMUTHS = np.radians(np.arange(0, 360, 5))
_MOST_DIRECTIONS = 320
_WIDEST_GAP_M = 0.004
"""How far, as a difference in path, a source may be from the grid: a sixteenth of the shortest wave."""
_SHARED_BINS_M = 0.4
"""Neighbouring bins share their steering vectors: as many as this over the array's radius, up to six."""
_VOTE_FROM, _FULL_VOTE = 0.15, 0.005
"""A snapshot's vote for a direction grows between the matches that diffuse sound exceeds this often."""


def distinct_directions(model: BinModel) -> Array:
    """(G, 3) spread as evenly as the array hears them, so that no two are each other's mirror images."""
    count = 3000
    heights = np.linspace(np.sin(np.radians(-50)), np.sin(np.radians(80)), count)
    candidates = unit_vectors(np.arange(count) * np.pi * (3 - np.sqrt(5)), np.arcsin(heights))
    # Most talkers are near the horizon, so that is covered most densely.
    importance = 1 - 0.5 * np.abs(heights - 0.1)
    gaps = np.full(count, np.inf)
    chosen = [count // 2]
    while len(chosen) < _MOST_DIRECTIONS:
        gaps = np.minimum(gaps, importance * model.apart(candidates, candidates[chosen[-1]]))
        if gaps.max() < min(_WIDEST_GAP_M / model.radius, 0.09):
            break
        chosen.append(int(gaps.argmax()))
    return candidates[chosen]


class DirectionSearch:
    def __init__(self, model: BinModel) -> None:
        self.directions = distinct_directions(model)
        group = max(size for size in (1, 2, 3, 4, 6) if size == 1 or size * model.radius < _SHARED_BINS_M)
        signatures = model.signatures(self.directions, np.arange(group // 2, len(model.frequencies), group))
        signatures /= np.sqrt(powers(signatures))[..., None]
        self._table = Matrices(signatures.conj().swapaxes(1, 2))
        self._groups = np.arange(len(signatures))[:, None]
        # Under diffuse sound, a match exceeds c with the probability (1 - c) ** (M - 1).
        floor, full = (math.sqrt(1 - p ** (1 / (model.count - 1))) for p in (_VOTE_FROM, _FULL_VOTE))
        self._floor, self._full = floor, full
        self._evenly = np.full(len(self.directions), 1 / len(self.directions), np.float32)
        shown = unit_vectors(SPECTRUM_AZIMUTHS, SPECTRUM_ELEVATIONS[:, None])
        self._shown = model.apart(shown[:, :, None], self.directions).argmin(axis=-1)

    def run(self, snapshots: Array, weights: Array) -> tuple[Array, Array, Array]:
        """The spectrum, its peaks (PEAKS, 3) from the strongest down, and the votes for each peak.

        `snapshots` is (bins, R, M) and `weights` (bins, R), in single precision. A snapshot that has voted
        for one peak does not vote for the next, so side lobes make no peaks.
        """
        # Of the snapshots that share steering vectors, the lighter half would add little.
        order = weights.reshape(len(self._groups), -1).argsort()
        voters = order[:, order.shape[1] // 2 :] + self._groups * order.shape[1]
        grouped = snapshots.reshape(order.size, -1).take(voters, axis=0)
        votes = np.abs(self._table.times(grouped)).reshape(voters.size, -1)
        votes.clip(self._floor, self._full, out=votes)
        span = self._full - self._floor
        weights = weights.take(voters.ravel()) / span

        tallies = np.empty((PEAKS, len(self.directions)), np.float32)
        for tally in tallies:
            # BLAS would wake its threads for this, at fifty times the cost.
            np.einsum("i,ij->j", weights, votes, out=tally)
            weights = weights * np.square((self._full - votes[:, tally.argmax()]) / span)
        # What the snapshots give to every direction alike says nothing.
        tallies -= (tallies @ self._evenly)[:, None]
        spectrum = (tallies[0] * (1.5 / weights.size)).clip(0, 1)[self._shown]
        return spectrum, self.directions[tallies.argmax(axis=1)], tallies.max(axis=1)
