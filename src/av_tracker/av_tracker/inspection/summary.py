"""An output that logs a pipeline's faults, and sums up the rate, level and state of each input."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from av_localization.audio.assembler import decibels
from av_localization.audio.block import RATE, Block
from av_localization.core.geometry import angles
from av_localization.core.inputs import Frame
from av_localization.core.lens import Lens
from av_localization.core.time import is_due
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.inspection.faults import FaultLog
from av_tracker.pipeline import Pipeline, Product

FAINT_DB = -65.0
SLOW_CAMERA_HZ = 5.0

_SILENT_DB = -140.0
_ASK_EVERY_S = 0.19


def for_inspection(settings: Settings) -> Settings:
    """Only the default method reads lips and finds faces, whichever is to track."""
    return Settings(frames=settings.frames, models_folder=settings.models_folder)


@dataclass
class _Flow:
    """How often something arrives."""

    count: int = 0
    first: float = math.nan
    last: float = math.nan
    intervals_ms: Counter[int] = field(default_factory=Counter)

    def note(self, time: float) -> None:
        if not self.count:
            self.first = time
        elif time > self.last:
            self.intervals_ms[min(round((time - self.last) * 1000), 10_000)] += 1
        self.count, self.last = self.count + 1, time

    @property
    def hz(self) -> float:
        return (self.count - 1) / (self.last - self.first) if self.last > self.first else 0.0

    @property
    def lost_share(self) -> float:
        """Judged by the median interval, which is the sensor's own."""
        usual = statistics.median(self.intervals_ms.elements()) if self.intervals_ms else 0
        return max(1 - self.hz * usual / 1000, 0.0) if usual else 0.0


class Inspection:
    def __init__(self, pipeline: Pipeline, sources: dict[str, str], log: FaultLog | None = None) -> None:
        """`sources` names the file or topic of `Sound` and of `Camera`."""
        self._pipeline, self._rig, self._poses = pipeline, pipeline.rig, pipeline.scheduler.poses
        self.sources, self.log = sources, log or FaultLog()
        self._blocks, self._pictures = _Flow(), _Flow()
        self._energy, self._loudest, self._used = np.zeros(1), np.zeros(1), np.zeros(1)
        self._samples = 0
        self._yaws = math.inf, -math.inf
        self._lens: Lens | None = None
        self._start, self._asked_at = math.nan, -math.inf

    def take(self, product: Product) -> None:
        if isinstance(product, Block):
            self._blocks.note(product.time)
            count = int(product.present.sum())
            power = (product.samples if product.present.all() else product.samples[:, product.present]).var(1)
            self._energy, self._samples = self._energy + power * count, self._samples + count
            self._loudest, self._used = np.maximum(self._loudest, power), self._used + product.healthy
        elif isinstance(product, Frame):
            self._pictures.note(product.time)
            self._lens = product.lens
        elif isinstance(product, Estimate) and is_due(product.time, self._asked_at, _ASK_EVERY_S):
            self._start = product.time if math.isnan(self._start) else self._start
            self._asked_at = product.time
            self.log.note(self._pipeline.faults, product.time - self._start)
            yaw = math.degrees(angles(product.array_pose.rotation[:, 0])[0])
            self._yaws = min(self._yaws[0], yaw), max(self._yaws[1], yaw)

    def close(self) -> None:
        """Log the faults that only the whole shows."""
        self.log.note(self._pipeline.faults)
        if _SILENT_DB < max(decibels(self._loudest)) < FAINT_DB:
            self.log.note(["The sound is very faint. If somebody spoke, raise the capture gain."])
        flow = self._pictures
        if flow.count and (flow.hz < SLOW_CAMERA_HZ or flow.lost_share > 0.2):
            remedy = "Use a smaller size or the compressed topic, and make the driver reliable."
            self.log.note([f"Only {flow.hz:.1f} pictures a second arrive. {remedy}"])

    @property
    def both_sensors(self) -> bool:
        """Whether there are sound and pictures, and it is known where the camera looks."""
        return bool(self._blocks.count and self._lens and self._poses.camera(self._pictures.last))

    @property
    def inputs(self) -> dict[str, str]:
        """A line for each."""
        return {**self._sound(), "Camera": self._camera(), "Head": self._head()}

    def _sound(self) -> dict[str, str]:
        if not (self._rig.array and self._pipeline.assembler and self._blocks.count):
            return {"Sound": "none"}
        seconds = self._samples / RATE
        lost = max(self._blocks.last - self._blocks.first - seconds, 0)
        source = ", ".join(filter(None, (self.sources["Sound"], self._pipeline.assembler.format)))
        lines = {"Sound": f"{source}, {seconds:.1f} s, {lost:.1f} s lost"}
        levels, peaks = decibels(self._energy / self._samples), decibels(self._loudest)
        for channel, level, peak, used in zip(
            self._rig.array.channels, levels, peaks, self._used, strict=True
        ):
            loudness = f"{level:.0f} dBFS, at most {peak:.0f}" if peak > _SILENT_DB else "silent"
            lines[f"  channel {channel}"] = f"{loudness}, usable {used / self._blocks.count:.0%} of the time"
        return lines

    def _camera(self) -> str:
        if not (lens := self._lens):
            return "none"
        size, view = f"{lens.width} x {lens.height}", f"{lens.fov_deg:.0f}°"
        return f"{self.sources['Camera']}, {size}, {self._pictures.hz:.1f} Hz, field of view {view}"

    def _head(self) -> str:
        if not (rate := self._poses.rate_hz) and not self._poses.moved_by_tf:
            return "taken to stand still"
        mover = f"moved by TF in `{self._poses.tracking_frame}`" if self._poses.moved_by_tf else "a turntable"
        return f"{mover}, from {self._yaws[0]:.0f}° to {self._yaws[1]:.0f}°, {rate:.0f} Hz"
