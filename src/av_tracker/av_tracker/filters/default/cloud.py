"""The particles of one target: directions from the array in the tracking frame, each with a turning speed."""

from __future__ import annotations

import math

import numpy as np

from av_localization.geometry import Array, normalised
from av_tracker.filters.particles import normalise, resample

from av_tracker.filters.default.beliefs import T
T.update(sway=1.2,walk=25,starts=.4,stops=1.,acc=.5,shake=.3,up=2.,leap=3.)
_SWAY = math.radians(1.2)
_LONGEST_STEP_S = 0.6
_SIDEWAYS = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 0]], np.float32)


class Cloud:
    """Equally weighted particles. They move only when there is evidence, so an idle target costs nothing."""

    def __init__(self, directions: Array, speeds: Array, time: float, rng: np.random.Generator) -> None:
        self.time, self._rng = time, rng
        self._set(directions, speeds)

    @staticmethod
    def around(centre: Array, spread: Array, count: int, time: float, rng: np.random.Generator) -> Cloud:
        """Gaussian about `centre`. The rows of `spread` (3, 3) are its axes, each one deviation long."""
        speeds = rng.normal(0, math.radians(T['walk']), count) * (rng.random(count) < 0.25)
        return Cloud(normalised(centre + rng.standard_normal((count, 3)) @ spread), speeds, time, rng)

    def _set(self, directions: Array, speeds: Array) -> None:
        self.directions, self._speeds = directions, speeds
        total = directions.sum(axis=0)
        self.centre: Array = total / math.sqrt(total @ total)
        self._spread: tuple[float, float] | None = None

    @property
    def speed(self) -> float:
        """Counter-clockwise, in radians a second."""
        return float(self._speeds.sum()) / len(self._speeds)

    def predict(self, time: float, restless: float) -> Array:
        """Move the particles on to `time`, and return their directions (P, 3).

        Each stands or walks. `restless` is 1 for a person, and less for something that seldom starts to move.
        """
        elapsed = min(time - self.time, _LONGEST_STEP_S)
        if elapsed > 0:
            self.time = time
            noise = self._rng.standard_normal((len(self._speeds), 4))
            chance = self._rng.random(len(noise))
            speeds = self._speeds * (chance > T['stops'] * elapsed)
            starts = chance > 1 - restless * T['starts'] * elapsed
            speeds += (math.radians(T['walk']) * starts + T['acc'] * np.abs(speeds)) * noise[:, 3]
            turn = (speeds * elapsed)[:, None]
            # Somebody who walks also comes nearer or goes away, which changes the elevation.
            shake = noise[:, :3] * (1, 1, T['up']) * (math.radians(T['sway']) * math.sqrt(elapsed) + T['shake'] * np.abs(turn))
            self._set(normalised(self.directions + turn * (self.directions @ _SIDEWAYS) + shake), np.clip(speeds,-2,2))
        return self.directions

    def leap(self, goal: Array, spread: Array, elapsed: float) -> Array:
        """Send a quarter of the particles to where a sound is. Returns the log of each one's prior weight."""
        count = len(self._speeds)
        drawn = Cloud.around(goal, spread, count // 4, self.time, self._rng).directions
        directions, speeds, log_priors = self.directions.copy(), self._speeds.copy(), np.zeros(count)
        chosen = slice(0, 4 * len(drawn), 4)
        speeds[chosen] += 0.5 * ((drawn - self.centre) @ (self.centre @ _SIDEWAYS)) / max(elapsed, 0.2)
        directions[chosen], log_priors[chosen] = drawn, -T['leap']
        self._set(directions, speeds)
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
        return Cloud(directions, self._speeds * np.sign(normal[2] ** 2 - 0.5), self.time, self._rng)

    def spread(self, time: float) -> tuple[float, float]:
        """The standard deviations of azimuth and elevation, which grow while there is no evidence."""
        if self._spread is None:
            x, y, z = (self.centre + 1e-6).tolist()
            level = x * x + y * y
            parts = self.directions @ np.array([[-y, -x * z], [x, -y * z], [0, level]])
            sideways, upward = np.einsum("pi,pi->i", parts, parts) / (len(parts) * level)
            self._spread = sideways / level, upward
        drift = (2 * _SWAY) ** 2 * max(time - self.time, 0.1)
        return min(math.sqrt(self._spread[0] + drift), math.pi), math.sqrt(self._spread[1] + drift)
