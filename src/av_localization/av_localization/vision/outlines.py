"""Finds a head as the top of a person's outline, with MediaPipe's segmenter."""

import numpy as np

from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import Window
from av_localization.core.geometry import Array
from av_localization.models import OUTLINES
from av_localization.vision.detectors import Detection
from av_localization.vision.network import Network, cut_out

_FACE, _CROWN_TO_CENTRE, _CROWN_TO_CHEST, _LEAST_CHEST = 0.88, 0.65, 2.3, 1.4
"""In widths of the head's outline."""
_FAINT, _LEAST_SHARE = 0.15, 0.01
_SCORE = 0.7
"""An outline has no confidence of its own. This is the body detector's on an ordinary back."""


class OutlineDetector:
    def __init__(self, settings: SensorSettings) -> None:
        self._network = Network(OUTLINES, settings.models_folder, darkest=0)

    def find_in(self, image: Array, window: Window) -> list[Detection] | None:
        """The highest head near the window's middle column, if it has shoulders.

        None if something there may be a person, but shows no such head.
        """
        crop, to_picture = cut_out(image, np.array([window.u, window.v]), window.size, self._network.side)
        person = self._network.run(crop)[0][0, ..., 0]
        head = head_of(person > 0.5)
        if head is None:
            return None if np.mean(_middle(person) > _FAINT) > _LEAST_SHARE else []
        u, v = (to_picture @ (*head[:2], 1)).tolist()
        return [Detection(u, v, float(_FACE * head[2] * to_picture[0, 0]), _SCORE)]

    def confirms(self, image: Array, head: Detection) -> bool:
        """Whether both the head and the chest below it are within a person's outline."""
        side = self._network.side
        crop = cut_out(image, np.array([head.u, head.v + head.width]), 6 * head.width, side)[0]
        middle = self._network.run(crop)[0][0, :, round(0.45 * side) : round(0.55 * side), 0]
        return all(
            middle[round(a * side) : round(b * side)].mean() > 0.8 for a, b in ((0.3, 0.4), (0.58, 0.7))
        )


def head_of(mask: Array) -> tuple[float, float, float] | None:
    """The column and row of a head's centre, and its outline's width, in a square mask."""
    side = len(mask)
    middle = _middle(mask)
    crown = int((middle.sum(axis=1) > 0.03 * side).argmax())
    if crown == 0:
        return None
    column, width = round(0.35 * side + np.flatnonzero(middle[crown]).mean()), 0.12 * side
    for _ in range(3):
        left, right = _run(mask[min(round(crown + _CROWN_TO_CENTRE * width), side - 1)], column)
        column, width = (left + right) // 2, right - left
    chest = round(crown + _CROWN_TO_CHEST * width)
    if (
        not 0.05 * side < width < 0.35 * side
        or chest >= side
        or not mask[crown + width // 2 : chest, column].all()
    ):
        return None
    left, right = _run(mask[chest], column)
    return (column, crown + _CROWN_TO_CENTRE * width, width) if right - left > _LEAST_CHEST * width else None


def _middle(mask: Array) -> Array:
    return mask[:, round(0.35 * len(mask)) : round(0.65 * len(mask))]


def _run(row: Array, column: int) -> tuple[int, int]:
    """The ends of the stretch of the row that holds the column. They are equal if it is empty there."""
    gaps = np.flatnonzero(~np.pad(row, 1)) - 1
    return (
        (int(gaps[gaps < column].max()) + 1, int(gaps[gaps > column].min()))
        if row[column]
        else (column, column)
    )
