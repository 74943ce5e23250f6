"""Whether pictures show anything."""

import math

import cv2
import numpy as np

from av_localization.core.geometry import Array
from av_localization.core.time import went_back

THUMBNAIL_SIDE = 160

_LEAST_DETAIL = 14
"""Of 255, between neighbouring pixels of the thumbnail. Below it, the face detector misses most faces."""
_EDGE_SHARE = 0.005
_DARK = 32
_LEAST_ROW_CORRELATION = 0.85
"""Rooms give 0.95 or more, a wrong row length 0.5 to 0.9, and noise 0."""
_REPORTED_AFTER_S = 1.0

_BLACK = "The pictures are too dark to show a face. Uncover the lens, or check the light and the exposure."
_BLANK = "The pictures show no detail. Uncover the lens, and check the focus and the exposure."
_GARBLED = "The pictures are garbled. Check the camera's cable, and the driver's pixel format and size."


class PictureHealth:
    def __init__(self) -> None:
        self._fault, self._since, self._time = "", math.inf, -math.inf

    @property
    def faults(self) -> list[str]:
        lasting = self._fault and self._time - self._since >= _REPORTED_AFTER_S
        return [f"{self._fault} They are not used meanwhile."] if lasting else []

    def judge(self, image: Array, time: float) -> Array | None:
        """A grey thumbnail of a BGR picture that shows something, and None for any other."""
        scale = 2 * THUMBNAIL_SIDE / max(image.shape[:2])
        width, height = (2 * max(round(side * scale / 2), 2) for side in image.shape[1::-1])
        # Picked rather than averaged, which would hide noise. An enlargement must not repeat its rows.
        sampling = cv2.INTER_NEAREST if scale < 1 else cv2.INTER_LINEAR
        grey = cv2.cvtColor(cv2.resize(image, (width, height), interpolation=sampling), cv2.COLOR_BGR2GRAY)
        thumbnail = cv2.resize(grey, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
        fault = _fault(grey, thumbnail)
        if not self._fault or went_back(time, self._time):
            self._since = time
        self._fault, self._time = fault, time
        return None if fault else thumbnail


def edges(thumbnail: Array) -> Array:
    """Which pixels have detail about them."""
    return cv2.morphologyEx(thumbnail, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) >= _LEAST_DETAIL


def _fault(grey: Array, thumbnail: Array) -> str:
    mean, std = (value.item() for value in cv2.meanStdDev(grey))
    if np.count_nonzero(edges(thumbnail)) < _EDGE_SHARE * thumbnail.size:
        return _BLACK if mean < _DARK else _BLANK
    # E[(a - b)²] = 2σ²(1 - ρ) for neighbouring rows a and b.
    between_rows = cv2.norm(grey[1:], grey[:-1], cv2.NORM_L2SQR) / grey.size
    if between_rows > 2 * std**2 * (1 - _LEAST_ROW_CORRELATION):
        return _BLACK if mean < _DARK else _GARBLED
    return ""
