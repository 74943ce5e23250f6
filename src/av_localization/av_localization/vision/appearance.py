"""The colours and textures of a person's hair, face and clothes, which tell people apart within one visit."""

import cv2
import numpy as np

from av_localization.core.evidence import COLOUR_PATCHES, TEXTURE_BANDS, Face
from av_localization.core.geometry import Array
from av_localization.vision.network import cut_out

_CELLS = 10
"""In one face width."""
_SIDE, _BELOW = 36, 0.9
"""The cut-out's side in cells, and how many face widths its centre is below the head's."""
_PATCHES = np.array(
    [
        (0.1, -0.45),
        (0.1, -0.15),
        (0.15, 0.25),
        (0.05, 0.65),
        (0.05, 1.1),
        (0.1, 1.8),
        (0.6, 1.6),
        (0.55, 2.15),
    ]
)
"""Hair, forehead, cheeks, chin, neck, chest, shoulders and sides: face widths to either side of the head's
centre, and below it."""
_PLACES = _PATCHES[:, None] * np.array([(1, 1), (-1, 1)])
_COLUMNS, _ROWS = np.rint((_PLACES - (0, _BELOW)) * _CELLS + (_SIDE - 1) / 2).astype(int).transpose(2, 0, 1)
_BANDS = [(6, 9, 3), (9, 12, 3), (12, 15, 3), (15, 19, 3), (19, 25, 4), (25, 31, 6)]
"""Brow, eyes, mouth, chin, collar and chest: the first and last row, and the cells to either side."""
_BAND_MEANS = np.zeros((TEXTURE_BANDS, _SIDE - 1, _SIDE - 1), np.float32)
for _mean, (_top, _bottom, _reach) in zip(_BAND_MEANS, _BANDS, strict=True):
    _mean[_top:_bottom, _SIDE // 2 - _reach : _SIDE // 2 + _reach] = 1 / (2 * _reach * (_bottom - _top))
_BAND_ROWS = (np.array(_BANDS)[:, :2].mean(axis=1) - _SIDE / 2) / _CELLS + _BELOW
_SMOOTH = 0.02
_DARK = 10
"""Added to brightness, of 255, because the log of black is only noise."""


def looks(image: Array, face: Face) -> tuple[Array, Array]:
    """One face's `FaceEvidence.colours` and `textures`. Glasses, a beard and a pattern show in the second."""
    # At the picture's side the head is ill placed, and half of the body is missing.
    if not 0.9 * face.width < face.u < image.shape[1] - 0.9 * face.width:
        return np.full((COLOUR_PATCHES, 3), np.nan), np.full((TEXTURE_BANDS, 2), np.nan)
    centre = np.array([face.u, face.v + _BELOW * face.width])
    crop = cv2.medianBlur(cut_out(image, centre, face.width * _SIDE / _CELLS, _SIDE)[0], 3)
    colours = np.log(cv2.blur(crop, (3, 3))[_ROWS, _COLUMNS] + np.float32(_DARK)).mean(axis=1)
    grey = np.log(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY) + np.float32(_DARK))
    slopes = np.abs([grey[:-1, 1:], grey[1:, :-1]] - grey[:-1, :-1]).reshape(2, -1)
    textures = np.log(_BAND_MEANS.reshape(TEXTURE_BANDS, -1) @ slopes.T + _SMOOTH)
    for values, below, margin in ((colours, _PATCHES[:, 1], 0.2), (textures, _BAND_ROWS, 0.4)):
        rows = face.v / face.width + below
        values[(rows < margin) | (rows > image.shape[0] / face.width - margin)] = np.nan
    return colours, textures
