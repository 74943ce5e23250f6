"""Pixels to directions and back. The camera frame is REP-103's body frame: x along the view, y left, z up."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from av_localization.core.geometry import Array, angle_between, normalised

_QUARTER_TURNS = [np.linalg.matrix_power([[0, -1], [1, 0]], turns) for turns in range(4)]


@dataclass(frozen=True)
class Lens:
    """A pinhole with OpenCV's distortion. Pixel (0, 0) is the centre of the top left pixel."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    turns: int = 0
    """Quarter turns, anticlockwise, from the camera's own picture to the one that these pixels are in."""

    @staticmethod
    def from_fov(width: int, height: int, fov_deg: float, distortion: tuple[float, ...] = ()) -> Lens:
        focal = width / 2 / math.tan(math.radians(fov_deg) / 2)
        return Lens(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2, distortion)

    def turned(self, turns: int) -> Lens:
        """The lens of `np.rot90(picture, turns)`. Its directions are still in the camera's frame."""
        if not turns % 4:
            return self
        pinhole = self.height, self.width, self.fy, self.fx, self.cy, self.width - 1 - self.cx
        return Lens(*pinhole, self.distortion, (self.turns + 1) % 4).turned(turns - 1)

    def unturned(self, u: float, v: float) -> tuple[float, float]:
        """A pixel in the camera's own picture."""
        width, height = self.width, self.height
        for _ in range(self.turns):
            u, v, width, height = height - 1 - v, u, height, width
        return u, v

    @property
    def fov_deg(self) -> float:
        """From the picture's left edge to its right."""
        left, right = self.rays(np.array([[-0.5, self.cy], [self.width - 0.5, self.cy]]))
        return math.degrees(angle_between(left, right))

    def rays(self, pixels: Array) -> Array:
        """Unit directions (N, 3) through pixels (N, 2)."""
        plane = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        plane = plane @ _QUARTER_TURNS[self.turns].T if self.turns else plane
        if any(self.distortion) and len(plane):
            import cv2  # The tracker of a plain lens is spared OpenCV's memory.

            plane = cv2.undistortPoints(plane[:, None], np.eye(3), np.array(self.distortion))[:, 0]
        return normalised(np.column_stack([np.ones(len(plane)), -plane]))

    def pixels(self, points: Array) -> Array:
        """Pixels (N, 2) of points or directions (N, 3); NaN for what is behind the camera."""
        plane = -points[:, 1:] / np.where(points[:, :1] > 1e-9, points[:, :1], np.nan)
        if any(self.distortion) and len(plane):
            import cv2

            zero, ahead = np.zeros(3), np.column_stack([plane, np.ones(len(plane))])
            bent = cv2.projectPoints(ahead, zero, zero, np.eye(3), np.array(self.distortion))[0][:, 0]
            # Far outside the view the polynomial folds back into the picture.
            corner = self.rays(np.zeros((1, 2)))[0, 0]
            plane = np.where(normalised(points)[:, :1] > 0.9 * corner, bent, np.nan)
        plane = plane @ _QUARTER_TURNS[self.turns] if self.turns else plane
        return plane * (self.fx, self.fy) + (self.cx, self.cy)

    def contains(self, pixels: Array, margin: Array | float = 0.0) -> Array:
        """Which pixels (N, 2) are at least `margin` inside the picture."""
        u, v = pixels.T
        return np.minimum(np.minimum(u, self.width - 1 - u), np.minimum(v, self.height - 1 - v)) >= margin
