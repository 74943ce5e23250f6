"""How the camera turns, going by its pictures alone."""

import math

import cv2
import numpy as np

from av_localization.core.geometry import Array, lengths
from av_localization.core.lens import Lens
from av_localization.vision.freeze import FreezeDetector
from av_localization.vision.health import edges

SHORTEST_SPAN_S, LONGEST_SPAN_S = 0.12, 0.5

_UNCHANGED = 4
"""Of 255. An edge that changes by no more has not moved."""
_MAJORITY = 0.6
_FEWEST_POINTS = 8
_LEAST_SPREAD = 0.55
"""The share of the picture's width that must move as one. Somebody who walks by takes up less."""
_NOISE, _LENS_ERROR = math.radians(0.25), 0.2
_CROSS = np.cross(np.eye(3), np.eye(3)[:, None]).swapaxes(1, 2).reshape(3, 9)
"""Takes v to the matrix of w -> w x v."""


class PictureMotion:
    """Optical flow at corners, and the one rotation that explains most of it."""

    def __init__(self) -> None:
        self._time, self._thumbnail = -math.inf, np.zeros((0, 0), np.uint8)
        self.freeze = FreezeDetector()

    def measure(self, thumbnail: Array, lens: Lens, time: float) -> tuple[float, ...]:
        """As `SightEvidence.picture_motion`."""
        span, before = time - self._time, self._thumbnail
        if 0 <= span < SHORTEST_SPAN_S:
            return ()
        self._time, self._thumbnail = time, thumbnail
        if not 0 < span <= LONGEST_SPAN_S or before.shape != thumbnail.shape:
            return ()
        still = bool(np.mean(cv2.absdiff(before, thumbnail)[edges(before)] <= _UNCHANGED) > _MAJORITY)
        self.freeze.compare(before, thumbnail, time, still)
        if self.freeze.repeating:
            return ()
        if still:
            return span, 0.0, 0.0, 0.0
        rotation = _rotation(before, thumbnail, lens)
        return () if rotation is None else (span, *rotation.tolist())


def _rotation(before: Array, after: Array, lens: Lens) -> Array | None:
    size = np.array(before.shape[::-1])
    corners = cv2.goodFeaturesToTrack(before, maxCorners=40, qualityLevel=0.005, minDistance=12)
    if corners is None:
        return None
    starts = corners[:, 0]
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, starts, starts.copy(), winSize=(13, 13), maxLevel=3
    )
    found = found[:, 0] > 0
    if found.sum() < _FEWEST_POINTS:
        return None
    old, new = (
        lens.rays((at[found] + 0.5) / size * (lens.width, lens.height) - 0.5) for at in (starts, ends)
    )
    # A camera that turns by the small vector w sees old - new = w x (old + new) / 2.
    crossings = ((old + new) / 2 @ _CROSS).reshape(-1, 3, 3)
    rotation = np.sort(np.einsum("nij,ni->nj", crossings, old - new), axis=0)[len(old) // 2]
    for _ in range(2):
        tolerance = _NOISE + _LENS_ERROR * math.hypot(*rotation)
        agreeing = lengths(new @ cv2.Rodrigues(rotation)[0].T - old) < tolerance
        if agreeing.sum() < _FEWEST_POINTS:
            return None
        design = crossings[agreeing].reshape(-1, 3)
        rotation = np.linalg.solve(
            design.T @ design + 1e-9 * np.eye(3), (old - new)[agreeing].ravel() @ design
        )
    widespread = np.ptp(starts[found][agreeing, 0]) > _LEAST_SPREAD * size[0]
    return rotation if widespread and agreeing.mean() > _MAJORITY else None
