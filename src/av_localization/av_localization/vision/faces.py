"""Finds faces with MediaPipe's full-range detector."""

import math

import numpy as np

from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import Face, Window
from av_localization.core.geometry import Array
from av_localization.models import FACES
from av_localization.vision.network import SIDE, Network, cut_out

_STRIDE = 4
_OFFSET = 0.3
"""The boxes lie this many of the network's pixels up and to the left of the faces, at any scale."""
_LEAST_SCORE = 0.45
HEAD_ABOVE_BOX = 0.235
"""How far the head's centre is above the box's, in face widths."""


def whole_picture(width: int, height: int) -> Window:
    return Window((width - 1) / 2, (height - 1) / 2, max(width, height))


def close_ups(width: int, height: int) -> list[Window]:
    """Overlapping windows of half the picture's width that cover it, for faces too small for the whole."""
    size = max(width, height) / 2

    def centres(extent: int) -> Array:
        return np.linspace(size / 2, extent - size / 2, math.ceil((extent - size) / (0.75 * size)) + 1)

    return [Window(u, v, size) for v in centres(height) for u in centres(width)]


def same_face(a: Face, b: Face, within: float = 0.6) -> bool:
    """Whether two faces are `within` so many face widths of each other."""
    return math.hypot(a.u - b.u, a.v - b.v) < within * max(a.width, b.width)


class FaceDetector:
    def __init__(self, settings: SensorSettings) -> None:
        self._network = Network(FACES, settings.models_folder, darkest=-1)

    def find(self, image: Array) -> list[Face]:
        """Every face of a BGR picture, large or small. This runs the network about seven times."""
        height, width = image.shape[:2]
        faces: list[Face] = []
        windows = [whole_picture(width, height), *close_ups(width, height)]
        found = [face for window in windows for face in self.find_in(image, window)]
        for face in sorted(found, key=lambda face: -face.score):
            if not any(same_face(face, other) for other in faces):
                faces.append(face)
        return faces

    def find_in(self, image: Array, window: Window) -> list[Face]:
        """The faces in one window that are wider than about a twentieth of it. Their ids are 0."""
        crop, to_picture = cut_out(image, np.array([window.u, window.v]), window.size, SIDE)
        boxes, logits = self._network.run(crop)
        anchors = np.flatnonzero(logits > math.log(_LEAST_SCORE / (1 - _LEAST_SCORE)))
        scores = 1 / (1 + np.exp(-logits[0, anchors, 0]))
        rows, columns = np.divmod(anchors, SIDE // _STRIDE)
        centres = (np.column_stack([columns, rows]) + 0.5) * _STRIDE + _OFFSET + boxes[0, anchors, :2]
        widths = boxes[0, anchors, 2]

        faces = []
        while scores.any():
            # Neighbouring anchors see the same face; their mean is steadier than the best of them.
            best = scores.argmax()
            weights = scores * (np.hypot(*(centres - centres[best]).T) < max(0.6 * widths[best], 1))
            centre, width = weights @ centres / weights.sum(), weights @ widths / weights.sum()
            if np.abs(centre - SIDE / 2).max() < SIDE / 2 - 0.3 * width:
                u, v = to_picture @ (centre[0], centre[1] - HEAD_ABOVE_BOX * width, 1)
                faces.append(
                    Face(0, float(u), float(v), float(width * to_picture[0, 0]), float(scores[best]))
                )
            scores = scores - weights
        return faces
