"""`tracks.png`: direction against time, for existence, sound and human speech."""

import math
from pathlib import Path

from av_tracker.core.estimates import Estimate
from av_tracker.outputs.azimuth_plot import AzimuthPlot
from av_tracker.outputs.palette import COLOURS
from av_tracker.pipeline import Product

_PANELS = {"Something is there": "person", "It sounds": "sound", "A person speaks": "speaking"}


class DirectionMaps:
    def __init__(self, path: Path, start: float | None = None) -> None:
        """Time counts from `start`, or else from the first estimate."""
        self._path, self._start = path, start
        self.plot = AzimuthPlot({title: COLOURS[kind] for title, kind in _PANELS.items()})

    def take(self, product: Product) -> None:
        if not isinstance(product, Estimate):
            return
        self._start = product.time if self._start is None else self._start
        time = product.time - self._start
        self.plot.reach(time)
        for track in product.tracks:
            for panel, p in enumerate((track.p_exists, track.p_exists * track.p_sounding, track.p_speech)):
                self.plot.mark(panel, time, math.degrees(track.azimuth), p, str(track.id))

    def close(self) -> None:
        self.plot.save(self._path)
