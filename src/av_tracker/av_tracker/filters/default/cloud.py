"""The particles of one target: directions from the array in the tracking frame, each with a turning speed."""

from __future__ import annotations

import math

import numpy as np

from av_localization.core.geometry import Array, normalised
from av_tracker.filters.particles import normalise, resample

_SWAY = math.radians(0.8)
"""How far a target that stays in place drifts in a second."""
_WALK, _FASTEST = math.radians(25), math.radians(120)
"""The spread and the limit of a walker's speed around the array, each second."""
_STARTS_HZ, _STOPS_HZ = 0.4, 1.0
_HALT = 0.3
_LONGEST_STEP_S = 0.6
_LEAP_LOG_ODDS = -4.5
_SHAKE = np.array([1.0, 1.0, 2.0])
"""Somebody who comes nearer or goes away changes elevation, for which there is no speed."""
_SIDEWAYS = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 0]])


class Cloud:
    """Equally weighted particles. They move only when there is evidence, so an idle target costs nothing."""

    def __init__(self, directions: Array, speeds: Array, time: float, rng: np.random.Generator) -> None:
        self._time, self._rng = time, rng
        self._set(directions, speeds)

    @staticmethod
    def around(centre: Array, spread: Array, count: int, time: float, rng: np.random.Generator) -> Cloud:
        """Gaussian about `centre`. The rows of `spread` (3, 3) are its axes, each one deviation long."""
        noise = rng.standard_normal((count, 4))
        speeds = _WALK * noise[:, 3] * (np.arange(count) % 4 == 1)
        return Cloud(normalised(centre + noise[:, :3] @ spread), speeds, time, rng)

    def _set(self, directions: Array, speeds: Array) -> None:
        self.directions, self._speeds = directions, speeds
        total = np.add.reduce(directions)
        self.centre: Array = total / math.sqrt(total @ total)
        self.speed = abs(float(np.add.reduce(speeds))) / len(speeds)
        """How fast it goes round the array, in radians a second."""
        self._variances: list[float] = []

    def predict(self, time: float, walks: bool = True) -> None:
        """Each particle stands or walks. Unless the target `walks`, they come to rest."""
        elapsed = min(time - self._time, _LONGEST_STEP_S)
        if elapsed <= 0:
            return
        stopping, self._time = 1 - math.exp(-_STOPS_HZ * (time - self._time)), time
        noise = self._rng.standard_normal((len(self._speeds), 4))
        chance = self._rng.random(len(noise))
        speeds = self._speeds * (chance > (stopping if walks else max(stopping, _HALT)))
        starts = chance > 1 - walks * _STARTS_HZ * elapsed
        speeds = _FASTEST * np.tanh((speeds + (_WALK * starts + 0.5 * speeds) * noise[:, 3]) / _FASTEST)
        turn = speeds[:, None] * elapsed
        shake = noise[:, :3] * _SHAKE * (_SWAY * math.sqrt(elapsed) + 0.3 * np.abs(turn))
        self._set(normalised(self.directions + turn * (self.directions @ _SIDEWAYS) + shake), speeds)

    def leap(self, goal: Array, spread: Array, elapsed: float) -> Array:
        """Send a quarter of the particles to where a sound is. Returns the log of each one's prior weight."""
        directions, speeds, log_priors = self.directions, self._speeds, np.zeros(len(self._speeds))
        drawn = normalised(goal + self._rng.standard_normal(directions[::4].shape) @ spread)
        speeds[::4] += 0.5 * (drawn @ (self.centre @ _SIDEWAYS)) / max(elapsed, 0.2)
        directions[::4], log_priors[::4] = drawn, _LEAP_LOG_ODDS
        return log_priors

    def weigh(self, log_likelihoods: Array) -> float:
        """Resample by the evidence. Returns the log of its mean likelihood."""
        weights, log_total = normalise(log_likelihoods)
        survivors = resample(weights, self._rng)
        self._set(self.directions[survivors], self._speeds[survivors])
        return float(log_total) - math.log(len(weights))

    def shift(self, travel: Array, distance: float, doubt: float) -> None:
        """The array has moved by `travel`. The log of the distance is unsure by `doubt`."""
        nearness = np.exp(self._rng.normal(0, doubt, (len(self._speeds), 1))) / distance
        self._set(normalised(self.directions - nearness * travel), self._speeds)

    def mirrored(self, normal: Array) -> Cloud:
        directions = self.directions - 2 * np.outer(self.directions @ normal, normal)
        return Cloud(directions, self._speeds * np.sign(normal[2] ** 2 - 0.5), self._time, self._rng)

    def spread(self, time: float) -> tuple[float, float]:
        """The standard deviations of azimuth and elevation, which grow while there is no evidence."""
        if not self._variances:
            x, y, z = self.centre.tolist()
            level = max(x * x + y * y, 1e-6)
            parts = self.directions @ ((-y, -x * z), (x, -y * z), (0, level))
            sideways, upward = np.einsum("pi,pi->i", parts, parts).tolist()
            self._variances = [sideways / level**2 / len(parts), upward / level / len(parts)]
        drift = (3 * _SWAY) ** 2 * max(time - self._time, 0.1)
        return min(math.sqrt(self._variances[0] + drift), math.pi), math.sqrt(self._variances[1] + drift)
