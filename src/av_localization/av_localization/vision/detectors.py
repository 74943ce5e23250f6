"""Finds heads with two of MediaPipe's detectors: by the face, and by the body from any side."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import Face, Window
from av_localization.core.geometry import Array
from av_localization.models import BODIES, FACES
from av_localization.vision.network import Network, cut_out

_OFFSET = 0.3
"""The boxes lie this many of the network's pixels up and to the left of the faces, at any scale."""
_LEAST_FACE_SCORE, _LEAST_BODY_SCORE = 0.45, 0.45
HEAD_ABOVE_BOX = 0.235
"""How far the head's centre is above the box's, in face widths."""
_CHIN_TO_HEAD, _UPPER_BODY = 0.22, 3.54
"""The head's centre as a share of the way from the chin to the upper body's circle, and that circle's radius
in face widths. Both are medians over people whom both detectors found."""


@dataclass(frozen=True)
class Detection:
    """A head, as `Face` describes it."""

    u: float
    v: float
    width: float
    score: float
    mouth_offset: tuple[float, float] | None = None
    """From the head's centre, in face widths; None for a head that was found by its body."""


def whole_picture(width: int, height: int) -> Window:
    return Window((width - 1) / 2, (height - 1) / 2, max(width, height))


def close_ups(width: int, height: int) -> list[Window]:
    """Overlapping windows of half the picture's width that cover it, for faces too small for the whole."""
    size = max(width, height) / 2

    def centres(extent: int) -> Array:
        return np.linspace(size / 2, extent - size / 2, math.ceil((extent - size) / (0.75 * size)) + 1)

    return [Window(u, v, size) for v in centres(height) for u in centres(width)]


def same_face(a: Face | Detection, b: Face | Detection, within: float = 0.6) -> bool:
    """Whether two faces are `within` so many face widths of each other."""
    return math.hypot(a.u - b.u, a.v - b.v) < within * max(a.width, b.width)


class _SingleShotDetector:
    """Each anchor gives a score, a box and some key points, all in the network's pixels."""

    def __init__(self, network: Network, layers: list[tuple[int, int]], least_score: float) -> None:
        """`layers` gives the stride of each grid of anchors, and the anchors in each of its cells."""
        self._network, self._least_logit = network, math.log(least_score / (1 - least_score))
        grids = [np.indices((network.side // stride,) * 2).reshape(2, -1)[::-1].T for stride, _ in layers]
        self._anchors = np.vstack(
            [
                np.repeat((grid + 0.5) * stride, n, axis=0)
                for grid, (stride, n) in zip(grids, layers, strict=True)
            ]
        )

    def run(self, image: Array, window: Window) -> Iterator[tuple[float, float, Array]]:
        """Each object's score, its box's width, and its box's centre and key points (N, 2) in the picture."""
        side = self._network.side
        crop, to_picture = cut_out(image, np.array([window.u, window.v]), window.size, side)
        boxes, logits = self._network.run(crop)
        found = np.flatnonzero(logits > self._least_logit)
        scores = 1 / (1 + np.exp(-logits[0, found, 0]))
        values = boxes[0, found].reshape(len(found), boxes.shape[-1] // 2, 2)
        widths, points = values[:, 1, 0], np.delete(values, 1, axis=1) + self._anchors[found, None] + _OFFSET
        while scores.any():
            # Neighbouring anchors see the same object; their mean is steadier than the best of them.
            best = scores.argmax()
            weights = scores * (np.hypot(*(points[:, 0] - points[best, 0]).T) < max(0.6 * widths[best], 1))
            mean, width = np.tensordot(weights, points, 1) / weights.sum(), weights @ widths / weights.sum()
            if np.abs(mean[0] - side / 2).max() < side / 2 - 0.3 * width:
                scale = to_picture[0, 0]
                yield float(scores[best]), float(width * scale), mean * scale + to_picture[:, 2]
            scores = scores - weights


class FaceDetector:
    def __init__(self, settings: SensorSettings) -> None:
        network = Network(FACES, settings.models_folder, darkest=-1)
        self._detector = _SingleShotDetector(network, [(4, 1)], _LEAST_FACE_SCORE)

    def find(self, image: Array) -> list[Detection]:
        """Every face of a BGR picture, large or small. This runs the network about seven times."""
        height, width = image.shape[:2]
        faces: list[Detection] = []
        windows = [whole_picture(width, height), *close_ups(width, height)]
        found = [face for window in windows for face in self.find_in(image, window)]
        for face in sorted(found, key=lambda face: -face.score):
            if not any(same_face(face, other) for other in faces):
                faces.append(face)
        return faces

    def find_in(self, image: Array, window: Window) -> list[Detection]:
        """The faces that are wider than about a twentieth of the window."""
        found = []
        for score, width, (centre, _, _, _, mouth, _, _) in self._detector.run(image, window):
            head = centre - (0, HEAD_ABOVE_BOX * width)
            across, down = ((mouth - head) / width).tolist()
            found.append(Detection(float(head[0]), float(head[1]), width, score, (across, down)))
        return found


class BodyDetector:
    def __init__(self, settings: SensorSettings) -> None:
        network = Network(BODIES, settings.models_folder, darkest=-1)
        self._detector = _SingleShotDetector(network, [(8, 2), (16, 2), (32, 6)], _LEAST_BODY_SCORE)

    def find_in(self, image: Array, window: Window) -> list[Detection]:
        """The heads of people whose shoulders are in the window."""
        found = []
        # The box has a fixed size and lies on the chin. `top` is on a circle about the upper body.
        for score, _, (chin, _, _, shoulders, top) in self._detector.run(image, window):
            u, v = (chin + _CHIN_TO_HEAD * (top - chin)).tolist()
            found.append(Detection(u, v, math.dist(shoulders, top) / _UPPER_BODY, score))
        return found
