"""The head's pose by the angles of its joints, for a head that TF does not move."""

import math
from collections import deque

import numpy as np

from av_localization.core.geometry import Array, Pose
from av_localization.core.inputs import HeadAngle
from av_localization.core.time import went_back
from av_tracker.tf.buffer import PoseSeries
from av_tracker.tf.settings import FrameSettings

RADIAN = math.degrees(1)
Scales = tuple[float, float]
"""The factors that the pan and the tilt are multiplied by."""

_KEPT_EVERY_S, _KEPT = 0.015, 1000
_FASTEST = 5.0
"""Radians a second."""
_TOO_FAST_IN_A_ROW = 5


class Joints:
    """Keeps the angles as they came too, so that the past can be read again with other scales."""

    def __init__(self, frames: FrameSettings) -> None:
        self._declared = self.scales = frames.joint_scale, frames.tilt_scale
        self._tilts = bool(frames.tilt_joint)
        self.series = PoseSeries()
        self._given: deque[HeadAngle] = deque(maxlen=_KEPT)
        self._too_fast = 0

    @property
    def faults(self) -> list[str]:
        pan, tilt = (new / old for old, new in zip(self._declared, self.scales, strict=True))
        causes = {
            "is in radians, not degrees (the picture turns 57 times as far)": abs(pan) > 2,
            "is in degrees, not radians": abs(pan) < 0.5,
            "is reversed (the picture turns the opposite way)": pan < 0,
            "is reversed in its tilt": tilt < 0,
        }
        if not (found := [cause for cause in causes if causes[cause]]):
            return []
        tilt_too = f" and frames.tilt_scale to {self.scales[1]:.4g}" if self._tilts else ""
        return [
            f"The head's angle {' and '.join(found)}. That is corrected. "
            f"Mend the angle, or set frames.joint_scale to {self.scales[0]:.4g}{tilt_too}."
        ]

    def add(self, angle: HeadAngle) -> None:
        self.rewind(angle.time)
        self.series.add(angle.time, _pan_tilt(angle, self.scales))
        last = self._given[-1] if self._given else None
        if last is None or angle.time - last.time > _KEPT_EVERY_S:
            self._given.append(angle)
            if last and self._runs_through_whole_turns(last, angle):
                self.rescale((self.scales[0] / RADIAN, self.scales[1] / RADIAN))

    def rewind(self, time: float) -> None:
        self.series.rewind(time)
        if self._given and went_back(time, self._given[-1].time):
            self._given.clear()

    def rescale(self, scales: Scales) -> None:
        self.scales, self.series, self._too_fast = scales, PoseSeries(), 0
        for angle in self._given:
            self.series.add(angle.time, _pan_tilt(angle, scales))

    def angles(self, times: Array, scales: Scales) -> Array:
        """(N, 2) pan and tilt at recent times, if these were the scales."""
        given = np.array([(angle.time, angle.yaw, angle.pitch) for angle in self._given]).reshape(-1, 3)
        if not len(given):
            return np.zeros((len(times), 2))
        scaled = np.unwrap(given[:, 1:] * scales, axis=0)
        return np.column_stack([np.interp(times, given[:, 0], joint) for joint in scaled.T])

    def _runs_through_whole_turns(self, last: HeadAngle, angle: HeadAngle) -> bool:
        """Faster than a head can, as an angle in degrees does."""
        scale = abs(self.scales[0])
        too_fast = scale * abs(angle.yaw - last.yaw) > _FASTEST * (angle.time - last.time)
        self._too_fast = self._too_fast + 1 if too_fast else 0
        return self._too_fast >= _TOO_FAST_IN_A_ROW and scale * abs(angle.yaw) > 2 * math.pi


def _pan_tilt(angle: HeadAngle, scales: Scales) -> Pose:
    """As `Pose.from_rpy((0, pitch, yaw))`, at a tenth of its cost."""
    yaw, pitch = angle.yaw * scales[0], angle.pitch * scales[1]
    cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    return Pose(np.array([[cy * cp, -sy, cy * sp], [sy * cp, cy, sy * sp], [-sp, 0, cp]]))
