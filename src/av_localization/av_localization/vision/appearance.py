"""The colours of a person's hair, face and clothes, which tell people apart within one visit."""

import cv2
import numpy as np

from av_localization.core.evidence import Face
from av_localization.core.geometry import Array
from av_localization.vision.network import cut_out

_CELLS = 10
"""In one face width."""
_SIDE, _BELOW = 32, 0.7
"""The cut-out's side in cells, and how many face widths its centre is below the head's."""
_PATCHES = np.array(
    [[(0, -0.55)] * 2, [(-0.1, 0.2), (0.1, 0.2)], [(0, 1.65), (0, 1.95)], [(-0.6, 1.6), (0.6, 1.6)]]
)
"""Two places, in face widths right of and below the head's centre, for hair, face, chest and shoulders."""
_COLUMNS, _ROWS = np.rint((_PATCHES - (0, _BELOW)) * _CELLS + (_SIDE - 1) / 2).astype(int).transpose(2, 0, 1)
_DARK = 10
"""Added to brightness, of 255, because the log of black is only noise."""


def colours(image: Array, face: Face) -> Array:
    """(patches, BGR) as in `FaceEvidence.colours`."""
    head = np.array([face.u, face.v])
    crop = cut_out(
        image, np.array([face.u, face.v + _BELOW * face.width]), face.width * _SIDE / _CELLS, _SIDE
    )[0]
    values = np.log(cv2.medianBlur(crop, 5)[_ROWS, _COLUMNS] + np.float32(_DARK)).mean(axis=1)
    places, margin = head + _PATCHES * face.width, 0.2 * face.width
    inside = (places > margin) & (places < np.array(image.shape[1::-1]) - margin)
    values[~inside.all(axis=(1, 2))] = np.nan
    return values
