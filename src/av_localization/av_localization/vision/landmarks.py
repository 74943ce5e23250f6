"""How far a face is turned, by MediaPipe's face landmarks."""

import math

import numpy as np

from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import Face
from av_localization.core.geometry import Array
from av_localization.models import LANDMARKS
from av_localization.vision.detectors import HEAD_ABOVE_BOX
from av_localization.vision.network import Network, cut_out

_SMALLEST_FACE_PX = 24
_RIGHT_CHEEK, _LEFT_CHEEK = 234, 454


class TurnReader:
    def __init__(self, settings: SensorSettings) -> None:
        self._network = Network(LANDMARKS, settings.models_folder, darkest=0)

    def read(self, image: Array, face: Face) -> float:
        """`Face.turn`: NaN if the face is too small or hidden."""
        if face.width < _SMALLEST_FACE_PX:
            return math.nan
        centre = np.array([face.u, face.v + HEAD_ABOVE_BOX * face.width])
        landmarks, presence = self._network.run(
            cut_out(image, centre, 1.5 * face.width, self._network.side)[0]
        )
        points = landmarks.reshape(-1, 3)
        across = points[_LEFT_CHEEK] - points[_RIGHT_CHEEK]
        return math.nan if presence.item() < 0 else math.asin(abs(across[2]) / np.linalg.norm(across))
