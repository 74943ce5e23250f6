"""Particles over direction and speed, one row for each track. Directions are from the array's centre."""

import math
from typing import NamedTuple

import numpy as np

from av_localization.audio.block import STEP_S
from av_localization.core.geometry import Array, angles, unit_vectors, wrap
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.particles import normalise, resample

_PROPOSED = 25.0
"""So many times more particles set off than is likely. Their weights make up for it."""
_SETTLED_SWAY = 0.25
"""People sway about one place, so the doubt of where they stand soon stops growing."""
_HIGHEST = math.radians(88)
_CENTRAL, _NEAR = math.radians(8), math.radians(10)


class _Moments(NamedTuple):
    means: Array
    speeds: Array
    variances: Array
    centres: Array
    scattered: Array


class Clouds:
    """Each particle stands, or walks round the array at a speed in azimuth."""

    def __init__(self, count: int, parameters: Parameters, rng: np.random.Generator) -> None:
        self._p, self._rng = parameters, rng
        self._state = np.zeros((4, 0, count))
        """Azimuth, which is not wrapped, elevation, speed and weight."""
        self._known: _Moments | None = None

    @property
    def _moments(self) -> _Moments:
        if self._known is None:
            weights = self._state[3]
            azimuths = self._state[0]
            # The few that have walked off must not draw the centre away from the many that stayed.
            offsets = azimuths - np.add.reduce(azimuths * weights, 1, keepdims=True)
            central = weights / (_CENTRAL**2 + offsets * offsets) ** 2
            means = np.add.reduce(self._state[:3] * central, 2) / np.add.reduce(central, 1)
            squares = (self._state[:2] - means[:2, :, None]) ** 2
            variances = np.einsum("ktp,tp->tk", squares, weights)
            scattered = np.einsum("tp,tp->t", squares[0] > _NEAR**2, weights)
            self._known = _Moments(
                means[:2].T, means[2], variances, unit_vectors(means[0], means[1]), scattered
            )
        return self._known

    @property
    def means(self) -> Array:
        """(T, 2) azimuth and elevation, of the particles near the centre."""
        return self._moments.means

    @property
    def speeds(self) -> Array:
        """(T,) the mean, in radians a second."""
        return self._moments.speeds

    @property
    def variances(self) -> Array:
        """(T, 2) of azimuth and elevation."""
        return self._moments.variances

    @property
    def centres(self) -> Array:
        """(T, 3) `means` as unit vectors."""
        return self._moments.centres

    @property
    def scattered(self) -> Array:
        """(T,) the probability of being far from the mean azimuth."""
        return self._moments.scattered

    def directions(self, rows: int | list[int]) -> Array:
        return unit_vectors(*self._state[:2, rows])

    def weights(self, rows: list[int]) -> Array:
        return self._state[3, rows]

    def add(self, centre: Array, spread: Array) -> None:
        """A new row, Gaussian about `centre`. The rows of `spread` are its axes, each one deviation long."""
        self._state = np.concatenate([self._state, self._drawn(centre, spread)[:, None]], axis=1)
        self._known = None

    def redraw(self, row: int, centre: Array, spread: Array) -> None:
        self._state[:, row] = self._drawn(centre, spread)
        self._known = None

    def _drawn(self, centre: Array, spread: Array, count: int = 0) -> Array:
        count = count or self._state.shape[2]
        noise = self._rng.standard_normal((count, 4))
        azimuths, elevations = angles(centre + noise[:, :3] @ spread)
        middle = math.atan2(centre[1], centre[0])
        speeds = math.radians(self._p.walk_deg_s) * noise[:, 3] * (np.arange(count) % 4 == 1)
        return np.array([middle + wrap(azimuths - middle), elevations, speeds, np.full(count, 1 / count)])

    def keep(self, rows: list[int]) -> None:
        self._state = self._state[:, rows]
        self._known = None

    def predict(self, mobile: Array, settled: Array) -> None:
        """One step. `mobile` (T,) is the chance that each can walk, and `settled` whether it is idle."""
        if not len(mobile):
            return
        p = self._p
        # Resampling by the root of the weights keeps unlikely motions alive without believing them.
        roots = np.sqrt(self._state[3], out=self._state[3])
        survivors = resample(roots / np.add.reduce(roots, 1, keepdims=True), self._rng)
        survivors += np.arange(0, roots.size, roots.shape[1])[:, None]
        self._state = self._state.reshape(4, -1).take(survivors, axis=1)
        azimuths, elevations, speeds, weights = self._state
        noise, chance = self._rng.standard_normal((3, *speeds.shape)), self._rng.random(speeds.shape)
        standing = speeds == 0
        rates, sways = np.array([(p.starts_hz, 1), (p.settled_starts_hz, _SETTLED_SWAY)])[1 * settled].T[
            ..., None
        ]
        proposed = _PROPOSED * STEP_S * rates
        starts = standing & (chance < proposed)
        weights *= np.where(starts, (mobile[:, None] + 1e-3) / _PROPOSED, 1 + standing * proposed)
        weights /= np.add.reduce(weights, 1, keepdims=True)
        speeds *= (1 + p.speed_change * noise[2]) * (
            chance > (p.stops_hz * STEP_S + 0.5 * (1 - mobile))[:, None]
        )
        speeds += starts * math.radians(p.walk_deg_s) * noise[2]
        speeds.clip(-math.pi, math.pi, out=speeds)
        shake = math.radians(p.sway_deg) * math.sqrt(STEP_S) * sways + 0.3 * STEP_S * np.abs(speeds)
        azimuths += speeds * STEP_S + shake * noise[0] / np.cos(elevations)
        # Somebody who comes nearer or goes away changes elevation, for which there is no speed.
        elevations += 2 * shake * noise[1]
        elevations.clip(-_HIGHEST, _HIGHEST, out=elevations)
        self._known = None

    def weigh(self, rows: list[int], log_likelihoods: Array) -> None:
        self._state[3, rows] = normalise(np.log(self._state[3, rows] + 1e-300) + log_likelihoods)[0]
        self._known = None

    def propose(self, row: int, centre: Array, spread: Array, probability: float) -> None:
        """Replace the lightest quarter of the particles by some about `centre`, which share `probability`."""
        lightest = self._state[3, row].argsort()[: self._state.shape[2] // 4]
        drawn = self._drawn(centre, spread, len(lightest))
        azimuth = float(self.means[row, 0])
        offsets = wrap(drawn[0] - azimuth)
        # The distance was covered in the last few steps.
        drawn[0], drawn[2] = azimuth + offsets, self.speeds[row] + offsets / (4 * STEP_S)
        drawn[3] = probability / len(lightest)
        self._state[:, row, lightest] = drawn

    def observe(self, rows: list[int], measured: Array, variances: Array, ages: Array) -> None:
        """Take Gaussian measurements (N, 2) of the angles, made `ages` (N,) seconds ago.

        The head's own jitter Q is drawn given the measurement, which is the optimal proposal: a particle is
        weighed by N(d; Q + R) and moves by Q / (Q + R) of its distance d.
        """
        state, jitter = self._state[:, rows], math.radians(self._p.jitter_deg) ** 2
        total = (variances + jitter).T[..., None]
        misses = wrap(measured.T[..., None] - state[:2])
        misses[0] += state[2] * ages[:, None]
        state[3] = normalise(np.log(state[3] + 1e-300) - 0.5 * (misses**2 / total).sum(axis=0))[0]
        gain = jitter / total
        state[:2] += gain * misses + np.sqrt(jitter * (1 - gain)) * self._rng.standard_normal(misses.shape)
        self._state[:, rows] = state
        self._known = None

    def move(self, row: int, directions: Array) -> None:
        """Put the particles at (P, 3), as when the array has moved or has carried the source along."""
        azimuths, self._state[1, row] = angles(directions)
        self._state[0, row] += wrap(azimuths - self._state[0, row])
        self._known = None
