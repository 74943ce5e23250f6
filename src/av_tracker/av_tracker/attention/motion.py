"""Moves a joint towards a goal within its limits, one command every `TICK_S`. Angles are in radians."""

import math
from dataclasses import dataclass

import numpy as np

from av_localization.core.geometry import wrap
from av_tracker.core.settings import JointSettings

TICK_S = 0.02
_RELUCTANCE = math.radians(25)
"""The most by which a target is missed to spare a swing from one limit to the other."""


@dataclass(frozen=True)
class MotionProfile:
    angle: float
    step: float = 0.0
    """The change of the angle in the last tick."""


class Joint:
    def __init__(self, settings: JointSettings) -> None:
        self.low, self.high = math.radians(settings.min_deg), math.radians(settings.max_deg)
        self._longest_step = math.radians(settings.speed_deg_s) * TICK_S
        self._change = math.radians(settings.acceleration_deg_s2) * TICK_S**2

    def goal(self, angle: float, last_goal: float) -> float:
        """The angle within the limits that comes nearest to `angle`, give or take whole turns."""
        goals = np.clip(wrap(angle) + 2 * np.pi * np.arange(-2, 3), self.low, self.high)
        travel = abs(goals - last_goal)
        return float(goals[np.argmin(abs(wrap(goals - angle)) + _RELUCTANCE * travel / (travel + np.pi / 2))])

    def advance(self, motion: MotionProfile, goal: float | None) -> MotionProfile:
        """The next command. Without a goal, the joint brakes."""
        wanted = 0.0
        if goal is not None:
            ahead = goal - motion.angle
            wanted = math.copysign(min(self._longest_step, self._step_that_stops_in(abs(ahead))), ahead)
        step = min(max(wanted, motion.step - self._change), motion.step + self._change)
        # Every goal is within the limits and is never passed at speed, so this only undoes rounding.
        return MotionProfile(min(max(motion.angle + step, self.low), self.high), step)

    def _step_that_stops_in(self, distance: float) -> float:
        # The n braking steps s, s - c, s - 2c, ... cover n s - c n (n - 1) / 2.
        count = max(math.ceil(math.sqrt(0.25 + 2 * distance / self._change) - 0.5), 1)
        return distance / count + self._change * (count - 1) / 2
