"""What an array cannot tell apart: above from below if it is flat, and a whole cone if it is straight."""

import math

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.core.geometry import Array, Pose, lengths, normalised

_THIN = 0.05
_MOST_SHORTENING = 0.2
_KEEPS_SIDE = 4.0
"""Log odds for each unit of cosine. A track close to the mirror's plane has not yet got a side."""
_PEAK_ERROR, _WIDEST_ERROR = math.radians(3), math.radians(12)


def log_prior(directions: Array) -> Array:
    """Talkers are mostly near the horizon or a little above, and ahead rather than behind (array frame)."""
    return -0.5 * ((directions[..., 2] - 0.15) / 0.35) ** 2 + 0.3 * directions[..., 0]


class Ambiguity:
    """Of an array that is turned by `pose`. Directions are in the tracking frame."""

    def __init__(self, model: BinModel | None, pose: Pose) -> None:
        """Without a model, nothing is ambiguous."""
        self._rotation = pose.rotation
        self._extents = np.ones(3) if model is None else model.extents
        self._axes = pose.rotate(np.eye(3) if model is None else model.axes)
        self._metric = self._axes.T * self._extents
        self.mirror: Array | None = None
        """The normal of the plane whose two sides sound alike, if there is one."""
        if self._extents[1] < _THIN:
            self.mirror = normalised(np.cross(self._axes[2], pose.rotate(np.array([1e-6, 0, 1]))))
        elif self._extents[0] < _THIN:
            self.mirror = self._axes[0]

    def apart(self, a: Array, b: Array) -> Array:
        """As `BinModel.apart`."""
        return lengths((a - b) @ self._metric)

    @property
    def spread(self) -> Array:
        """(3, 3) the axes along which a peak may be off, each one deviation long."""
        return self._axes * np.minimum(_PEAK_ERROR / (self._extents + 1e-6), _WIDEST_ERROR)[:, None]

    def image(self, direction: Array, near: Array | None = None) -> Array:
        """Of the directions that sound the same as `direction`, the likeliest for a track at `near`."""
        if self.mirror is None:
            return direction
        if self._extents[1] < _THIN:
            along = float(direction @ self._axes[2])
            direction = along * self._axes[2] + math.sqrt(max(1 - along**2, 0)) * self.mirror
        images = np.array([direction, self.mirror_image(direction)])
        nearness = 0 if near is None else _KEEPS_SIDE * images @ near
        return images[(log_prior(images @ self._rotation) + nearness).argmax()]

    def mirror_image(self, directions: Array) -> Array:
        assert self.mirror is not None
        return directions - 2 * (directions @ self.mirror)[..., None] * self.mirror

    def without_echoes(self, directions: Array, clarity: float) -> Array:
        """Where sources heard at (P, 3) may really be. `clarity` runs from 0 far off to 1 close by.

        To a flat array, the echoes of floor and ceiling blend with the direct path and shorten its delays:
        a distant source on the horizon seems 30° above it.
        """
        if self.mirror is None or self._extents[1] < _THIN:
            return directions
        heights = directions @ self.mirror
        shortened = 1 - _MOST_SHORTENING * (1 - clarity) * np.linspace(0.5, 1.3, len(heights))
        within = (directions - np.outer(heights, self.mirror)) / shortened[:, None]
        heights = np.sign(heights) * np.sqrt(np.maximum(1 - lengths(within) ** 2, 0))
        return normalised(within + np.outer(heights, self.mirror))
