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
_PARTS = np.array([(0.22, -0.15, 0.15), (0.17, -0.19, -0.03), (0.17, 0, 0.28)])
"""The mouth, the upper lip, and the lower with the chin: the reach to either side, the top and the bottom."""
_LEAST_SLOPES = 200
"""Added to a part's squared slopes, so that a blank one does not seem to move."""
_RIDGE = np.eye(7, dtype=np.float32)


def face_patch(image: Array, face: Face) -> Array:
    grey = grey_patch(image, np.array([face.u, face.v]), face.width * _SIDE / _FACE, _SIDE)
    return cv2.GaussianBlur(grey.astype(np.float32), (3, 3), 0)


def pixel_change(before: Array, now: Array, mouth_offset: tuple[float, float]) -> tuple[float, float, float]:
    """`Face.mouth_change`, `upper_change` and `parting` between two of `face_patch`.

    One step of Lucas and Kanade fits an affine motion and a change of light to the upper face. What that
    leaves unexplained about the mouth is the mouth's own motion, to which each lip's shift is then fitted.
    """
    cells, places, parts = _cells(round(mouth_offset[0] * _FACE), round(mouth_offset[1] * _FACE))
    if not parts[0].any():
        return math.nan, math.nan, math.nan
    mean = cv2.addWeighted(before, 0.5, now, 0.5, 0)
    slopes = np.array([cv2.Sobel(mean, -1, *order, ksize=1).take(cells) for order in ((1, 0), (0, 1))])
    level, change = mean.take(cells), (now - before).take(cells)
    model = np.concatenate([(slopes * places[:, None]).reshape(6, -1), level[None]])
    upper = model[:, : len(_UPPER)]
    fit = cv2.solve(upper @ upper.T + _RIDGE, upper @ change[: len(_UPPER), None], flags=cv2.DECOMP_LU)[1]
    left, contrast = change - fit[:, 0] @ model, cv2.meanStdDev(level)[1].item() ** 2 + 1
    above, about, down = left[: len(_UPPER)], left[len(_UPPER) :], slopes[1, len(_UPPER) :]
    # The slopes span two cells.
    upper_lip, lower_lip = -2 * parts[1:] @ (about * down) / (parts[1:] @ down**2 + _LEAST_SLOPES)
    return (
        math.sqrt(parts[0] @ about**2 / parts[0].sum() / contrast),
        math.sqrt(above @ above / len(above) / contrast),
        float(lower_lip - upper_lip) / _FACE,
    )


@lru_cache(256)
def _cells(across: int, down: int) -> tuple[Array, Array, Array]:
    """The upper face's cells and then those about a mouth there, and (3, cells) 1, x and y of each.

    Last, (3, cells about the mouth) masks of its `_PARTS`.
    """
    reach, top, bottom = _PARTS.T[..., None]
    aside, below = np.abs(_ACROSS.ravel() - across / _FACE), _DOWN.ravel() - down / _FACE
    parts = (aside < reach) & (top < below) & (below < bottom)
    near = np.flatnonzero(parts.any(axis=0))
    cells = np.concatenate([_UPPER, near])
    places = np.array([np.ones(len(cells), np.float32), _ACROSS.take(cells), _DOWN.take(cells)])
    return cells, places, parts[:, near].astype(np.float32)
