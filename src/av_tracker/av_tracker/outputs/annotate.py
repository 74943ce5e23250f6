"""Draws an estimate on a picture: a ring for each track in view, the speaker's head, and a plan of all."""

import math

import cv2
import numpy as np

from av_localization.core.geometry import Array, angles
from av_localization.core.inputs import Frame
from av_tracker.core.estimates import YES, Estimate, Track
from av_tracker.outputs.palette import COLOURS, Colour, kind, label
from av_tracker.outputs.rings import Ring, rings_of

HEAD_AGE_S = 0.15
WHITE, GREY, DARK = (255, 255, 255), (130, 130, 130), (24, 24, 24)


def annotate(frame: Frame, estimate: Estimate, rings: dict[int, Ring] | None = None) -> Array:
    """A BGR copy of the picture with the estimate, which should be of about the same time, drawn on it."""
    image = frame.image.copy()
    height, width = image.shape[:2]
    pen = _Pen(image, height / 480)
    view = None
    if camera := estimate.camera_pose:
        edges = np.array([[width - 1, frame.lens.cy], [0, frame.lens.cy]])
        view = angles(camera.rotate(frame.lens.rays(edges)))[0]
    rings = rings_of(frame, estimate) if rings is None else rings
    for track in estimate.tracks:
        if ring := rings.get(track.id):
            pen.ellipse(ring.centre, (ring.radius, ring.radius), _colour(track), 3 if track.speaking else 1.5)
            pen.text(label(track), ring.centre - (0, ring.radius + 12 * pen.scale), _colour(track))
    head = min(estimate.heads, key=lambda head: abs(head.time - frame.time), default=None)
    if head and abs(head.time - frame.time) <= HEAD_AGE_S:
        pen.ellipse(np.array([head.u, head.v]), (head.width / 2, head.height / 2), WHITE, 1)
    radius = 0.13 * height
    _draw_plan(pen, estimate, np.array([width, height]) - 1.15 * radius, radius, view)
    return image


def plan_view(estimate: Estimate, width: int = 640, height: int = 480) -> Array:
    """The plan alone, as a BGR picture, for when there is no camera."""
    image, side = np.zeros((height, width, 3), np.uint8), min(width, height)
    _draw_plan(_Pen(image, side / 300), estimate, np.array([width, height]) / 2, 0.45 * side, None)
    return image


def _existing(estimate: Estimate) -> list[Track]:
    return [track for track in estimate.tracks if track.p_exists >= YES]


def _colour(track: Track) -> Colour:
    return COLOURS[kind(track)]


class _Pen:
    """Smooth strokes in RGB colours on a BGR image. Widths and letters grow with `scale`."""

    _BITS = 4  # OpenCV takes fractions of a pixel as fixed-point numbers.

    def __init__(self, image: Array, scale: float) -> None:
        self._image, self.scale = image, scale

    def _fixed(self, pair: Array | tuple[float, float]) -> tuple[int, int]:
        return round(pair[0] * 2**self._BITS), round(pair[1] * 2**self._BITS)

    def _stroke(self, width: float) -> int:
        return max(1, round(width * self.scale)) if width else cv2.FILLED

    def ellipse(self, centre: Array, radii: tuple[float, float], colour: Colour, width: float = 0) -> None:
        """Filled, unless it has a width."""
        shape = self._fixed(centre), self._fixed(radii), 0, 0, 360
        cv2.ellipse(self._image, *shape, colour[::-1], self._stroke(width), cv2.LINE_AA, self._BITS)

    def line(self, start: Array, end: Array, colour: Colour, width: float) -> None:
        ends = self._fixed(start), self._fixed(end)
        cv2.line(self._image, *ends, colour[::-1], self._stroke(width), cv2.LINE_AA, self._BITS)

    def text(self, text: str, centre: Array, colour: Colour, size: float = 0.5) -> None:
        """On a dark patch, and moved as far as it takes to stay within the picture."""
        font = cv2.FONT_HERSHEY_SIMPLEX, max(size * self.scale, 0.3)
        (width, height), drop = cv2.getTextSize(text, *font, self._stroke(1))
        left = int(np.clip(centre[0] - width / 2, 0, self._image.shape[1] - width))
        base = int(max(centre[1] + height / 2, height + drop))
        cv2.rectangle(
            self._image, (left - 1, base - height - 2), (left + width, base + drop), DARK, cv2.FILLED
        )
        cv2.putText(self._image, text, (left, base), *font, colour[::-1], self._stroke(1), cv2.LINE_AA)


def _draw_plan(pen: _Pen, estimate: Estimate, centre: Array, radius: float, view: Array | None) -> None:
    """From above, the tracking frame's x axis up. `view` is the azimuths of the picture's two edges."""

    def towards(azimuth: float, reach: float) -> Array:
        return centre - reach * radius * np.array([math.sin(azimuth), math.cos(azimuth)])

    pen.ellipse(centre, (radius, radius), DARK)
    pen.ellipse(centre, (radius, radius), GREY, 1)
    for azimuth in () if view is None else view:
        pen.line(centre, towards(azimuth, 1), GREY, 1)
    for track in _existing(estimate):
        pen.line(centre, towards(track.azimuth, 0.6), _colour(track), 3 if track.p_sounding >= YES else 1)
        pen.text(str(track.id), towards(track.azimuth, 0.78), _colour(track), 0.4)
    heading = float(angles(estimate.array_pose.rotation[:, 0])[0])
    pen.line(centre, towards(heading, 0.18), WHITE, 2)
    pen.ellipse(centre, (0.07 * radius, 0.07 * radius), WHITE)
