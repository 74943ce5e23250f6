"""Pixels to directions and back. The camera frame is REP-103's body frame: x along the view, y left, z up."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from av_localization.core.geometry import Array, normalised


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

    @staticmethod
    def from_fov(width: int, height: int, fov_deg: float, distortion: tuple[float, ...] = ()) -> Lens:
        focal = width / 2 / math.tan(math.radians(fov_deg) / 2)
        return Lens(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2, distortion)

    def rays(self, pixels: Array) -> Array:
        """Unit directions (N, 3) through pixels (N, 2)."""
        plane = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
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
        return plane * (self.fx, self.fy) + (self.cx, self.cy)

    def contains(self, pixels: Array, margin: Array | float = 0.0) -> Array:
        """Which pixels (N, 2) are at least `margin` inside the picture."""
        u, v = pixels.T
        return np.minimum(np.minimum(u, self.width - 1 - u), np.minimum(v, self.height - 1 - v)) >= margin
