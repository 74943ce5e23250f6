"""The update by the pictures of one step."""

import math

import numpy as np

from av_localization.core.geometry import Array, unit_vectors, wrap
from av_tracker.core.filter import Scan
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.association import assign_heads
from av_tracker.filters.default.cues import absence, cuts, face, facing, lips
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.population import Population

TERMS = face.TERMS | absence.TERMS | lips.TERMS | cuts.TERMS
_FOLLOWED_S, _FOLLOWED_DEVIATIONS = 0.55, 6.0
"""After a longer gap or a greater jump, the particles are drawn anew about the head."""


class CameraUpdate:
    """On creation it gives each head to a track or starts one, and moves the particles."""

    def __init__(
        self, population: Population, scan: Scan, sightings: list[face.Sighting], p: Parameters
    ) -> None:
        self._population, self._scan = population, scan
        tracks, clouds, time = population.tracks, population.clouds, scan.time
        rows = assign_heads(tracks, clouds, sightings, time, p)
        self._heads: dict[int, face.Sighting] = {}
        followed: dict[int, face.Sighting] = {}
        for sighting, row in zip(sightings, rows, strict=True):
            if row is None:
                row = population.add(*_gaussian(sighting), time)
            elif time - tracks[row].seen_at < _FOLLOWED_S and _is_near(sighting, clouds.means[row], p):
                followed[row] = sighting
            else:
                clouds.redraw(row, *_gaussian(sighting))
            self._heads[row] = sighting
            face.learn(tracks[row], sighting, time)
            facing.learn(tracks[row], sighting)
        if followed:
            measured = [(head.angles, head.variances, time - head.time) for head in followed.values()]
            clouds.observe(list(followed), *map(np.array, zip(*measured, strict=True)))

    def features(self, ambiguity: Ambiguity, with_sound: bool) -> Array:
        """(T, TERMS). Lips without sound are no speech."""
        tracks = self._population.tracks
        return np.concatenate(
            [
                face.features(len(tracks), self._heads),
                absence.features(self._scan, tracks, self._population.clouds, ambiguity),
                lips.features(tracks, self._heads if with_sound else {}),
                cuts.features(self._scan, tracks),
            ],
            axis=1,
        )

    def learn(self) -> None:
        """After the beliefs have been updated."""
        for row in self._heads:
            lips.learn(self._population.tracks[row])


def _gaussian(sighting: face.Sighting) -> tuple[Array, Array]:
    return unit_vectors(*sighting.angles), np.diag(np.sqrt(sighting.variances[[0, 0, 1]]))


def _is_near(sighting: face.Sighting, angles: Array, p: Parameters) -> bool:
    variances = sighting.variances + 2 * math.radians(p.jitter_deg) ** 2
    return bool((wrap(sighting.angles - angles) ** 2 < _FOLLOWED_DEVIATIONS**2 * variances).all())
