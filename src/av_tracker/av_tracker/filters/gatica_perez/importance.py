"""Gatica-Perez et al., sections 2.3 and 2.6: from a sound's position to the importance function."""

from dataclasses import dataclass

import numpy as np

from av_localization.config.rig import SoundMap
from av_localization.core.geometry import ASSUMED_DISTANCE_M, Array, Pose, lengths, normalised
from av_localization.core.lens import Lens

HEAD_HEIGHT_M = 0.24
MAX_NEIGHBOUR_ANGLE = np.radians(15)
"""A sound with no example this near is not from where people talk, and counts as silence."""
MIN_SCALE_STD = 0.08
"""Heads differ by this much, even if one person at one distance made the map."""


def gaussian_log_density(points: Array, mean: Array, std: Array) -> Array:
    """Of a diagonal Gaussian over the last axis."""
    errors = (points - mean) / std
    return -0.5 * np.einsum("...i,...i->...", errors, errors) - np.log(std * np.sqrt(2 * np.pi)).sum()


@dataclass(frozen=True, eq=False)
class ImportanceFunction:
    """i_t, a Gaussian over a head's u, v and height in pixels. The height is the paper's scale s."""

    mean: Array
    std: Array

    def log_density(self, heads: Array) -> Array:
        return gaussian_log_density(heads, self.mean, self.std)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return rng.normal(self.mean, self.std, (count, 3))


class NearestNeighbourMap:
    """C, from a position in the array frame to the picture.

    Nearness is by direction: a small array's range is mostly noise, and would choose the neighbours.
    """

    def __init__(self, examples: SoundMap, neighbours: int, sound_std: float) -> None:
        self._directions = normalised(np.array(examples.positions))
        self._heads, self._size = np.array(examples.heads), np.array(examples.picture_size)
        self._neighbours = neighbours
        self._height = self._heads[:, 2].mean()
        scale_std = max(self._heads[:, 2].std() / self._height, MIN_SCALE_STD)
        self._std = self._height * np.array([sound_std, sound_std, scale_std])

    def importance(self, position: Array, lens: Lens) -> ImportanceFunction | None:
        distances = lengths(self._directions - normalised(position))
        nearest = np.argsort(distances)[: self._neighbours]
        if distances[nearest[0]] > MAX_NEIGHBOUR_ANGLE:
            return None
        zoom = np.array([lens.width, lens.height, lens.height]) / self._size[[0, 1, 1]]
        mean = np.append(np.median(self._heads[nearest, :2], axis=0), self._height)
        return ImportanceFunction(zoom * mean, zoom * self._std)


def projected_importance(
    position: Array, array_in_camera: Pose, lens: Lens, sound_std: float
) -> ImportanceFunction | None:
    """For a rig that knows its camera's pose, and so has no learnt map."""
    point = array_in_camera.apply(ASSUMED_DISTANCE_M * normalised(position))
    pixel = lens.pixels(point[None])
    if not lens.contains(pixel)[0]:
        return None
    height = lens.fy * HEAD_HEIGHT_M / point[0]
    return ImportanceFunction(np.append(pixel, height), height * np.array([sound_std, sound_std, 0.25]))
