"""Paintings of people and things, life size. They are of nobody, and the face models take them for faces."""

from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

from av_localization.core.geometry import Array
from av_tracker.simulation.paint import Sheet, box, mirrored, oval, rounded

_MOUTH_STEPS = 16

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Look:
    skin: Colour
    hair: Colour
    shirt: Colour
    long_hair: bool
    widest_mouth: float
    """In metres. Some people hardly part their lips."""


_LOOKS = (
    Look((226, 178, 150), (74, 52, 38), (52, 110, 160), False, 0.011),
    Look((166, 114, 84), (30, 24, 24), (226, 168, 56), True, 0.009),
    Look((238, 196, 172), (150, 84, 44), (58, 140, 116), True, 0.012),
    Look((132, 88, 64), (24, 20, 20), (200, 78, 70), False, 0.008),
    Look((214, 170, 130), (36, 30, 32), (126, 96, 168), True, 0.006),
    Look((230, 184, 160), (176, 142, 88), (84, 92, 110), True, 0.01),
)
_FACE = rounded(
    mirrored([(0.035, -0.112), (0.076, -0.08), (0.076, 0), (0.071, 0.06), (0.05, 0.098), (0.02, 0.119)])
)
_TORSO = rounded(mirrored([(0.04, 0.13), (0.1, 0.17), (0.22, 0.19), (0.25, 0.4), (0.24, 0.78), (0.2, 0.8)]))


@cache
def _still_face(face: int) -> Sheet:
    """All but the mouth, from the front, with the origin midway between crown and chin."""
    look, sheet = _LOOKS[face], Sheet.blank(-0.12, -0.135, 0.12, 0.135, 600)
    skin = np.array(look.skin)
    shade, light = skin * (0.62, 0.52, 0.5), np.minimum(skin * 1.12 + 12, 255)
    for side in (-1, 1):
        sheet.paint(oval(side * 0.076, 0.012, 0.01, 0.025), skin * 0.85)
    sheet.paint(_FACE, skin * (0.84, 0.8, 0.78))
    sheet.paint(oval(0, 0, 0.056, 0.1), skin, 0.01, 1)
    sheet.paint(oval(0, -0.05, 0.035, 0.018), light, 0.01, 0.7)
    for side in (-1, 1):
        flip = np.array([side, 1])
        sheet.paint(oval(0.04, 0.038, 0.016, 0.012) * flip, light * (1, 0.9, 0.9), 0.008, 0.7)
        sheet.paint(oval(0.029, 0.001, 0.02, 0.011) * flip, shade, 0.005, 0.6)
        sheet.paint(oval(0.012, 0.028, 0.004, 0.018) * flip, shade, 0.004, 0.45)
        eye = (
            rounded([(0.014, 0.007), (0.024, -0.001), (0.039, -0.001), (0.049, 0.006), (0.033, 0.009)]) * flip
        )
        sheet.paint(eye * (1.02, 1) - (0, 0.0017), (40, 26, 24), 0.0007)
        sheet.paint(eye, (226, 218, 212))
        sheet.paint(oval(0.031, 0.003, 0.006, 0.0048) * flip, (62, 42, 30))
        sheet.paint(oval(0.031, 0.003, 0.0022, 0.0022) * flip, (10, 8, 8))
        brow = [(0.011, -0.012), (0.013, -0.019), (0.039, -0.021), (0.057, -0.008), (0.038, -0.015)]
        sheet.paint(rounded(brow) * flip, np.array(look.hair) * 0.8, 0.001)
    sheet.paint(oval(0, 0.047, 0.018, 0.005), shade, 0.0025, 0.8)
    sheet.paint(oval(0, 0.026, 0.004, 0.017), light, 0.003, 0.8)
    for side in (-1, 1):
        sheet.paint(oval(side * 0.009, 0.046, 0.004, 0.002), shade * 0.5, 0.001, 0.9)
    reach = 0.05 if look.long_hair else 0.0
    outside = mirrored([(0.045, -0.122), (0.088, -0.085), (0.086, reach - 0.01), (0.076, reach)])[::-1]
    hairline = [(0.069, reach - 0.02), (0.064, -0.05), (0.03, -0.078), (-0.04, -0.064), (-0.067, -0.045)]
    sheet.paint(rounded([*np.roll(outside, 4, axis=0), (-0.07, reach - 0.02), *hairline[::-1]]), look.hair)
    sheet.paint(oval(-0.015, -0.096, 0.04, 0.008), np.array(look.hair) * 1.3 + 20, 0.007, 0.6)
    return sheet


@lru_cache(maxsize=128)
def _face(face: int, opening: int) -> Sheet:
    sheet, skin = _still_face(face).copy(), np.array(_LOOKS[face].skin)
    gap = _LOOKS[face].widest_mouth * opening / _MOUTH_STEPS
    width, top, bottom = 0.03 - gap / 5, 0.073 - gap / 5, 0.073 + gap * 4 / 5
    corner = (width, 0.068 + gap / 4)
    sheet.paint(oval(0, bottom + 0.016, 0.016, 0.003), skin * 0.6, 0.003, 0.5)
    lips = mirrored([(0.008, top - 0.008), corner, corner, (0.014, bottom + 0.011)])
    sheet.paint(rounded(lips), skin * (0.84, 0.58, 0.62), 0.0008)
    inside = mirrored([(0.012, top), (0.93 * width, corner[1]), (0.012, bottom + 0.0005)])
    sheet.paint(rounded(inside), (46, 18, 20), 0.0005)
    if gap > 0.004:
        sheet.paint(oval(0, top + 0.0018, 0.012, 0.0014), (215, 208, 198), 0.0005, 0.9)
    return sheet


def head(face: int, mouth: float, turn: float) -> Sheet:
    """A head whose mouth is open by 0 to 1, and which is turned by some radians to the viewer's right."""
    front = _face(face, round(mouth * _MOUTH_STEPS))
    # The painting is wrapped around an upright cylinder, whose back is all hair.
    height, width = front.pixels.shape[:2]
    radius = 0.074 * front.scale * np.sqrt(np.maximum(_outline_widths(face), 1e-3))[:, None]
    across = (np.arange(width, dtype=np.float32) - front.origin[0]) / radius
    longitude = np.arcsin(np.clip(across, -1, 1)) - np.float32(turn)
    columns = (front.origin[0] + radius * np.where(abs(across) < 1, np.sin(longitude), across)).astype(
        np.float32
    )
    rows = np.repeat(np.arange(height, dtype=np.float32)[:, None], width, axis=1)
    pixels = cv2.remap(front.pixels, columns, rows, cv2.INTER_LINEAR)
    behind = np.cos(longitude) < -0.25
    pixels[behind] = front.pixels[behind][:, 3:] * np.append(_LOOKS[face].hair[::-1], 255) / 255
    return Sheet(pixels, front.scale, front.origin)


@cache
def _outline_widths(face: int) -> Array:
    """For each row of the painting, the square of the head's width against the face's widest."""
    sheet = _still_face(face)
    return np.minimum(sheet.pixels[..., 3].sum(axis=1) / 255 / sheet.scale / 0.152, 1) ** 2


@cache
def body(face: int) -> Sheet:
    """What is behind and below the head, with the same origin."""
    look, sheet = _LOOKS[face], Sheet.blank(-0.27, -0.14, 0.27, 1.5, 250)
    shirt = np.array(look.shirt)
    if look.long_hair:
        sheet.paint(rounded(mirrored([(0.08, -0.11), (0.1, 0), (0.112, 0.19)])), np.array(look.hair) * 0.8)
    for side in (-1, 1):
        sheet.paint(np.array([(0, 0.7), (0.19, 0.7), (0.15, 1.5), (0.03, 1.5)]) * (side, 1), (52, 58, 76))
    sheet.paint(_TORSO, shirt)
    for side in (-1, 1):
        sheet.paint(oval(side * 0.17, 0.58, 0.003, 0.24), shirt * 0.6, 0.006, 0.8)
        sheet.paint(oval(side * 0.205, 0.82, 0.032, 0.05), look.skin)
    neck = mirrored([(0.042, 0.03), (0.042, 0.13), (0.06, 0.165), (0.02, 0.205)])
    sheet.paint(rounded(neck), np.array(look.skin) * (0.8, 0.75, 0.73))
    sheet.paint(oval(0, 0.11, 0.04, 0.02), np.array(look.skin) * 0.5, 0.008, 0.6)
    return sheet


@cache
def frame() -> Sheet:
    """What is behind the head in a photograph."""
    sheet = Sheet.blank(-0.2, -0.22, 0.2, 0.26, 250)
    sheet.paint(box(-0.19, -0.21, 0.19, 0.25), (60, 48, 40))
    sheet.paint(box(-0.17, -0.19, 0.17, 0.23), (214, 222, 228))
    sheet.paint(
        rounded(mirrored([(0.04, 0.05), (0.05, 0.15), (0.16, 0.17), *[(0.16, 0.23)] * 2])), (90, 96, 120)
    )
    return sheet


@cache
def loudspeaker(stand_m: float = 1.5) -> Sheet:
    sheet = Sheet.blank(-0.12, -0.19, 0.12, 1.5, 250)
    sheet.paint(box(-0.012, 0, 0.012, stand_m), (50, 50, 54))
    sheet.paint(box(-0.11, -0.18, 0.11, 0.16), (176, 128, 88))
    for y, radius in ((-0.11, 0.035), (0.05, 0.08)):
        for share, grey in ((1, 24), (0.8, 62), (0.3, 20)):
            sheet.paint(oval(0, y, radius * share, radius * share), (grey, grey, grey + 4))
    return sheet
