"""Follows a head from picture to picture by its looks, which costs a fiftieth of a detection."""

import math

import cv2
import numpy as np

from av_localization.core.evidence import Face
from av_localization.core.geometry import Array
from av_localization.vision.detectors import Detection
from av_localization.vision.network import grey_patch

_FACE, _TEMPLATE = 22, 24
"""Widths in cells."""
_NEAR, _FAR = 44, 120
"""The widths of the areas that are tried."""
_LEAST_NEAR, _LEAST_FAR = 0.7, 0.8
"""The least correlation that counts in each."""
_EDGE_S = 0.3
_USUAL_MOUTH = 0.0, 0.45


def _grey(image: Array, centre: Array, width: float, side: int) -> Array:
    return grey_patch(image, centre, side * width / _FACE, side)


def _vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three neighbours peaks, from the middle one."""
    return 0.5 * (after - before) / max(2 * peak - before - after, 1e-6)


class Tracklet:
    MOST_MISSES = 4
    """Once in doubt, then one look for the face and two for the body."""

    def __init__(self, identity: int, found: Detection, image: Array, time: float) -> None:
        self.id = identity
        self._centre = np.array([found.u, found.v])
        self._velocity = np.zeros(2)
        self._width = found.width
        self._time = time
        self.read_at = -math.inf
        """When its landmarks were last read."""
        self.patch: Array | None = None
        """Its `face_patch` in the last picture."""
        self.mouth_offset = _USUAL_MOUTH
        self.readable = False
        """Whether its landmarks were found when they were last sought."""
        self.lost = True
        """Whether the current picture has not shown it."""
        self.confirm(found, image, time)

    @property
    def face(self) -> Face:
        u, v = self._centre.tolist()
        return Face(self.id, u, v, self._width, self._scores[0], body_score=self._scores[1])

    def confirm(self, found: Detection, image: Array, time: float) -> None:
        """Take a detection of this head in the current picture."""
        self._centre += (1.0 if self.lost else 0.6) * ((found.u, found.v) - self._centre)
        self._time, self.lost, self.confirmed = time, False, True
        # The patch moves with the centre, which would pass for a change of the face.
        self.patch = None
        self._width += 0.4 * (found.width - self._width)
        self.mouth_offset = found.mouth_offset or self.mouth_offset
        self._scores = (found.score, 0.0) if found.mouth_offset else (0.0, found.score)
        self._template = _grey(image, self._centre, self._width, _TEMPLATE)
        self.misses = 0
        """Doubts and close looks since the last detection."""
        self.sought_at = self._detected_at = time

    def follow(self, image: Array, time: float, reach: float) -> None:
        """Move to the new picture. `reach` is how many pixels a second a turn of the camera may shift it."""
        elapsed = time - self._time
        expected = self._centre + self._velocity * elapsed
        far = min(_TEMPLATE + 2 * round(reach * elapsed * _FACE / self._width), _FAR)
        for side, least in ((_NEAR, _LEAST_NEAR), (far, _LEAST_FAR))[: 1 + (far > _NEAR)]:
            centre = self._best_match(image, expected, side, least)
            # Half a face at the picture's edge matches best where it was, and would seem to stay there.
            margin = 0.5 * self._width * (time - self._detected_at > _EDGE_S)
            if centre is not None and min(*centre, *(image.shape[1::-1] - centre)) > margin:
                self._velocity += 0.8 * ((centre - self._centre) / elapsed - self._velocity)
                self._centre, self._time, self.lost = centre, time, False
                self.misses = max(self.misses, int(side > _NEAR))
                return
        self.lost, self.misses, self.patch = True, max(self.misses, 1), None

    def _best_match(self, image: Array, around: Array, side: int, least: float) -> Array | None:
        area = _grey(image, around, self._width, side)
        likeness = cv2.matchTemplate(area, self._template, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(likeness)
        reach = side - _TEMPLATE
        if best < least or not (0 < x < reach and 0 < y < reach):
            return None
        cell = np.array([x + _vertex(*likeness[y, x - 1 : x + 2]), y + _vertex(*likeness[y - 1 : y + 2, x])])
        return around + (cell - reach / 2) * self._width / _FACE
