"""The particles of one target: directions from the array in the tracking frame, each with a turning speed."""

from __future__ import annotations

import math

import numpy as np

from av_localization.geometry import Array, normalised
from av_tracker.filters.particles import effective_size, normalise, resample

_SWAY = math.radians(1.2)
"""How far a target that stays in place drifts in a second."""
_WALK = math.radians(25)
"""The spread of a walker's speed around the array, each second."""
_STARTS_HZ, _STOPS_HZ = 0.4, 1.0
_LONGEST_STEP_S = 0.6
_SIDEWAYS = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 0]], np.float32)


class Cloud:
    """Equally weighted particles. They move only when there is evidence, so an idle target costs nothing."""

    def __init__(self, directions: Array, speeds: Array, time: float, rng: np.random.Generator) -> None:
        self._time, self._rng = time, rng
        self._set(normalised(directions).astype(np.float32), speeds)

    @staticmethod
    def around(centre: Array, spread: float, count: int, time: float, rng: np.random.Generator) -> Cloud:
        speeds = rng.normal(0, _WALK, count) * (rng.random(count) < 0.25)
        return Cloud(centre + rng.normal(0, spread, (count, 3)), speeds, time, rng)

    def _set(self, directions: Array, speeds: Array) -> None:
        self.directions, self._speeds = directions, speeds
        total = directions.sum(axis=0)
        self.centre: Array = total / math.sqrt(total @ total)
        self._spread: tuple[float, float] | None = None

    def predict(self, time: float) -> Array:
        """Move the particles on to `time`, and return their directions (P, 3)."""
        elapsed = min(time - self._time, _LONGEST_STEP_S)
        if elapsed > 0:
            self._time = time
            noise = self._rng.standard_normal((len(self._speeds), 4), np.float32)
            chance = self._rng.random(len(noise))
            speeds = self._speeds * (chance > _STOPS_HZ * elapsed)
            speeds += (chance > 1 - _STARTS_HZ * elapsed) * (_WALK * noise[:, 3])
            turn = (speeds * elapsed)[:, None]
            # Somebody who walks also comes nearer or goes away, which changes the elevation.
            shake = noise[:, :3] * (_SWAY * math.sqrt(elapsed) + 0.3 * np.abs(turn))
            self.directions = normalised(self.directions + turn * (self.directions @ _SIDEWAYS) + shake)
            self._speeds = speeds
        return self.directions

    def weigh(self, log_likelihoods: Array) -> float:
        """Resample by the evidence. Returns the log of its mean likelihood."""
        weights, log_total = normalise(log_likelihoods)
        # Evidence that would leave only a few particles is applied in part; the next steps do the rest.
        if effective_size(weights) < 0.1 * len(weights):
            weights = normalise(0.4 * log_likelihoods)[0]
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
        if self._spread is None:
            x, y, z = (self.centre + 1e-6).tolist()
            level = x * x + y * y
            parts = self.directions @ np.array([[-y, -x * z], [x, -y * z], [0, level]])
            sideways, upward = np.einsum("pi,pi->i", parts, parts) / (len(parts) * level)
            self._spread = sideways / level, upward
        drift = (2 * _SWAY) ** 2 * max(time - self._time, 0.1)
        return min(math.sqrt(self._spread[0] + drift), math.pi), math.sqrt(self._spread[1] + drift)
