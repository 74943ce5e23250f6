"""Follows a head from picture to picture by its looks, which costs a fiftieth of a detection."""

import math

import cv2
import numpy as np

from av_localization.core.evidence import Face
from av_localization.core.geometry import Array
from av_localization.core.inputs import Frame
from av_localization.vision.detectors import Detection
from av_localization.vision.network import grey_patch

_FACE, _TEMPLATE = 22, 24
"""Widths in cells."""
_NEAR, _FAR = 40, 120
"""The widths of the areas that are tried."""
_LEAST_NEAR, _LEAST_FAR = 0.73, 0.85
"""The least correlation that counts in each."""
_UNCHANGED, _MOST_DETECTIONS = 0.85, 3
_MOST_MISSES = 3
"""Once in doubt, then one look for the face and one for the body."""
_FASTEST_TURN = math.radians(110)
_EDGE_S = 0.3
_USUAL_MOUTH = 0.0, 0.45


def _grey(image: Array, centre: Array, width: float, side: int) -> Array:
    return grey_patch(image, centre, side * width / _FACE, side)


def _vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three neighbours peaks, from the middle one."""
    return 0.5 * (after - before) / max(2 * peak - before - after, 1e-6)


class Tracklet:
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
        self.misses = 0
        """Doubts and close looks since the last detection."""
        self._detections = 0
        self.confirm(found, image, time)

    def survives(self) -> bool:
        """Backs are often missed. Each detection after the first makes up for one check in vain."""
        is_same_back = not self._scores[0] and self._likeness > _UNCHANGED
        if self.misses >= _MOST_MISSES and self._detections > 1 and is_same_back:
            self.misses, self._detections = 0, self._detections - 1
        return self.misses < _MOST_MISSES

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
        self._likeness, self._detections = 1.0, min(self._detections + 1, _MOST_DETECTIONS)
        self.misses = 0
        self.sought_at = self._detected_at = time

    def follow(self, frame: Frame, skipped: list[Frame]) -> None:
        """Move to the new picture. The `skipped` ones before it are looked at only for a sudden move."""
        if self._step(frame, _NEAR, _LEAST_NEAR):
            return
        if not self.lost and skipped and all(self._step(f, _NEAR, _LEAST_NEAR) for f in (*skipped, frame)):
            return
        reach = _FASTEST_TURN * frame.lens.fx * (frame.time - self._time)
        far = min(_TEMPLATE + 2 * round(reach * _FACE / self._width), _FAR)
        if not (far > _NEAR and self._step(frame, far, _LEAST_FAR)):
            self.lost, self.patch, self._likeness = True, None, 0.0
        self.misses = max(self.misses, 1)

    def _step(self, frame: Frame, side: int, least: float) -> bool:
        """Whether it was found in an area of that many cells about where it is expected."""
        elapsed = frame.time - self._time
        centre = self._best_match(frame.image, self._centre + self._velocity * elapsed, side, least)
        # Half a face at the picture's edge matches best where it was, and would seem to stay there.
        margin = 0.5 * self._width * (frame.time - self._detected_at > _EDGE_S)
        if centre is None or min(*centre, *(frame.image.shape[1::-1] - centre)) <= margin:
            return False
        self._velocity += 0.8 * ((centre - self._centre) / elapsed - self._velocity)
        self._centre, self._time, self.lost = centre, frame.time, False
        return True

    def _best_match(self, image: Array, around: Array, side: int, least: float) -> Array | None:
        area = _grey(image, around, self._width, side)
        likeness = cv2.matchTemplate(area, self._template, cv2.TM_CCOEFF_NORMED)
        _, self._likeness, _, (x, y) = cv2.minMaxLoc(likeness)
        reach = side - _TEMPLATE
        if self._likeness < least or not (0 < x < reach and 0 < y < reach):
            return None
        cell = np.array([x + _vertex(*likeness[y, x - 1 : x + 2]), y + _vertex(*likeness[y - 1 : y + 2, x])])
        return around + (cell - reach / 2) * self._width / _FACE
