"""A recording of any kind, opened for reading."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from av_localization.inputs import Input
from av_localization.rig import Rig
from av_tracker.settings import Settings


class Recording(Protocol):
    rig: Rig
    duration: float

    def inputs(self) -> Iterator[Input]:
        """A fresh pass over everything, streamed in stamp order. Times count from the first audio sample."""


def open_recording(path: Path, settings: Settings, rig_path: Path | None = None) -> Recording:
    """A folder or a bag. The rig is `rig.yaml` in the folder unless `rig_path` names another."""
    raise NotImplementedError
