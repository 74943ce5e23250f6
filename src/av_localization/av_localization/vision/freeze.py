"""Notices a camera that sends one picture again and again."""

import math
from collections import deque

import cv2
import numpy as np

from av_localization.core.geometry import Array

FROZEN = (
    "The camera is frozen: it sends the same picture again and again. Restart its driver. "
    "The pictures are not used meanwhile."
)

_FROZEN_AFTER_S = 0.6
_TILE = 20
_REPEAT_LEVELS, _REPEAT_SHARE = 3, 0.005
"""A video coder still refines a repeated picture: by so many of 255, in this share of the pixels."""
_NOISE_LEVELS = 6
_NOISY_PIXELS, _NOISY_TILES = 0.05, 0.25
_DRIFTING = 0.2
_GRAIN = 0.15
_PAIRS = 8
_KEY_FRAME_PAIRS = 2
"""A coder's key frame changes even a frozen picture, for so long."""


class FreezeDetector:
    """A simulated or heavily compressed scene repeats itself too, so there must be reason to expect change.

    That is noise in the pictures before, or a filmed face in pictures that have never changed at all.
    """

    def __init__(self) -> None:
        self._noise: deque[bool] = deque(maxlen=_PAIRS)
        """Whether each of the last pairs of pictures showed noise."""
        self._since, self._changes = math.inf, 0
        self._all_changes = 0
        self._filmed: bool | None = None
        self.frozen = False

    @property
    def repeating(self) -> bool:
        """Whether a freeze may have begun."""
        return self._since < math.inf

    def see_face(self, image: Array) -> None:
        if self._filmed is None:
            self._filmed = _has_grain(image)

    def compare(self, before: Array, after: Array, time: float, still: bool) -> None:
        """Two thumbnails, and whether the camera stood still between them."""
        change = cv2.absdiff(before, after)
        repeated = change.max() <= _REPEAT_LEVELS and np.count_nonzero(change) < _REPEAT_SHARE * change.size
        stuck = self._filmed and self._all_changes <= _KEY_FRAME_PAIRS + 1
        if repeated and (stuck or sum(self._noise) >= _PAIRS / 2):
            self._since, self._changes = min(self._since, time), 0
            self.frozen = self.frozen or bool(time - self._since >= _FROZEN_AFTER_S)
            return
        self._changes += 1
        if self._changes > (_KEY_FRAME_PAIRS if self.frozen else 0):
            self._since, self.frozen = math.inf, False
            self._all_changes += not repeated
        if still and not self.repeating and not _drifts(before, after):
            self._noise.append(_is_noise(change))


def _has_grain(image: Array) -> bool:
    """A drawn picture has parts that are perfectly flat, and a filmed one has none."""
    roughness = np.abs(cv2.Laplacian(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.CV_32F))
    return bool(np.quantile(cv2.resize(roughness, (16, 12), interpolation=cv2.INTER_AREA), 0.1) > _GRAIN)


def _drifts(before: Array, after: Array) -> bool:
    """A pan too slow to measure changes each pixel along its gradient, and noise as often against it."""
    signs = np.sign(cv2.subtract(after, before, dtype=cv2.CV_16S))
    along = (np.sum(signs * np.sign(slope)) for slope in cv2.spatialGradient(before))
    return math.hypot(*along) > _DRIFTING * np.count_nonzero(signs)


def _is_noise(change: Array) -> bool:
    """Faint changes reach into the tiles in which nothing moves."""
    rows, columns = (np.arange(0, side, _TILE) for side in change.shape)
    tiles = np.maximum.reduceat(np.maximum.reduceat(change, rows, axis=0), columns, axis=1)
    quiet = tiles[tiles <= _NOISE_LEVELS]
    return bool(np.mean(change > 0) > _NOISY_PIXELS and np.count_nonzero(quiet) >= _NOISY_TILES * len(quiet))
