"""Prints the tracks in a terminal: when one changes its kind, and otherwise once a second."""

import math

from av_localization.config.declaration import Section
from av_localization.ros.diagnostics import OK
from av_localization.ros.node import Node
from av_tracker.core.estimates import YES, Estimate
from av_tracker.outputs.palette import label
from av_tracker.ros.tracks_input import TracksInput

REPEAT_S = 0.95


class PrintNode(Node[Section]):
    def __init__(self) -> None:
        super().__init__("print_tracks", Section)
        self._start, self._printed, self._labels = math.inf, -math.inf, list[str]()
        self._tracks = TracksInput(self, 50, self._receive)
        self.diagnostics.watch("tracks", lambda: self._tracks.status(silent=OK))

    def _receive(self, estimate: Estimate) -> None:
        self._start = min(self._start, estimate.time)
        tracks = [track for track in estimate.tracks if track.p_exists >= YES]
        labels = [label(track) for track in tracks]
        if labels != self._labels or abs(estimate.time - self._printed) > REPEAT_S:
            self._labels, self._printed = labels, estimate.time
            cells = [f"{label(track):<11} at {math.degrees(track.azimuth):4.0f}°" for track in tracks]
            print(f"{estimate.time - self._start:6.1f} s   {'  |  '.join(cells) or 'nobody'}", flush=True)
