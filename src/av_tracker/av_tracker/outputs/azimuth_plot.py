"""A picture of panels of azimuth against time, over the azimuths that are used.

It is drawn with Pillow, because merely importing matplotlib costs as much as tracking half a minute.
"""

import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from av_localization.audio.block import STEP_S
from av_tracker.core.estimates import YES
from av_tracker.outputs.palette import Colour, clock

LEFT, PLOT_WIDTH, WIDTH = 60, 900, 980
"""In pixels. The plots start at `LEFT` and span `AzimuthPlot.duration`."""
_ROWS, _TITLE, _FOOT = 180, 30, 32
_BINS_A_DEGREE = 2
_BINS = 360 * _BINS_A_DEGREE
_NARROWEST_DEG = 40
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_MOST_LABELS = 5000
_LABEL_AGAIN_PX = 120
_INK, _GRID = (50, 50, 50), (222, 222, 222)


class AzimuthPlot:
    """Memory is fixed: when the grid is full, each pair of columns becomes one."""

    def __init__(self, panels: Mapping[str, Colour]) -> None:
        """`panels` has the title and the colour of each."""
        self._panels = dict(panels)
        self._grid = np.zeros((len(panels), PLOT_WIDTH, _BINS), np.uint8)
        self._steps_per_column, self._steps = 1, 1
        self._starts: list[tuple[int, str, int, float]] = []
        """Panel, label, step and azimuth, wherever a labelled line begins."""
        self._last: dict[tuple[int, str], int] = {}
        self._lengths: Counter[tuple[int, str]] = Counter()

    @property
    def duration(self) -> float:
        return self._steps * STEP_S

    def reach(self, time: float) -> int:
        """Make the time axis this long at least, and give that time's step."""
        step = max(round(time / STEP_S), 0)
        self._steps = max(self._steps, step)
        while step >= PLOT_WIDTH * self._steps_per_column:
            halved = np.maximum(self._grid[:, ::2], self._grid[:, 1::2])
            self._grid = np.concatenate([halved, np.zeros_like(halved)], axis=1)
            self._steps_per_column *= 2
        return step

    def mark(self, panel: int, time: float, azimuth_deg: float, probability: float, label: str) -> None:
        if not math.isfinite(azimuth_deg + probability):
            return
        step = self.reach(time)
        cell = panel, step // self._steps_per_column, round(azimuth_deg * _BINS_A_DEGREE) % _BINS
        self._grid[cell] = max(self._grid[cell], round(255 * min(max(probability, 0), 1)))
        if probability >= YES:
            if (
                step - self._last.get((panel, label), -math.inf) > 1 / STEP_S
                and len(self._starts) < _MOST_LABELS
            ):
                self._starts.append((panel, label, step, azimuth_deg))
            self._last[panel, label] = step
            self._lengths[panel, label] += 1

    def save(self, path: Path) -> None:
        picture = Image.new("RGB", (WIDTH, len(self._panels) * (_TITLE + _ROWS) + _FOOT), "white")
        pen = ImageDraw.Draw(picture)
        pen.font = ImageFont.load_default(13)
        span = self._span()
        for panel, (title, colour) in enumerate(self._panels.items()):
            top = _TITLE + panel * (_TITLE + _ROWS)
            pen.text((LEFT, top - 6), title, _INK, anchor="ls")
            self._draw_axes(pen, top, span, timed=panel == len(self._panels) - 1)
            picture.paste(colour, (LEFT, top), self._mask(panel, span))
            self._draw_labels(pen, panel, top, span)
        pen.text((LEFT + PLOT_WIDTH, _TITLE - 6), "Azimuth against time, with track ids", _INK, anchor="rs")
        picture.save(path, compress_level=1)

    def _span(self) -> tuple[float, float]:
        """The lowest and highest azimuth shown. The highest passes 180 where the tracks lie behind."""
        used = np.flatnonzero(self._grid.max(axis=(0, 1)) >= 255 * YES) / _BINS_A_DEGREE
        if not len(used):
            return -180, 180
        gaps = np.diff(used, append=used[0] + 360)
        low, width = used[(gaps.argmax() + 1) % len(used)], 360 - gaps.max()
        margin = max(0.15 * width, (_NARROWEST_DEG - width) / 2)
        return (-180, 180) if width + 2 * margin >= 360 else (low - margin, low + width + margin)

    def _x(self, step: float) -> float:
        return LEFT + step / self._steps * PLOT_WIDTH

    def _mask(self, panel: int, span: tuple[float, float]) -> Image.Image:
        """The panel's probabilities, in lines about three pixels wide."""
        steps = np.rint((np.arange(PLOT_WIDTH) + 0.5) / PLOT_WIDTH * self._steps).astype(int)
        grid = self._grid[panel, steps // self._steps_per_column]
        centres = np.linspace(span[1], span[0], 2 * _ROWS + 1)[1::2] * _BINS_A_DEGREE
        half = 1.5 * (centres[0] - centres[1])
        rows = [grid[:, np.arange(round(c - half), round(c + half) + 1) % _BINS].max(axis=1) for c in centres]
        return Image.fromarray(np.array(rows))

    def _draw_axes(self, pen: ImageDraw.ImageDraw, top: int, span: tuple[float, float], timed: bool) -> None:
        bottom, (low, high) = top + _ROWS, span
        every = next(every for every in (10, 15, 30, 45, 90) if (high - low) / every <= 6)
        for degrees in range(every * math.ceil(low / every), math.floor(high) + 1, every):
            y = top + (high - degrees) / (high - low) * _ROWS
            pen.line((LEFT, y, LEFT + PLOT_WIDTH, y), _GRID)
            shown = degrees if abs(degrees) <= 180 else 180 - (180 - degrees) % 360
            pen.text((LEFT - 6, y), f"{shown}°", _INK, anchor="rm")
        tick = next((tick for tick in _TICKS_S if self.duration / tick <= 12), self.duration / 8)
        for time in np.arange(0, self.duration + STEP_S / 2, tick):
            x = self._x(time / STEP_S)
            pen.line((x, top, x, bottom), _GRID)
            if timed:
                pen.text((min(x, WIDTH - 26), bottom + 10), clock(time), _INK, anchor="mt")
        pen.rectangle((LEFT, top, LEFT + PLOT_WIDTH, bottom), outline=_GRID)

    def _draw_labels(self, pen: ImageDraw.ImageDraw, panel: int, top: int, span: tuple[float, float]) -> None:
        """As many as there is room for: first one for each track, the longest first, and then repeats."""
        starts = sorted((s for s in self._starts if s[0] == panel), key=lambda s: -self._lengths[s[:2]])
        drawn: list[tuple[str, float, float, float]] = []
        for again_px in (math.inf, _LABEL_AGAIN_PX):
            for _, label, step, azimuth in starts:
                width = pen.textlength(label) + 4
                x = min(self._x(step), LEFT + PLOT_WIDTH - width)
                line = (span[1] - azimuth) % 360 / (span[1] - span[0]) * _ROWS
                y = top + (line - 4 if line > 16 else line + 15)
                if not any(
                    (other == label and abs(x - left) < again_px)
                    or (left - width < x < right and abs(y - base) < 13)
                    for other, left, right, base in drawn
                ):
                    drawn.append((label, x, x + width, y))
                    pen.text((x, y), label, _INK, anchor="ls", stroke_width=1, stroke_fill="white")
