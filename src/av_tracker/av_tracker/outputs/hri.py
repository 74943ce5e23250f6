"""Tracks in the terms of ROS4HRI (REP-155)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from av_localization.core.geometry import Array, Pose, angle_between, normalised
from av_localization.core.lens import Lens
from av_localization.core.time import went_back
from av_tracker.core.estimates import Estimate, Track

VOICE_PREFIX = "v"
"""No part of a topic's name may begin with a digit."""

_SPREAD = np.radians(5)
_GATE = 2 * _SPREAD


@dataclass(frozen=True)
class Match:
    voice: str
    face: str
    confidence: float


def voice_id(track_id: int) -> str:
    return f"{VOICE_PREFIX}{track_id}"


class Voices:
    """Whoever has spoken is a voice whenever they are here: after a return too, or under another id."""

    def __init__(self) -> None:
        self._spoken: set[int] = set()
        self._time = -math.inf

    def push(self, estimate: Estimate) -> list[Track]:
        if went_back(estimate.time, self._time):
            self._spoken.clear()
        self._time = estimate.time
        self._spoken |= {track_id for former, track_id in estimate.merged if former in self._spoken}
        self._spoken |= {track.id for track in estimate.tracks if track.speaking}
        return [track for track in estimate.tracks if track.is_person and track.id in self._spoken]


def match(places: dict[str, Array], faces: dict[str, Array], lens: Lens, camera: Pose) -> list[Match]:
    """Pairs each voice with at most one face.

    Voices' places and the camera are in the tracking frame. A face is its centre, from (0, 0) to (1, 1).
    """
    if not places or not faces:
        return []
    to_voices = normalised(np.array(list(places.values())) - camera.translation)
    to_faces = camera.rotate(lens.rays(np.array(list(faces.values())) * (lens.width, lens.height) - 0.5))
    apart = np.fmin(angle_between(to_voices[:, None], to_faces), _GATE)
    return [
        Match(list(places)[v], list(faces)[f], float(np.exp(-((apart[v, f] / _SPREAD) ** 2) / 2)))
        for v, f in zip(*linear_sum_assignment(apart), strict=True)
        if apart[v, f] < _GATE
    ]
