"""Soft-edged shapes on a see-through sheet, placed in the sheet's own units."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from av_localization.core.geometry import Array

_SUBPIXEL_BITS = 4


def oval(x: float, y: float, half_width: float, half_height: float) -> Array:
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    return np.column_stack([x + half_width * np.cos(turn), y + half_height * np.sin(turn)])


def box(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def rounded(corners: ArrayLike) -> Array:
    """An outline with its corners cut until it is smooth."""
    points = np.asarray(corners, float)
    for _ in range(3):
        steps = np.roll(points, -1, axis=0) - points
        points = np.stack([points + steps / 4, points + 3 * steps / 4], axis=1).reshape(-1, 2)
    return points


def mirrored(half: ArrayLike) -> Array:
    """The whole outline, of which this is the right half from top to bottom."""
    return np.vstack([half, np.asarray(half)[::-1] * (-1, 1)])


@dataclass(frozen=True, eq=False)
class Sheet:
    """x runs right and y down."""

    pixels: Array
    """(height, width, 4) float32 blue, green, red and opacity within 0..255, colours times the opacity."""
    scale: float
    """Pixels for each unit."""
    origin: Array
    """The pixel of x = y = 0."""

    @staticmethod
    def blank(left: float, top: float, right: float, bottom: float, scale: float) -> "Sheet":
        shape = round((bottom - top) * scale), round((right - left) * scale), 4
        return Sheet(np.zeros(shape, np.float32), scale, -scale * np.array([left, top]) - 0.5)

    def copy(self) -> "Sheet":
        return Sheet(self.pixels.copy(), self.scale, self.origin)

    def covers(self, point: Array) -> bool:
        column, row = np.rint(point * self.scale + self.origin).astype(int)
        height, width = self.pixels.shape[:2]
        return bool(0 <= row < height and 0 <= column < width and self.pixels[row, column, 3] > 127)

    def paint(self, outline: Array, rgb: ArrayLike, blur: float = 0.0, tint: float | None = None) -> None:
        """Fill an outline (N, 2). With `tint`, what is painted already takes that share of the colour."""
        points = outline * self.scale + self.origin
        margin = 3 * blur * self.scale + 2
        low = np.maximum(points.min(axis=0) - margin, 0).astype(int)
        high = np.maximum(points.max(axis=0) + margin, 0).astype(int)
        patch = self.pixels[low[1] : high[1], low[0] : high[0]]
        if not patch.size:
            return
        mask = np.zeros(patch.shape[:2], np.uint8)
        fine = np.rint((points - low) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(mask, [fine], (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
        cover = cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), max(blur * self.scale, 0.3))[
            ..., None
        ]
        colour = np.append(np.asarray(rgb)[::-1], 255).astype(np.float32)
        patch += (
            cover * (colour - patch)
            if tint is None
            else tint * cover * (colour * patch[..., 3:] / 255 - patch)
        )
