"""A track as the user is told it."""

import math
from dataclasses import replace

import numpy as np

from av_localization.core.geometry import Array, unit_vectors, wrap
from av_tracker.core.estimates import Track
from av_tracker.core.filter import Scan
from av_tracker.core.settings import Settings
from av_tracker.filters.default.cues import facing
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.population import Population
from av_tracker.filters.default.track import Bernoulli

_SHOWN_FROM = 0.1
_IN_VIEW_S = 0.45
_LEAST_STD = math.radians(0.7)
"""The array's and the camera's own errors, which more evidence does not lessen."""


def reported(population: Population, scan: Scan, settings: Settings, p: Parameters) -> tuple[Track, ...]:
    """The labelled tracks as they were one step ago, at `scan`, in the order of their ids."""
    variances, scattered = population.clouds.variances.tolist(), population.clouds.scattered.tolist()
    shown = [
        _report(track, variances[row], scattered[row], scan, settings, p)
        for row, track in enumerate(population.tracks)
        if track.label and track.previous
        if scan.time - track.active_at < settings.targets.patience_s
    ]
    return tuple(
        sorted((track for track in shown if track.p_exists > _SHOWN_FROM), key=lambda track: track.id)
    )


def _report(
    track: Bernoulli, variances: list[float], scattered: float, scan: Scan, settings: Settings, p: Parameters
) -> Track:
    assert track.label and track.previous
    (belief, angles), time, origin = track.previous, scan.time, scan.array_pose.translation
    azimuth, elevation = wrap(angles.item(0)), angles.item(1)
    # Somebody who is silent may be in the room, yet no longer where the track is.
    there = belief.exists - scattered * (belief.exists - belief.audible)
    exists, human = calibrated(there, p.exists_scale), min(belief.human_if_exists, 1)
    sounding = min(belief.audible / (there + 1e-300), 1)
    speech = min(calibrated(belief.speech, p.speech_scale), exists * min(human, sounding))
    targets = settings.targets
    masked = any(
        abs(wrap(azimuth - math.radians(mask))) <= math.radians(targets.mask_radius_deg)
        for mask in targets.masks_deg
    )
    if masked or not (settings.sound.voice_detector or track.has_face):
        human = speech = 0.0
    # The prior alone would have any new sound speak, and a robot answer its fan.
    speech *= track.has_face or track.voiced
    across, up = (min(math.sqrt(variance + _LEAST_STD**2), math.pi) for variance in variances)
    heard = Track(
        track.label, azimuth, elevation, exists, sounding, human, speech,
        across, up, seen=track.examined,
    )  # fmt: skip
    if not track.has_face:
        return heard
    distance, unseen_s = track.distance, max(time - track.seen_at, 0)
    distance_std = distance * math.hypot(p.size_spread, 0.02 * min(unseen_s, 25))
    return replace(
        heard,
        distance=distance,
        distance_std=distance_std,
        position=origin + distance * unit_vectors(azimuth, elevation),
        covariance=_covariance(azimuth, elevation, distance * across, distance * up, distance_std),
        p_facing=facing.probability(track, p) if unseen_s < _IN_VIEW_S else math.nan,
        in_view=unseen_s < _IN_VIEW_S,
    )


def calibrated(probability: float, scale: tuple[float, ...]) -> float:
    """Platt's scaling: the log odds times the first number, plus the second."""
    slope, offset = scale
    yes, no = math.exp(offset) * max(probability, 0) ** slope, max(1 - probability, 0) ** slope
    return yes / (yes + no)


def _covariance(azimuth: float, elevation: float, around: float, up: float, away: float) -> Array:
    """(3, 3) from the deviations of azimuth and elevation, each times the distance, and of the distance."""
    cos, sin, level, height = math.cos(azimuth), math.sin(azimuth), math.cos(elevation), math.sin(elevation)
    axes = np.array(
        [
            (-sin * level * around, cos * level * around, 0),
            (-cos * height * up, -sin * height * up, level * up),
            (cos * level * away, sin * level * away, height * away),
        ]
    )
    return axes.T @ axes
