"""What a mouth does, by the change of its pixels."""

import math
from functools import lru_cache

import cv2
import numpy as np

from av_localization.core.evidence import Face
from av_localization.core.geometry import Array
from av_localization.vision.network import grey_patch

_SIDE, _FACE = 52, 32
"""The widths, in cells, of a patch about the head and of the face in it."""
_DOWN, _ACROSS = (np.indices((_SIDE, _SIDE), np.float32) - (_SIDE - 1) / 2) / _FACE
_UPPER = np.flatnonzero((np.abs(_ACROSS) < 0.36) & (np.abs(_DOWN - 0.05) < 0.25))
"""From the brows to the tip of the nose."""
_MOUTH_REACH = 0.22, 0.15
_RIDGE = np.eye(7, dtype=np.float32)


def face_patch(image: Array, face: Face) -> Array:
    grey = grey_patch(image, np.array([face.u, face.v]), face.width * _SIDE / _FACE, _SIDE)
    return cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0)


def pixel_change(before: Array, now: Array, mouth_offset: tuple[float, float]) -> tuple[float, float]:
    """`Face.mouth_change` and `upper_change` between two of `face_patch`.

    One step of Lucas and Kanade fits an affine motion and a change of light to the upper face. What that
    leaves unexplained about the mouth is the mouth's own motion.
    """
    cells, places = _cells(round(mouth_offset[0] * _FACE), round(mouth_offset[1] * _FACE))
    if len(cells) == len(_UPPER):
        return math.nan, math.nan
    mean = cv2.addWeighted(before, 0.5, now, 0.5, 0)
    slopes = np.array([cv2.Sobel(mean, -1, *order, ksize=1).take(cells) for order in ((1, 0), (0, 1))])
    level, change = mean.take(cells), (now - before).take(cells)
    model = np.concatenate([(slopes * places[:, None]).reshape(6, -1), level[None]])
    upper = model[:, : len(_UPPER)]
    fit = cv2.solve(upper @ upper.T + _RIDGE, upper @ change[: len(_UPPER), None], flags=cv2.DECOMP_LU)[1]
    left, contrast = change - fit[:, 0] @ model, cv2.meanStdDev(level)[1].item() ** 2 + 1
    above, about = left[: len(_UPPER)], left[len(_UPPER) :]
    return math.sqrt(about @ about / len(about) / contrast), math.sqrt(above @ above / len(above) / contrast)


@lru_cache(256)
def _cells(across: int, down: int) -> tuple[Array, Array]:
    """The upper face's cells and then those about a mouth there, and (3, cells) 1, x and y of each."""
    near = np.abs(_ACROSS - across / _FACE) < _MOUTH_REACH[0]
    near &= np.abs(_DOWN - down / _FACE) < _MOUTH_REACH[1]
    cells = np.concatenate([_UPPER, np.flatnonzero(near)])
    return cells, np.array([np.ones(len(cells), np.float32), _ACROSS.take(cells), _DOWN.take(cells)])
