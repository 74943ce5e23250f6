"""All the tracks: their prediction, the update of their discrete states, and which of them are kept."""

import math

import numpy as np

from av_localization.core.geometry import ASSUMED_DISTANCE_M, Array, Pose
from av_tracker.core.settings import TargetSettings
from av_tracker.filters.default import states as s
from av_tracker.filters.default.identity import Identities
from av_tracker.filters.default.motion import Clouds
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.track import Bernoulli

_LEAST_REAL, _LEAST_LABELLED, _SURE = 0.002, 0.02, 0.99
"""Probabilities of being no clutter: to be kept, to keep a place among the labelled, to be remembered."""
_MOST_TENTATIVE, _MOST_OWN = 4, 3
_DEVICE_MEMORY_S, _DORMANT_AFTER_S = 600.0, 2.0
_UNKNOWN_DISTANCE = 0.6
"""The spread of the log of a distance that was never seen."""


class Population:
    """`tracks` and the rows of `clouds` are in the same order."""

    def __init__(self, particles: int, own_noise: bool, p: Parameters, rng: np.random.Generator) -> None:
        self._p, self._rng = p, rng
        possible = np.ones(len(s.STATES)) if own_noise else ~s.MOTOR
        self._prior, self._transition = s.prior(p) * possible, s.transition(p) * possible
        self.tracks: list[Bernoulli] = []
        self.clouds = Clouds(particles, p, rng)
        self.identities = Identities(p)

    def add(self, direction: Array, spread: Array, time: float) -> int:
        """A new track, Gaussian about `direction`. Returns its row."""
        self.tracks.append(Bernoulli(self._prior, time))
        self.clouds.add(direction, spread)
        return len(self.tracks) - 1

    def predict(self, then: Pose, now: Pose, time: float) -> None:
        """Over one step, in which the array has gone from one pose to the other."""
        travel, has_turned = now.translation - then.translation, then.angle_to(now) > 1e-4
        for row, track in enumerate(self.tracks):
            track.previous = track.belief, self.clouds.means[row]
            track.belief = track.belief @ self._transition
            if time - track.active_at > _DORMANT_AFTER_S and _is_fixture(track) and track.reality > _SURE:
                # Silence does not speak against what stays where it is.
                track.belief = np.where(s.CLUTTER, 1e-6, track.belief)
            if track.is_own:
                if has_turned:
                    self.clouds.move(row, now.rotate(self.clouds.directions(row) @ then.rotation))
            elif travel @ travel > 1e-8:
                self._shift(row, track, travel)
        settled = np.array([time - track.active_at > _DORMANT_AFTER_S for track in self.tracks])
        self.clouds.predict(np.array([track.probability(s.HUMAN) for track in self.tracks]), settled)

    def _shift(self, row: int, track: Bernoulli, travel: Array) -> None:
        """The parallax of the array's travel, which is as unsure as the distance."""
        directions, is_known = self.clouds.directions(row), not math.isnan(track.distance)
        errors = self._rng.normal(
            0, self._p.size_spread if is_known else _UNKNOWN_DISTANCE, (len(directions), 1)
        )
        distances = (track.distance if is_known else ASSUMED_DISTANCE_M) * np.exp(errors)
        track.distance, track.anchor = math.dist(track.distance * self.clouds.centres[row], travel), None
        self.clouds.move(row, distances * directions - travel)

    def update(self, log_likelihoods: Array) -> None:
        """Bayes' rule on (T, states), for this step and, looking ahead, for the last."""
        likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)) + 1e-30
        for track, now, ahead in zip(self.tracks, likelihoods, likelihoods @ self._transition.T, strict=True):
            track.belief = track.belief * now / (track.belief @ now)
            if track.previous:
                belief, angles = track.previous
                track.previous = belief * ahead / (belief @ ahead), angles

    def manage(self, time: float, apart: Array, settings: TargetSettings) -> None:
        """Label the tracks that exist, and drop doubles, clutter and the long idle.

        `apart` (T, T) is how different the tracks sound.
        """
        tracks = self.tracks
        for track, azimuth in zip(tracks, self.clouds.means[:, 0].tolist(), strict=True):
            track.azimuth = azimuth if track.active_at == time else track.azimuth
        dropped = self.identities.doubles(tracks, apart, time)
        dropped |= self.identities.label([t for t in tracks if t not in dropped], time, settings.memory_s)
        labelled, own, tentative = [], [], []
        for row, track in enumerate(tracks):
            reality, idle = track.reality, time - track.active_at
            if track in dropped or reality < _LEAST_REAL:
                continue
            if idle >= settings.patience_s and not (_is_fixture(track) and idle < _DEVICE_MEMORY_S):
                continue
            if track.is_own:
                own.append((idle, row))
            elif track.label and reality > _LEAST_LABELLED:
                labelled.append((idle, row))
            else:
                tentative.append((-reality - (track.seen_at == time), row))
        kept = (
            sorted(labelled)[: settings.most] + sorted(own)[:_MOST_OWN] + sorted(tentative)[:_MOST_TENTATIVE]
        )
        rows = sorted(row for _, row in kept)
        if len(rows) < len(tracks):
            self.tracks = [tracks[row] for row in rows]
            self.clouds.keep(rows)
            self.identities.retire([track for row, track in enumerate(tracks) if row not in rows])


def _is_fixture(track: Bernoulli) -> bool:
    """A part of the robot, or a device that the camera has judged."""
    return track.is_own or bool(track.label and track.examined and track.probability(s.DEVICE) > 0.5)
