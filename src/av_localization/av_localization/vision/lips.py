"""Reads how far a mouth is open, with MediaPipe's face landmarks."""

import math

import numpy as np

from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import Face
from av_localization.core.geometry import Array
from av_localization.models import LANDMARKS
from av_localization.vision.faces import HEAD_ABOVE_BOX
from av_localization.vision.network import SIDE, Network, cut_out

SMALLEST_FACE_PX = 24
_NEW_FOR_S, _PAIR_EVERY_S = 1.0, 0.5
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


class LipSchedule:
    """When to read a silent face, to learn how its lips move at rest: while it is new, then now and again."""

    def __init__(self, time: float) -> None:
        self._new_until = time + _NEW_FOR_S
        self._read_at = -math.inf
        self._wants_second = False

    def is_due(self, time: float) -> bool:
        return self._wants_second or time < self._new_until or time - self._read_at > _PAIR_EVERY_S

    def note(self, time: float) -> None:
        """It was read. A lone reading needs a second, to show a change."""
        self._wants_second, self._read_at = time - self._read_at > _PAIR_EVERY_S, time
