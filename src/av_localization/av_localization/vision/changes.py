"""Which parts of the picture have changed since the last, and where that may be somebody new."""

from statistics import median

import cv2
import numpy as np

from av_localization.core.evidence import Face
from av_localization.core.geometry import Array

_COLUMNS = 160
_CHANGE = 18
"""Of 255, in any colour: more than noise and compression do."""
_LONGEST_GAP_S = 0.35
_STILL, _STIRRING, _BODY = 0.03, 0.05, 16
"""Shares that change: at most, under a camera at rest, and at least, in a strip of so many columns."""
_REACH = 2.5
"""Of somebody's arms, in face widths."""


class Changes:
    def __init__(self) -> None:
        self._time, self._small = -np.inf, np.zeros((0, 0, 3), np.uint8)
        self.scale = 1.0
        """From the picture's pixels to the masks'."""
        self.now: Array | None = None
        self.before: Array | None = None
        """Masks of 0 and 1 for this picture and the last. None after a gap."""

    def take(self, image: Array, time: float) -> None:
        self.scale = _COLUMNS / image.shape[1]
        small = cv2.resize(image, (_COLUMNS, max(round(image.shape[0] * self.scale), 1)))
        self.before, self.now = self.now, None
        if small.shape == self._small.shape and time - self._time < _LONGEST_GAP_S:
            same = cv2.inRange(cv2.absdiff(small, self._small), (0,) * 3, (_CHANGE,) * 3)
            self.now = (same == 0).astype(np.float32)
        self._time, self._small = time, small

    def everywhere(self) -> float:
        """Twice the median share over a grid of tiles, which a screen or a passer-by leaves at 0."""
        assert self.now is not None
        return 2 * median(cv2.resize(self.now, (6, 4), interpolation=cv2.INTER_AREA).ravel().tolist())

    def stirring(self, faces: list[Face]) -> list[list[float]]:
        """The pixel at the top of what moves most, away from those heads, if anything does."""
        if self.now is None or self.everywhere() > _STILL:
            return []
        shares = self.now.mean(axis=0)
        for face in faces:
            shares[np.abs(np.arange(_COLUMNS) / self.scale - face.u) < _REACH * face.width] = 0
        strips = np.convolve(shares, np.full(_BODY, 1 / _BODY), "valid")
        if strips[left := int(strips.argmax())] < _STIRRING:
            return []
        top = self.now[:, left : left + _BODY].any(axis=1).argmax()
        return [[(left + _BODY / 2) / self.scale, top / self.scale]]
