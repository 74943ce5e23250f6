"""Follows a face from picture to picture by its looks, which costs a fiftieth of a detection."""

import cv2
import numpy as np

from av_localization.core.evidence import Face
from av_localization.core.geometry import Array
from av_localization.vision.lips import LipSchedule
from av_localization.vision.network import cut_out

_FACE, _TEMPLATE = 22, 24
"""Widths in cells."""
_SEARCHES = ((44, 0.7), (120, 0.8))
"""The width of each area that is tried, and the least correlation that counts there."""


def _grey(image: Array, centre: Array, width: float, side: int) -> Array:
    """Sampled twice as finely and then averaged, so that fine detail does not alias."""
    crop = cut_out(image, centre, side * width / _FACE, 2 * side)[0]
    return cv2.resize(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), (side, side), interpolation=cv2.INTER_AREA)


def _vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three neighbours peaks, from the middle one."""
    return 0.5 * (after - before) / max(2 * peak - before - after, 1e-6)


class Tracklet:
    def __init__(self, identity: int, face: Face, image: Array, time: float) -> None:
        self.id = identity
        self._centre = np.array([face.u, face.v])
        self._velocity = np.zeros(2)
        self._width = face.width
        self._time = time
        self.lips = LipSchedule(time)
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
        self.misses = 0
        """Close looks since the last detection that found nothing."""
        self.sought_at = time

    def follow(self, image: Array, time: float) -> bool:
        """Move to the new picture. False if the face is not there any more."""
        elapsed = time - self._time
        expected = self._centre + self._velocity * elapsed
        # A head that starts or stops turning moves the whole picture by more than a face.
        for side, least in _SEARCHES:
            centre = self._best_match(image, expected, side, least)
            # Half a face at the picture's edge matches best where it was, and would seem to stay there.
            if centre is not None and min(*centre, *(image.shape[1::-1] - centre)) > 0.5 * self._width:
                self._velocity += 0.8 * ((centre - self._centre) / elapsed - self._velocity)
                self._centre, self._time = centre, time
                return True
        return False

    def _best_match(self, image: Array, around: Array, side: int, least: float) -> Array | None:
        area = _grey(image, around, self._width, side)
        likeness = cv2.matchTemplate(area, self._template, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(likeness)
        reach = side - _TEMPLATE
        if best < least or not (0 < x < reach and 0 < y < reach):
            return None
        cell = np.array([x + _vertex(*likeness[y, x - 1 : x + 2]), y + _vertex(*likeness[y - 1 : y + 2, x])])
        return around + (cell - reach / 2) * self._width / _FACE
