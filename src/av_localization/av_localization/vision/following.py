"""Follows a face from picture to picture by its looks, which costs a fiftieth of a detection."""

import cv2
import numpy as np

from av_localization.evidence import Face
from av_localization.geometry import Array
from av_localization.vision.network import cut_out

_TEMPLATE, _SEARCH = 24, 60
"""Sides in cells, of which a face is `_FACE` wide."""
_FACE = 22
_LEAST_LIKENESS = 0.65


def _grey(image: Array, centre: Array, width: float, side: int) -> Array:
    """Sampled twice as finely and then averaged, so that fine detail does not alias."""
    crop = cut_out(image, centre, side * width / _FACE, 2 * side)[0]
    return cv2.resize(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), (side, side), interpolation=cv2.INTER_AREA)


def _vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three neighbours peaks, from the middle one."""
    return 0.5 * (after - before) / max(2 * peak - before - after, 1e-6)


class Followed:
    def __init__(self, identity: int, face: Face, image: Array, time: float) -> None:
        self.id = identity
        self._centre = np.array([face.u, face.v])
        self._velocity = np.zeros(2)
        self._width = face.width
        self._time = time
        self.lips_read_at = -np.inf
        self.confirm(face, image, time)

    @property
    def face(self) -> Face:
        return Face(self.id, float(self._centre[0]), float(self._centre[1]), self._width, self._score)

    def confirm(self, face: Face, image: Array, time: float) -> None:
        """Take a detection of this face in the current picture."""
        self._centre += 0.6 * ((face.u, face.v) - self._centre)
        self._width += 0.4 * (face.width - self._width)
        self._score = face.score
        self._template = _grey(image, self._centre, self._width, _TEMPLATE)
        self.detected_at = self.sought_at = time

    def follow(self, image: Array, time: float) -> bool:
        """Move to the new picture. False if the face is not there any more."""
        elapsed = time - self._time
        expected = self._centre + self._velocity * elapsed
        area = _grey(image, expected, self._width, _SEARCH)
        likeness = cv2.matchTemplate(area, self._template, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(likeness)
        reach = _SEARCH - _TEMPLATE
        if best < _LEAST_LIKENESS or not (0 < x < reach and 0 < y < reach):
            return False
        cell = np.array([x + _vertex(*likeness[y, x - 1 : x + 2]), y + _vertex(*likeness[y - 1 : y + 2, x])])
        centre = expected + (cell - reach / 2) * self._width / _FACE
        self._velocity = 0.5 * (self._velocity + (centre - self._centre) / elapsed)
        self._centre, self._time = centre, time
        return True
