"""Faults in words, each told once."""

import logging
import math
import re
from collections.abc import Iterable

from av_localization.audio.block import STEP_S
from av_localization.config.rig import Rig
from av_localization.core.inputs import Frame
from av_tracker.core.estimates import Estimate
from av_tracker.pipeline import Pipeline, Product

NO_CAMERA_POSE = (
    "Nothing says where the camera is, so faces cannot be matched with voices. Give "
    "camera.position and camera.rpy_deg in the rig, or run `avtrack calibrate`."
)

_MAX_FAULTS = 50
_log = logging.getLogger(__name__)


class Faults:
    """Each fault once, although the seconds that it names may change."""

    def __init__(self) -> None:
        self._found: dict[str, str] = {}

    def note(self, faults: Iterable[str], time: float = 0.0) -> list[str]:
        """Those that are new, with the time if they began on the way."""
        new = []
        for fault in faults:
            kind = re.sub(r"[\d.]+ s\b", "", fault)
            if kind not in self._found and len(self._found) < _MAX_FAULTS:
                self._found[kind] = f"From {time:.1f} s: {fault}" if time > 1.5 else fault
                new.append(self._found[kind])
        return new

    @property
    def lines(self) -> list[str]:
        return list(self._found.values())


class FaultLog:
    """An output that logs a warning for each fault that a pipeline meets."""

    def __init__(self, pipeline: Pipeline, rig: Rig) -> None:
        self._pipeline, self._faults = pipeline, Faults()
        self._next = -math.inf
        self._needs_pose, self._seeing = rig.array and not rig.sound_map, False

    def take(self, product: Product) -> None:
        self._seeing = self._seeing or isinstance(product, Frame)
        if isinstance(product, Estimate) and product.time >= self._next:
            self._next = product.time + 5 * STEP_S
            assembler, scheduler = self._pipeline.assembler, self._pipeline.scheduler
            faults = (assembler.faults if assembler else []) + scheduler.faults
            if self._needs_pose and self._seeing and product.camera_pose is None:
                faults.append(NO_CAMERA_POSE)
            for fault in self._faults.note(faults, product.time):
                _log.warning("%s", fault)

    def close(self) -> None:
        """There is no file to finish."""
