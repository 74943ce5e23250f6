"""The room as a camera sees it."""

import cv2
import numpy as np

from av_localization.core.geometry import Array, Pose
from av_localization.core.lens import Lens
from av_tracker.simulation.paint import Sheet, box, oval
from av_tracker.simulation.scene import Room

_SCALE = 70
"""Pixels for each metre of wall."""
_WALLS = ((222, 226, 222), (196, 212, 218), (228, 224, 212), (204, 216, 202))
_PAINTS = ((62, 112, 150), (226, 180, 80), (88, 140, 120), (180, 84, 84), (70, 76, 100), (236, 234, 226))
_CEILING = (238, 238, 236)


def _window(sheet: Sheet, x: float, rng: np.random.Generator) -> None:
    sheet.paint(box(x - 0.6, -2.25, x + 0.6, -0.9), (248, 248, 246))
    for left in (x - 0.54, x + 0.03):
        sheet.paint(box(left, -2.19, left + 0.51, -0.96), (168, 206, 236))
        sheet.paint(box(left, -rng.uniform(1.2, 1.35), left + 0.51, -0.96), (136, 180, 132))


def _shelves(sheet: Sheet, x: float, rng: np.random.Generator) -> None:
    sheet.paint(box(x - 0.5, -1.95, x + 0.5, 0), (240, 240, 236))
    for level in np.arange(-1.55, 0, 0.37):
        sheet.paint(box(x - 0.46, level - 0.34, x + 0.46, level), (150, 152, 152))
        for left in x - 0.45 + 0.07 * np.arange(rng.integers(5, 13)):
            sheet.paint(box(left, level - rng.uniform(0.2, 0.3), left + 0.05, level), rng.choice(_PAINTS))


def _painting(sheet: Sheet, x: float, rng: np.random.Generator) -> None:
    sheet.paint(box(x - 0.45, -2.0, x + 0.45, -1.35), (70, 70, 76))
    sheet.paint(box(x - 0.42, -1.97, x + 0.42, -1.38), _PAINTS[-1])
    for left in x - 0.34 + 0.14 * np.arange(5):
        sheet.paint(box(left, -rng.uniform(1.55, 1.92), left + 0.11, -1.44), rng.choice(_PAINTS[:-1]))


def _plant(sheet: Sheet, x: float, rng: np.random.Generator) -> None:
    sheet.paint(box(x - 0.012, -1.3, x + 0.012, 0), (84, 76, 56))
    sheet.paint(box(x - 0.16, -0.35, x + 0.16, 0), (92, 100, 112))
    for across, up, green in rng.uniform((-0.25, 0.6, 0.7), (0.25, 1.6, 1.2), (40, 3)):
        sheet.paint(oval(x + across, -up, 0.09, 0.045), green * np.array([70, 128, 84]))


def _wall(length: float, height: float, colour: tuple[int, int, int], rng: np.random.Generator) -> Array:
    sheet = Sheet.blank(0, -height, length, 0, _SCALE)
    sheet.paint(box(-1, -height - 1, length + 1, 1), colour)
    sheet.paint(box(0, -0.1, length, 1), (246, 246, 244))
    furniture = (_window, _shelves, _painting, _plant)
    for x, kind in zip(np.arange(0.9, length - 0.6, 1.35), np.resize(rng.permutation(4), 30), strict=False):
        furniture[kind](sheet, x, rng)
    return sheet.pixels[..., :3].astype(np.uint8)


def _unfolded(room: Room, rng: np.random.Generator) -> Array:
    """The floor with its walls folded outwards; columns run along x and rows along y."""
    length, width, height = (round(side * _SCALE) for side in room.size)
    plan = np.full((width + 2 * height, length + 2 * height, 3), _CEILING[::-1], np.uint8)
    boards = rng.uniform(0.9, 1.05, width // 12 + 1).repeat(12)[:width]
    plan[height:-height, height:-height] = boards[:, None, None] * (140, 146, 150)
    for side, colour in enumerate(_WALLS):
        wall = _wall(room.size[side % 2], room.size[2], colour, rng)
        np.rot90(plan, side)[:height, height:-height] = wall
    return plan


class Backdrop:
    def __init__(self, room: Room, lens: Lens, rng: np.random.Generator) -> None:
        self._room, self._plan = room, _unfolded(room, rng)
        pixels = np.indices((lens.height, lens.width))[::-1].reshape(2, -1).T
        self._rays = lens.rays(pixels.astype(float)).T.astype(np.float32).reshape(3, lens.height, lens.width)
        self._place, self._view = np.zeros(0, np.float32), np.zeros(0, np.uint8)

    def view(self, camera: Pose) -> Array:
        """A fresh BGR picture of the empty room."""
        place = np.vstack([camera.rotation, camera.translation + self._room.origin]).astype(np.float32)
        if not np.array_equal(place, self._place):
            self._place, self._view = place, self._trace(place[:3], place[3].reshape(3, 1, 1))
        return self._view.copy()

    def _trace(self, rotation: Array, eye: Array) -> Array:
        size = np.array(self._room.size, np.float32).reshape(3, 1, 1)
        rays = np.tensordot(rotation, self._rays, 1)
        # For each axis, the inverse of the distance to the wall that the ray is heading for.
        nearness = np.maximum(rays / (size - eye), rays / -eye)
        nearest = nearness.max(axis=0)
        hits = eye + rays / nearest
        outwards = np.copysign(hits[2], rays[:2]) * (nearness[:2] == nearest)
        on_plan = (hits[:2] + outwards + size[2]) * _SCALE
        on_plan[:, hits[2] > size[2, 0, 0] - 0.02] = 0
        return cv2.remap(self._plan, on_plan[0], on_plan[1], cv2.INTER_LINEAR)
