"""All the tracks: their prediction, the update of their discrete states, and which of them are kept."""

import math

import numpy as np

from av_localization.core.geometry import ASSUMED_DISTANCE_M, Array, Pose
from av_tracker.core.settings import TargetSettings
from av_tracker.filters.default import states as s
from av_tracker.filters.default.belief import Belief
from av_tracker.filters.default.identity import Identities
from av_tracker.filters.default.motion import Clouds
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.track import Bernoulli

_LEAST_REAL, _LEAST_LABELLED, _SURE = 0.002, 0.02, 0.99
"""Probabilities of being no clutter: to be kept, to keep a place among the labelled, to be remembered."""
_MOST_TENTATIVE, _MOST_OWN = 4, 3
_DEVICE_MEMORY_S, _DORMANT_AFTER_S, _PLAYED_S = 600.0, 2.0, 1.5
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
        self.tracks.append(Bernoulli(Belief.of(self._prior), time))
        self.clouds.add(direction, spread)
        return len(self.tracks) - 1

    def predict(self, then: Pose, now: Pose, time: float) -> None:
        """Over one step, in which the array has gone from one pose to the other."""
        travel, has_turned = now.translation - then.translation, then.angle_to(now) > 1e-4
        has_travelled = travel @ travel > 1e-8
        tracks, means = self.tracks, self.clouds.means
        settled = [time - track.active_at > _DORMANT_AFTER_S for track in tracks]
        predicted = _states([track.belief for track in tracks]) @ self._transition
        for row, track in enumerate(tracks):
            if settled[row] and track.belief.real > _SURE and _is_fixture(track):
                # Silence does not speak against what stays where it is.
                predicted[row, s.CLUTTER] = 1e-6
            if track.is_own:
                if has_turned:
                    self.clouds.move(row, self.clouds.directions(row) @ (then.rotation @ now.rotation.T))
            elif has_travelled:
                self._shift(row, track, travel)
        for track, belief, angles in zip(tracks, Belief.each(predicted), means, strict=True):
            track.previous, track.belief = (track.belief, angles), belief
        self.clouds.predict(np.array([track.belief.human_if_exists for track in tracks]), np.array(settled))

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
        tracks = self.tracks
        beliefs = [track.belief for track in tracks] + [(t.previous or (t.belief,))[0] for t in tracks]
        joint = _states(beliefs) * np.concatenate([likelihoods, likelihoods @ self._transition.T])
        beliefs = Belief.each(joint / np.add.reduce(joint, 1, keepdims=True))
        for track, now, before in zip(tracks, beliefs, beliefs[len(tracks) :], strict=False):
            track.belief, track.previous = now, track.previous and (before, track.previous[1])

    def manage(self, time: float, apart: Array, settings: TargetSettings) -> None:
        """Label the tracks that exist, and drop doubles, clutter and the long idle.

        `apart` (T, T) is how different the tracks sound.
        """
        tracks = self.tracks
        for track, azimuth in zip(tracks, self.clouds.means[:, 0].tolist(), strict=True):
            track.azimuth = azimuth if track.active_at == time else track.azimuth
        dropped = self.identities.doubles(tracks, apart.tolist(), time)
        dropped |= self.identities.label([t for t in tracks if t not in dropped], time, settings.memory_s)
        labelled, own, tentative = [], [], []
        for row, track in enumerate(tracks):
            reality, idle = track.belief.real, time - track.active_at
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


def _states(beliefs: list[Belief]) -> Array:
    return np.array([belief.states for belief in beliefs]).reshape(-1, len(s.STATES))


def _is_fixture(track: Bernoulli) -> bool:
    """A part of the robot, or a device that has been heard well and that the camera has judged."""
    is_device = track.belief.human_if_exists < 0.5 and track.played_s > _PLAYED_S
    return track.is_own or bool(track.label and track.examined and is_device)
