"""Which track each head, and each peak of the sound, belongs to. What belongs to none starts a track."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from av_localization.core.geometry import Array, wrap
from av_tracker.filters.default.cues import appearance
from av_tracker.filters.default.cues.face import Sighting
from av_tracker.filters.default.motion import Clouds
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.track import Bernoulli

_GATE, _WALKERS_GATE = math.radians(12), math.radians(20)
_LEAST_HEADED = 0.1
"""A head may have been missed until now."""


def assign_heads(
    tracks: list[Bernoulli], clouds: Clouds, sightings: list[Sighting], time: float, p: Parameters
) -> list[int | None]:
    """The row of each head in the likeliest assignment; None for a newcomer."""
    if not (tracks and sightings):
        return [None] * len(sightings)
    human, screen = np.array([(track.belief.human, track.belief.screen) for track in tracks]).T[..., None]
    errors = np.radians([[p.jitter_deg] * 2 if track.has_face else p.heard_error_deg for track in tracks])
    offsets = wrap(np.array([sighting.angles for sighting in sightings]) - clouds.means[:, None])
    variances = (clouds.variances + errors**2)[:, None] + [sighting.variances for sighting in sightings]
    odds = np.maximum(human, _LEAST_HEADED * (1 - screen)) * _density(offsets, variances) / p.newcomers
    rivals = (odds > 3) & np.array([[track.appearance.looks > 0] for track in tracks])
    contested = max(rivals.sum(axis=0).max(), rivals.sum(axis=1).max()) > 1
    for row, column in zip(*np.nonzero(odds > 0.05), strict=True):
        track, sighting = tracks[row], sightings[column]
        is_followed = track.face_id == sighting.face.id and time - track.seen_at < 1
        odds[row, column] *= p.same_tracklet if is_followed else 1
        if contested or not is_followed:
            odds[row, column] *= math.exp(appearance.log_ratio(track.appearance, sighting.appearance, p))
    # A screen shows any face, anywhere on it.
    odds += screen * _density(offsets, np.radians([p.screen_size_deg] * 2) ** 2) / p.newcomers
    gains = np.log(np.maximum(odds, 1))
    pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
    rows = {int(column): int(row) for row, column in pairs if gains[row, column] > 0}
    return [rows.get(column) for column in range(len(sightings))]


def _density(offsets: Array, variances: Array) -> Array:
    """Student's, with four degrees of freedom, per square radian. Both are (..., 2)."""
    return (1 + (offsets**2 / variances).sum(axis=-1) / 4) ** -3 / (
        2 * np.pi * np.sqrt(variances.prod(axis=-1))
    )


def assign_peaks(apart: Array, tracks: list[Bernoulli], time: float) -> list[int | None]:
    """For each peak, the likeliest track within the gate. `apart` (peaks, T) is how different they sound."""
    rows = []
    for distances in apart.tolist():
        scores = {
            row: math.log(0.05 + track.belief.real) - 0.5 * (3 * distance / _GATE) ** 2
            for row, (track, distance) in enumerate(zip(tracks, distances, strict=True))
            if distance < _GATE or (distance < _WALKERS_GATE and _may_have_walked(track, time))
        }
        rows.append(max(scores, key=scores.__getitem__, default=None))
    return rows


def _may_have_walked(track: Bernoulli, time: float) -> bool:
    """Whether it is somebody who talks unseen, and whom only their voice can carry along."""
    return time - track.seen_at > 0.3 and time - track.heard_at < 0.6 and track.belief.human > 0.5
