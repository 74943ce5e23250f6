"""Searches azimuth and elevation for the directions that explain the snapshots best."""

import numpy as np

from av_localization.audio.bin_model import BinModel, powers, trust, with_quarter_turns
from av_localization.core.geometry import Array, unit_vectors

PEAKS = 3
SPECTRUM_ELEVATIONS = np.radians([-40, -20, 0, 20, 40, 60])
SPECTRUM_AZIMUTHS = np.radians(np.arange(0, 360, 5))
_MOST_DIRECTIONS = 320
_WIDEST_GAP_M = 0.004
"""How far, as a difference in path, a source may be from the grid: a sixteenth of the shortest wave."""
_SHARED_BINS_M = 0.4
"""Neighbouring bins share their steering vectors: as many as this over the array's radius, up to six."""
_FAINT_SHARE = 0.27
"""The odds that a snapshot of the usual rise is the direct path of the source that is sought."""
_STEADY_WEIGHT = 0.4
_OFF_GRID = 1.15, 3.5
"""A source lies between the grid's directions, so it explains more than its peak does: a factor and a sum."""
_HEIGHT, _HEIGHT_SPREAD = 0.1, 0.28
"""Most talkers are near the horizon: the mean and the spread of the sine of their elevation."""
_VOTES_SCALE = 6.0


def distinct_directions(model: BinModel) -> Array:
    """(G, 3) spread as evenly as the array hears them, so that no two are each other's mirror images."""
    count = 3000
    heights = np.linspace(np.sin(np.radians(-78)), np.sin(np.radians(80)), count)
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
        self._table = np.ascontiguousarray(signatures.view(np.float32).swapaxes(1, 2))
        self._groups = np.arange(len(signatures))[:, None]
        self._model = model
        self._log_prior = -0.5 * ((self.directions[:, 2] - _HEIGHT) / _HEIGHT_SPREAD) ** 2
        self._evenly = np.full(len(self.directions), 1 / len(self.directions), np.float32)
        shown = unit_vectors(SPECTRUM_AZIMUTHS, SPECTRUM_ELEVATIONS[:, None])
        self._shown = model.apart(shown[:, :, None], self.directions).argmin(axis=-1)

    def run(self, snapshots: Array, onsets: Array) -> tuple[Array, Array, Array]:
        """`OnsetEvidence.spectrum`, `peaks` and `votes`, from its `snapshots` (bins, R, M) and `onsets`.

        A direction scores Σ log(1 + share · ratio / others) over the snapshots, taken as its positive part.
        Each peak joins the `others` of the next, so side lobes make no peaks.
        """
        weights = np.where(onsets < 0, np.float32(_STEADY_WEIGHT), np.float32(1))
        # Of the snapshots that share steering vectors, the lighter half would add little.
        order = (np.minimum(np.abs(onsets), 4) * weights).reshape(len(self._groups), -1).argsort()
        voters = order[:, order.shape[1] // 2 :] + self._groups * order.shape[1]
        grouped = snapshots.reshape(order.size, -1).take(voters, axis=0)
        parts = (with_quarter_turns(grouped) @ self._table).reshape(voters.size, 2, -1)
        log_ratios = self._model.log_ratio(np.einsum("ikj,ikj->ij", parts, parts))
        weights = weights.take(voters.ravel())
        least = -np.log(_FAINT_SHARE * trust(onsets.take(voters.ravel())) + np.float32(1e-20))

        scores = np.empty((PEAKS, len(self.directions)), np.float32)
        peaks = []
        for score in scores:
            # BLAS would wake its threads for this, at fifty times the cost.
            np.einsum("i,ij->j", weights, np.maximum(log_ratios, least[:, None]), out=score)
            # What the snapshots give to every direction alike says nothing.
            score -= score @ self._evenly
            peaks.append(int((score + self._log_prior).argmax()))
            own = log_ratios[:, peaks[-1]]
            least = np.logaddexp(least, np.where(own > 0, own * _OFF_GRID[0] + _OFF_GRID[1], own) - 1)
        votes = _VOTES_SCALE * np.arcsinh(scores / _VOTES_SCALE)
        spectrum = np.square((votes[0] / (4 * _VOTES_SCALE)).clip(0, 1))[self._shown]
        best = votes[range(PEAKS), peaks]
        order = np.argsort(-best, kind="stable")
        return spectrum, self.directions[peaks][order], best[order]
