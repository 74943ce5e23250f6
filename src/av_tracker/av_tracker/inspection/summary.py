"""The rate, level and state of each input."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from av_localization.audio.assembler import decibels
from av_localization.audio.block import RATE, Block
from av_localization.config.rig import Rig
from av_localization.core.inputs import Frame, HeadAngle, Input, Transform
from av_localization.vision.decoder import NO_FIELD_OF_VIEW
from av_tracker.core.settings import Settings
from av_tracker.inspection.faults import NO_CAMERA_POSE, Faults
from av_tracker.tf.poses import PoseHistory

FAINT_DB = -65.0
SLOW_CAMERA_HZ = 5.0
DARK = 12
"""The brightest value, of 255, in a picture that shows nothing."""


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
    """Takes what a pipeline's stages would, and runs none of them."""

    def __init__(self, rig: Rig, settings: Settings) -> None:
        self._rig, self.faults = rig, Faults()
        self.poses = PoseHistory(rig, settings.frames)
        self.formats: dict[str, str] = {}
        """What the source knows of `Sound` and `Camera`, such as the topic."""
        self._blocks, self._pictures, self._angles, self._transforms = _Flow(), _Flow(), _Flow(), _Flow()
        self._energy, self._loudest, self._used = np.zeros(1), np.zeros(1), np.zeros(1)
        self._samples = 0
        self._yaws = math.inf, -math.inf
        self._frame: Frame | None = None
        self._brightest = 0

    def take(self, item: Block | Input) -> None:
        if isinstance(item, Block):
            self._blocks.note(item.time)
            count = int(item.present.sum())
            power = item.samples[:, item.present].var(axis=1)
            self._energy, self._samples = self._energy + power * count, self._samples + count
            self._loudest, self._used = np.maximum(self._loudest, power), self._used + item.healthy
        elif isinstance(item, Frame):
            if self._brightest <= DARK:
                self._brightest = int(item.image.max())
            self._pictures.note(item.time)
            self._frame = item
        elif isinstance(item, HeadAngle):
            self._angles.note(item.time)
            self._yaws = min(self._yaws[0], item.yaw), max(self._yaws[1], item.yaw)
            self.poses.add(item)
        elif isinstance(item, Transform):
            if not item.static and item.time != self._transforms.last:
                self._transforms.note(item.time)
            self.poses.add(item)

    @property
    def time(self) -> float | None:
        """That of the latest sound or, without any, of the latest picture."""
        return next((flow.last for flow in (self._blocks, self._pictures) if flow.count), None)

    @property
    def both_sensors(self) -> bool:
        """Whether there are sound and pictures, and it is known where the camera looks."""
        return bool(self._blocks.count and self._frame and self.poses.camera(self._frame.time))

    def report(self) -> tuple[dict[str, str], list[str]]:
        """A line for each input, and the faults."""
        return {**self._sound(), "Camera": self._camera(), "Head": self._head()}, self.faults.lines

    def _sound(self) -> dict[str, str]:
        if not (self._rig.array and self._blocks.count):
            return {"Sound": "none"}
        seconds = self._samples / RATE
        lost = max(self._blocks.last - self._blocks.first - seconds, 0)
        lines = {"Sound": f"{self.formats.get('Sound', '')}, {seconds:.1f} s, {lost:.1f} s lost"}
        levels, peaks = decibels(self._energy / self._samples), decibels(self._loudest)
        for channel, level, peak, used in zip(
            self._rig.array.channels, levels, peaks, self._used, strict=True
        ):
            loudness = f"{level:.0f} dBFS, at most {peak:.0f}" if peak > -140 else "silent"
            lines[f"  channel {channel}"] = f"{loudness}, usable {used / self._blocks.count:.0%} of the time"
        if -140 < max(peaks) < FAINT_DB:
            self.faults.note(["The sound is very faint. If somebody spoke, raise the capture gain."])
        return lines

    def _camera(self) -> str:
        if self._frame is None:
            return "none"
        lens, flow = self._frame.lens, self._pictures
        faults = []
        if self._brightest <= DARK:
            faults.append("Every picture is black. Uncover the lens, or check the camera's exposure.")
        if flow.hz < SLOW_CAMERA_HZ or flow.lost_share > 0.2:
            faults.append(
                f"Only {flow.hz:.1f} pictures a second arrive. Use a smaller size or the compressed topic, "
                "and make the driver reliable."
            )
        if self._blocks.count and abs(apart := flow.last - self._blocks.last) > 2:
            faults.append(
                f"The pictures end {abs(apart):.0f} s {'after' if apart > 0 else 'before'} the sound. "
                "Check that both sensors run throughout, and stamp with one clock."
            )
        guessed = not self._rig.camera.horizontal_fov_deg and lens == self._rig.camera.lens(
            lens.width, lens.height
        )
        placed = self.poses.camera(flow.last) is not None
        if not placed and not self._rig.sound_map:
            faults.append(NO_CAMERA_POSE)
        elif guessed and not self._rig.sound_map:
            faults.append(NO_FIELD_OF_VIEW)
        self.faults.note(faults)
        view = "unknown" if guessed else f"{2 * math.degrees(math.atan(lens.width / 2 / lens.fx)):.0f}°"
        parts = self.formats.get("Camera"), f"{lens.width} x {lens.height}", f"{flow.hz:.1f} Hz"
        return f"{', '.join(filter(None, parts))}, field of view {view}"

    def _head(self) -> str:
        if self.poses.moved_by_tf:
            return f"moved by TF in `{self.poses.tracking_frame}`, {self._transforms.hz:.0f} Hz"
        if self._angles.count:
            low, high = map(math.degrees, self._yaws)
            return f"a turntable, from {low:.0f}° to {high:.0f}°, {self._angles.hz:.0f} Hz"
        return "taken to stand still"
