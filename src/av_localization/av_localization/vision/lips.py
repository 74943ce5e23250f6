"""Reads how far a mouth is open, with MediaPipe's face landmarks."""

import math

import numpy as np

from av_localization.evidence import Face
from av_localization.geometry import Array
from av_localization.models import LANDMARKS
from av_localization.settings import SensorSettings
from av_localization.vision.faces import HEAD_ABOVE_BOX
from av_localization.vision.network import SIDE, Network, cut_out

SMALLEST_FACE_PX = 24
_MOST_TURN = math.radians(45)
_UPPER_LIP, _LOWER_LIP = [82, 13, 312, 37, 0, 267], [87, 14, 317, 84, 17, 314]
_RIGHT_CHEEK, _LEFT_CHEEK, _FOREHEAD, _UNDER_NOSE = 234, 454, 10, 2


class LipReader:
    def __init__(self, settings: SensorSettings) -> None:
        self._network = Network(LANDMARKS, settings.models_folder, darkest=0)

    def read(self, image: Array, face: Face) -> float:
        """The mouth's opening in face widths; NaN for a face that is too small, turned too far or hidden."""
        if face.width < SMALLEST_FACE_PX:
            return math.nan
        centre = np.array([face.u, face.v + HEAD_ABOVE_BOX * face.width])
        landmarks, presence = self._network.run(cut_out(image, centre, 1.5 * face.width, SIDE)[0])
        points = landmarks.reshape(-1, 3)
        across = points[_LEFT_CHEEK] - points[_RIGHT_CHEEK]
        if presence.item() < 0 or abs(across[2]) > math.sin(_MOST_TURN) * np.linalg.norm(across):
            return math.nan
        # Measured against the upper face, which neither speech nor a turn of the head stretches.
        down = points[_UNDER_NOSE] - points[_FOREHEAD]
        return float(0.75 * (points[_LOWER_LIP] - points[_UPPER_LIP]).mean(axis=0) @ down / (down @ down))
