"""Notices the cuts of a programme on a screen: the room behind a real head does not change all at once."""

from statistics import median

import cv2
import numpy as np

from av_localization.core.evidence import Face
from av_localization.core.geometry import Array

_COLUMNS = 160
_CHANGE = 18
"""Of 255, in any colour: more than noise and compression do."""
_BESIDE, _HEIGHT = (0.8, 2.0), (-0.8, 0.7)
"""The background on each side of a head, in face widths from its centre."""
_LEAST_STRENGTH = 0.1
_LONGEST_GAP_S = 0.35


class CutDetector:
    def __init__(self) -> None:
        self._time, self._small = -np.inf, np.zeros((0, 0, 3), np.uint8)
        self._changed: Array | None = None

    def strengths(self, image: Array, time: float, faces: list[Face]) -> list[float]:
        """`Cut.strength`, or 0, for each of the last picture's faces."""
        scale = _COLUMNS / image.shape[1]
        small = cv2.resize(image, (_COLUMNS, max(round(image.shape[0] * scale), 1)))
        before, earlier, self._changed = self._small, self._changed, None
        if small.shape == before.shape and time - self._time < _LONGEST_GAP_S:
            self._changed = cv2.inRange(cv2.absdiff(small, before), (0,) * 3, (_CHANGE,) * 3) == 0
        self._time, self._small = time, small
        cuts = [0.0] * len(faces)
        if self._changed is None or earlier is None:
            return cuts
        elsewhere = None
        for index, face in enumerate(faces):
            sides = _sides(face, scale)
            share = min(_share(self._changed[side]) for side in sides)
            if share > _LEAST_STRENGTH:
                # A turn or a change of light changes the whole picture, and a passer-by goes on moving.
                elsewhere = _elsewhere(self._changed) if elsewhere is None else elsewhere
                usual = max(elsewhere, *(_share(earlier[side]) for side in sides))
                cuts[index] = share - usual if share - usual > _LEAST_STRENGTH else 0.0
        return cuts


def _sides(face: Face, scale: float) -> list[tuple[slice, slice]]:
    def span(centre: float, ends: tuple[float, float]) -> slice:
        return slice(*(max(round((centre + end * face.width) * scale), 0) for end in ends))

    rows = span(face.v, _HEIGHT)
    return [(rows, span(face.u, ends)) for ends in (_BESIDE, (-_BESIDE[1], -_BESIDE[0]))]


def _share(changed: Array) -> float:
    return float(np.count_nonzero(changed) / max(changed.size, 1))


def _elsewhere(changed: Array) -> float:
    """Twice the median share over a grid of tiles, which a screen in part of the picture leaves at 0."""
    tiles = cv2.resize(changed.astype(np.float32), (6, 4), interpolation=cv2.INTER_AREA)
    return 2 * median(tiles.ravel().tolist())
