"""The colours of a person's hair, face and clothes, which tell people apart within one visit."""

import cv2
import numpy as np

from av_localization.core.evidence import COLOUR_PATCHES, Face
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
_DARK = 10
"""Added to brightness, of 255, because the log of black is only noise."""


def colours(image: Array, face: Face) -> Array:
    """(patches, BGR) as in `FaceEvidence.colours`."""
    # At the picture's side the head is ill placed, and half of the body is missing.
    if not 0.9 * face.width < face.u < image.shape[1] - 0.9 * face.width:
        return np.full((COLOUR_PATCHES, 3), np.nan)
    centre = np.array([face.u, face.v + _BELOW * face.width])
    crop = cut_out(image, centre, face.width * _SIDE / _CELLS, _SIDE)[0]
    values = np.log(cv2.medianBlur(crop, 5)[_ROWS, _COLUMNS] + np.float32(_DARK)).mean(axis=1)
    rows, margin = face.v + _PATCHES[:, 1] * face.width, 0.2 * face.width
    values[(rows < margin) | (rows > image.shape[0] - margin)] = np.nan
    return values
