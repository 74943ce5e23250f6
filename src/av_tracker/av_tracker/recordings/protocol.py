"""What a recording of any kind gives."""

from collections.abc import Iterator
from typing import Protocol

from av_localization.config.rig import Rig
from av_localization.core.inputs import AudioChunk, Input

EPOCH = 1_700_000_000
"""The ROS stamp of time zero in a recording that has no stamps of its own."""


class Recording(Protocol):
    rig: Rig
    duration: float
    epoch: float
    """The ROS stamp of time zero."""
    sources: dict[str, str]
    """The file or topic of `Sound` and of `Camera`, for those that it has."""

    def inputs(self) -> Iterator[Input]:
        """A fresh pass over everything, in the order of `due`. Times count from the first audio sample."""


def due(item: Input) -> float:
    """When a sensor could deliver the input at the earliest: for sound, at its last sample."""
    return item.time + len(item.samples) / item.rate if isinstance(item, AudioChunk) else item.time
