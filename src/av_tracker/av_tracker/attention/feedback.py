"""The joints' measured angles, in radians, and whether they can be trusted."""

import math
from bisect import bisect_left

import numpy as np

from av_localization.core.geometry import Array, wrap
from av_localization.core.time import went_back
from av_tracker.core.settings import AttentionSettings

_KEPT_S = 2.0
_JUMP = math.radians(10)
_FASTEST = math.radians(360)
"""A change of over `_JUMP` plus this much a second, or twice the joint's top speed, is no motion."""
_DISTRUST_S = 3.0
_STILL = math.radians(3)
_STILL_S = 0.5


class JointFeedback:
    def __init__(self, settings: AttentionSettings) -> None:
        self._names = [joint.joint for joint in settings.joints]
        self._fastest = [max(2 * math.radians(joint.speed_deg_s), _FASTEST) for joint in settings.joints]
        self._stale_s = settings.stale_s
        self._times: list[float] = []
        self._angles: list[list[float]] = []
        self._jump, self._jump_time = "", -math.inf

    @property
    def angles(self) -> list[float]:
        """The newest; empty before the first."""
        return self._angles[-1] if self._angles else []

    def add(self, time: float, angles: list[float], now: float) -> None:
        """`time` is the measurement's own stamp."""
        if not all(map(math.isfinite, angles)):
            return
        if self._times and (went_back(now, self._times[-1]) and went_back(time, self._times[-1])):
            self._times, self._angles, self._jump_time = [], [], -math.inf
        if abs(now - time) > self._stale_s:
            return
        if self._times:
            self._look_for_jump(time, angles, now)
        if not self._times or time >= self._times[-1]:
            self._times.append(time)
            self._angles.append(angles)
            old = max(bisect_left(self._times, time - _KEPT_S) - 1, 0)
            del self._times[:old], self._angles[:old]

    def at(self, time: float) -> Array:
        return np.array(
            [np.interp(time, self._times, joint) for joint in np.unwrap(np.transpose(self._angles))]
        )

    def is_still(self) -> bool:
        """Whether the joints have been measured for `_STILL_S`, and have stayed where they are."""
        start = bisect_left(self._times, self._times[-1] - _STILL_S)
        recent = np.array(self._angles[max(start - 1, 0) :])
        return start > 0 and bool(abs(wrap(recent - recent[-1])).max() < _STILL)

    def fault(self, now: float) -> str:
        if not self._times or abs(now - self._times[-1]) > self._stale_s:
            names = " and ".join(self._names)
            return f"No fresh state of {names}, so the head stays still. Check the joints' names and stamps."
        return self._jump if now - self._jump_time < _DISTRUST_S else ""

    def _look_for_jump(self, time: float, angles: list[float], now: float) -> None:
        elapsed = max(time - self._times[-1], 0.0)
        before = self.angles if time >= self._times[-1] else self.at(time).tolist()
        for name, old, new, fastest in zip(self._names, before, angles, self._fastest, strict=True):
            if abs(wrap(new - old)) > _JUMP + fastest * elapsed:
                low, high = sorted(map(math.degrees, (old, new)))
                self._jump_time = now
                self._jump = (
                    f"{name} jumps between {low:.0f}° and {high:.0f}°, so the head stays still. "
                    "Let only one node publish its state, in radians."
                )
