"""The picture of direction against time, for existence, sound and human speech.

It is drawn with Pillow, because merely importing matplotlib costs as much as tracking half a minute.
"""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from av_localization.audio.block import STEP_S
from av_tracker.core.estimates import YES, Estimate
from av_tracker.outputs.palette import COLOURS
from av_tracker.pipeline import Product

LEFT, PLOT_WIDTH, WIDTH = 60, 900, 980
"""In pixels. The plots start at `LEFT` and span `DirectionMaps.duration`."""
_ROWS, _TITLE, _FOOT = 180, 30, 32
_PANELS = {"Something is there": "person", "It sounds": "sound", "A person speaks": "speaking"}
_MOST_LABELS = 30
_TICKS_S = (0.1, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 3600)
_INK, _GRID = (50, 50, 50), (222, 222, 222)


class DirectionMaps:
    """The grid has a fixed size: when it is full, each pair of columns becomes one."""

    def __init__(self, path: Path, start: float | None = None) -> None:
        """Time counts from `start`, or else from the first estimate."""
        self._path, self._start = path, start
        self._grid = np.zeros((PLOT_WIDTH, _ROWS, len(_PANELS)), np.float32)
        self._steps_per_column, self._steps = 1, 1
        self._labels: dict[int, tuple[float, int]] = {}

    @property
    def duration(self) -> float:
        return self._steps * STEP_S

    def take(self, product: Product) -> None:
        if not isinstance(product, Estimate):
            return
        self._start = product.time if self._start is None else self._start
        step = max(round((product.time - self._start) / STEP_S), 0)
        self._steps = max(self._steps, step)
        while step >= PLOT_WIDTH * self._steps_per_column:
            halved = np.maximum(self._grid[::2], self._grid[1::2])
            self._grid = np.concatenate([halved, np.zeros_like(halved)])
            self._steps_per_column *= 2
        column = self._grid[step // self._steps_per_column]
        for track in product.tracks:
            row = int((0.5 - track.azimuth / math.tau) * _ROWS) % _ROWS
            cells = column[max(row - 1, 0) : row + 2]
            strengths = track.p_exists, track.p_exists * track.p_sounding, track.p_speech
            np.fmax(cells, np.array(strengths, np.float32), out=cells)
            if track.p_exists >= YES and len(self._labels) < _MOST_LABELS:
                self._labels.setdefault(track.id, (step * STEP_S, row))

    def close(self) -> None:
        picture = Image.new("RGB", (WIDTH, len(_PANELS) * (_TITLE + _ROWS) + _FOOT), "white")
        pen = ImageDraw.Draw(picture)
        pen.font = ImageFont.load_default(13)
        for number, (title, kind) in enumerate(_PANELS.items()):
            top = _TITLE + number * (_TITLE + _ROWS)
            pen.text((LEFT, top - 6), title, _INK, anchor="ls")
            self._draw_axes(pen, top, timed=number == len(_PANELS) - 1)
            picture.paste(COLOURS[kind], (LEFT, top), self._strength(number))
        pen.text((LEFT + PLOT_WIDTH, _TITLE - 6), "Azimuth against time, with track ids", _INK, anchor="rs")
        for track_id, (time, row) in self._labels.items():
            pen.text((self._x(time), _TITLE + max(row - 3, 12)), str(track_id), _INK, anchor="ls")
        picture.save(self._path, compress_level=1)

    def _x(self, time: float) -> float:
        return LEFT + time / self.duration * PLOT_WIDTH

    def _strength(self, panel: int) -> Image.Image:
        """The panel's probabilities as a mask of the plot's size."""
        steps = np.rint((np.arange(PLOT_WIDTH) + 0.5) / PLOT_WIDTH * self._steps).astype(int)
        values = self._grid[steps // self._steps_per_column, :, panel].T
        return Image.fromarray((255 * values.clip(0, 1)).astype(np.uint8))

    def _draw_axes(self, pen: ImageDraw.ImageDraw, top: int, timed: bool) -> None:
        bottom = top + _ROWS
        for degrees in range(-180, 181, 90):
            y = top + (180 - degrees) * _ROWS / 360
            pen.line((LEFT, y, LEFT + PLOT_WIDTH, y), _GRID)
            pen.text((LEFT - 6, y), f"{degrees}°", _INK, anchor="rm")
        tick = next((tick for tick in _TICKS_S if self.duration / tick <= 12), self.duration / 12)
        for time in np.arange(0, self.duration + STEP_S / 2, tick):
            pen.line((self._x(time), top, self._x(time), bottom), _GRID)
            if timed:
                pen.text((self._x(time), bottom + 10), f"{time:g} s", _INK, anchor="mt")
