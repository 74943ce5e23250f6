"""What a mouth does: its opening by MediaPipe's face landmarks, and the change of its pixels."""

import math

import cv2
import numpy as np

from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import Face
from av_localization.core.geometry import Array
from av_localization.models import LANDMARKS
from av_localization.vision.detectors import HEAD_ABOVE_BOX
from av_localization.vision.network import Network, cut_out, grey_patch

SMALLEST_FACE_PX = 24
_MOST_TURN = math.radians(45)
_UPPER_LIP, _LOWER_LIP = [82, 13, 312, 37, 0, 267], [87, 14, 317, 84, 17, 314]
_RIGHT_CHEEK, _LEFT_CHEEK, _FOREHEAD, _UNDER_NOSE = 234, 454, 10, 2
_SIDE, _FACE = 52, 32
"""The widths, in cells, of a patch about the head and of the face in it."""
_DOWN, _ACROSS = (np.indices((_SIDE, _SIDE), np.float32) - (_SIDE - 1) / 2) / _FACE
_UPPER = np.flatnonzero((np.abs(_ACROSS) < 0.36) & (np.abs(_DOWN - 0.05) < 0.25))
"""From the brows to the tip of the nose."""
_MOUTH_REACH = 0.22, 0.15


class LipReader:
    def __init__(self, settings: SensorSettings) -> None:
        self._network = Network(LANDMARKS, settings.models_folder, darkest=0)

    def read(self, image: Array, face: Face) -> tuple[float, float]:
        """`Face.mouth` and `Face.turn`: NaN if the face is too small or hidden, the first also side-on."""
        if face.width < SMALLEST_FACE_PX:
            return math.nan, math.nan
        centre = np.array([face.u, face.v + HEAD_ABOVE_BOX * face.width])
        landmarks, presence = self._network.run(
            cut_out(image, centre, 1.5 * face.width, self._network.side)[0]
        )
        points = landmarks.reshape(-1, 3)
        across = points[_LEFT_CHEEK] - points[_RIGHT_CHEEK]
        if presence.item() < 0:
            return math.nan, math.nan
        turn = math.asin(abs(across[2]) / np.linalg.norm(across))
        if turn > _MOST_TURN:
            return math.nan, turn
        # Measured against the upper face, which neither speech nor a turn of the head stretches.
        down = points[_UNDER_NOSE] - points[_FOREHEAD]
        return float(
            0.75 * (points[_LOWER_LIP] - points[_UPPER_LIP]).mean(axis=0) @ down / (down @ down)
        ), turn


def face_patch(image: Array, face: Face) -> Array:
    grey = grey_patch(image, np.array([face.u, face.v]), face.width * _SIDE / _FACE, _SIDE)
    return cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0)


def pixel_change(before: Array, now: Array, mouth_offset: tuple[float, float]) -> tuple[float, float]:
    """`Face.mouth_change` and `upper_change` between two of `face_patch`.

    One step of Lucas and Kanade fits an affine motion and a change of light to the upper face. What that
    leaves unexplained about the mouth is the mouth's own motion.
    """
    near = (np.abs(_ACROSS - mouth_offset[0]) < _MOUTH_REACH[0]) & (
        np.abs(_DOWN - mouth_offset[1]) < _MOUTH_REACH[1]
    )
    cells = np.concatenate([_UPPER, np.flatnonzero(near)])
    mean = (before + now) / 2
    slopes = np.array([cv2.Sobel(mean, -1, *order, ksize=1).take(cells) for order in ((1, 0), (0, 1))])
    level, change = mean.take(cells), (now - before).take(cells)
    model = np.vstack([slopes, slopes * _ACROSS.take(cells), slopes * _DOWN.take(cells), level])
    upper = model[:, : len(_UPPER)]
    fit = np.linalg.solve(upper @ upper.T + np.eye(len(model)), upper @ change[: len(_UPPER)])
    squares = (change - fit @ model) ** 2 / (level.var() + 1)
    if len(cells) == len(_UPPER):
        return math.nan, math.nan
    return math.sqrt(squares[len(_UPPER) :].mean()), math.sqrt(squares[: len(_UPPER)].mean())
