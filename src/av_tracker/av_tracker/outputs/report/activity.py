"""What the page needs of a run: when each track was there and sounded, and how loud the room was."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from av_localization.audio.block import STEP_S, Block
from av_localization.core.geometry import Array, angles
from av_localization.core.inputs import Frame
from av_tracker.core.estimates import YES, Estimate
from av_tracker.pipeline import Product

_BRIDGED_S = 1.0

Span = tuple[float, float]


@dataclass
class History:
    """Of one track."""

    present: list[Span] = field(default_factory=list)
    sounding: list[Span] = field(default_factory=list)
    steps: int = 0
    human_votes: list[int] = field(default_factory=lambda: [0, 0])
    """Steps as a person less steps as another source, while silent and while sounding."""
    directions: Array = field(default_factory=lambda: np.zeros(3))
    """Their sum."""

    @property
    def human(self) -> bool:
        """Someone out of sight passes for a person only while they speak, so those steps decide."""
        return (self.human_votes[1] or self.human_votes[0]) >= 0

    @property
    def azimuth_deg(self) -> float | None:
        """None for one that has moved about."""
        steady = np.linalg.norm(self.directions) > 0.98 * self.steps
        return float(np.degrees(angles(self.directions)[0])) if steady else None


class Activity:
    def __init__(self) -> None:
        self.tracks: dict[int, History] = defaultdict(History)
        self.saw_pictures = False
        self._times, self._powers = array("d"), array("d")

    @property
    def heard_sound(self) -> bool:
        return bool(self._times)

    def take(self, product: Product) -> None:
        if isinstance(product, Block):
            self._times.append(product.time)
            self._powers.append(float(product.samples[product.healthy.argmax()].var()))
        elif isinstance(product, Frame):
            self.saw_pictures = True
        elif isinstance(product, Estimate):
            for track in (track for track in product.tracks if track.p_exists >= YES):
                history = self.tracks[track.id]
                history.steps += 1
                history.human_votes[int(track.p_sounding >= YES)] += 1 if track.p_human >= YES else -1
                history.directions += track.direction
                _extend(history.present, product.time)
                if track.p_sounding >= YES:
                    _extend(history.sounding, product.time)

    def close(self) -> None:
        """There is no file to finish."""

    def power(self, start: float, end: float) -> float:
        """The mean square, between these times, of the microphone that the video has."""
        first, last = np.searchsorted(self._times, [start, end])
        return float(np.mean(self._powers[first:last])) if last > first else 0.0


def _extend(spans: list[Span], time: float) -> None:
    start = spans.pop()[0] if spans and time - spans[-1][1] < _BRIDGED_S else max(time - STEP_S / 2, 0)
    spans.append((start, time + STEP_S / 2))
