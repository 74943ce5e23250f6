"""Which way up the pictures are: by the camera's pose, and by the faces in them."""

import math
from collections import Counter

import numpy as np

from av_localization.config.settings import SensorSettings
from av_localization.core.geometry import Array, Pose
from av_localization.core.time import is_due
from av_localization.vision.detectors import FaceDetector, whole_picture

_HYSTERESIS = math.radians(10)
_CLEAR_SCORE, _MARGIN = 0.72, 0.08
"""The detector finds faces that are on their side too, but scores them lower."""
_VOTES_TO_CONFIRM, _VOTES_TO_CONTRADICT = 2, 3
_SHORTEST_WAIT_S, _LONGEST_WAIT_S = 0.3, 8.0


def turns_for(camera: Pose, current: int = 0) -> int:
    """The quarter turns, anticlockwise, that stand a picture upright. In doubt, `current` stays."""
    _, left, up = camera.rotation[2]
    angle = -math.atan2(left, up)
    looks_level = math.hypot(left, up) > 0.5
    if not looks_level or math.cos(angle - current * math.pi / 2) > math.cos(math.pi / 4 + _HYSTERESIS):
        return current
    return round(angle / (math.pi / 2)) % 4


class FaceOrientation:
    """Looks for a face in all four orientations, less and less often, until one of them has won."""

    def __init__(self, settings: SensorSettings) -> None:
        self._detector = FaceDetector(settings)
        self._votes: Counter[int] = Counter()
        self._looked_at, self._wait_s = -math.inf, _SHORTEST_WAIT_S
        self.turns: int | None = None
        """The quarter turns that stand the faces upright, once that is clear."""

    def doubts(self, expected: int) -> bool:
        return any(votes > self._votes[expected] for votes in self._votes.values())

    def look(self, image: Array, time: float, expected: int) -> None:
        """A result other than `expected` stays open to question: the face may be that of someone in bed."""
        if self.turns == expected or not is_due(time, self._looked_at, self._wait_s):
            return
        scores = [self._best_score(np.ascontiguousarray(np.rot90(image, turns))) for turns in range(4)]
        second, best = np.argsort(scores)[-2:].tolist()
        clear = scores[best] >= max(_CLEAR_SCORE, scores[second] + _MARGIN)
        if clear:
            self._votes[best] += 1
            if self._votes[best] >= (_VOTES_TO_CONFIRM if best == expected else _VOTES_TO_CONTRADICT):
                self.turns = best
        undecided = clear and self.turns is None
        self._looked_at = time
        self._wait_s = _SHORTEST_WAIT_S if undecided else min(1.5 * self._wait_s, _LONGEST_WAIT_S)

    def _best_score(self, image: Array) -> float:
        faces = self._detector.find_in(image, whole_picture(*image.shape[1::-1]))
        return max((face.score for face in faces), default=0.0)
