"""Moves a joint towards a goal within its limits, one command every `TICK_S`. Angles are in radians."""

import math
from dataclasses import dataclass

import numpy as np

from av_localization.core.geometry import wrap
from av_tracker.core.settings import JointSettings

TICK_S = 0.02
_HYSTERESIS = math.radians(25)
"""The most by which a target is missed to spare a swing from one limit to the other."""


@dataclass(frozen=True)
class Setpoint:
    angle: float
    step: float = 0.0
    """The change of the angle in the last tick."""


class MotionProfile:
    """A trapezoidal velocity profile."""

    def __init__(self, settings: JointSettings) -> None:
        self.low, self.high = math.radians(settings.min_deg), math.radians(settings.max_deg)
        self._longest_step = math.radians(settings.speed_deg_s) * TICK_S
        self._change = math.radians(settings.acceleration_deg_s2) * TICK_S**2

    def limited(self, angle: float) -> float:
        return min(max(angle, self.low), self.high)

    def goal(self, angle: float, last_goal: float) -> float:
        """The angle within the limits that comes nearest to `angle`, give or take whole turns."""
        goals = np.clip(wrap(angle) + 2 * np.pi * np.arange(-2, 3), self.low, self.high)
        travel = abs(goals - last_goal)
        return float(goals[np.argmin(abs(wrap(goals - angle)) + _HYSTERESIS * travel / (travel + np.pi / 2))])

    def advance(self, setpoint: Setpoint, goal: float | None) -> Setpoint:
        """The next command. Without a goal, the joint brakes."""
        wanted = 0.0
        if goal is not None:
            ahead = goal - setpoint.angle
            wanted = math.copysign(min(self._longest_step, self._step_that_stops_in(abs(ahead))), ahead)
        step = min(max(wanted, setpoint.step - self._change), setpoint.step + self._change)
        # Every goal is within the limits and is never passed at speed, so this only undoes rounding.
        return Setpoint(self.limited(setpoint.angle + step), step)

    def _step_that_stops_in(self, distance: float) -> float:
        # The n braking steps s, s - c, s - 2c, ... cover n s - c n (n - 1) / 2.
        count = max(math.ceil(math.sqrt(0.25 + 2 * distance / self._change) - 0.5), 1)
        return distance / count + self._change * (count - 1) / 2
