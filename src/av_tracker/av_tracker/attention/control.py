"""From goals to commands that stay near the measured angles. Angles are the joints' own, in radians.

The profile never heads further than `_LEAD` from the measured angle, so even the point where it would come to
rest is within `MAX_ERROR`. A slow servo sets the pace, and a held head is released into a small step.
"""

import math

import numpy as np

from av_localization.core.geometry import Array, wrap
from av_tracker.attention.feedback import JointFeedback
from av_tracker.attention.motion import TICK_S, MotionProfile, Setpoint
from av_tracker.core.settings import AttentionSettings

MAX_ERROR = math.radians(14.9)
_LEAD = math.radians(14)
_HORIZON_TICKS = 5
"""How long a path heads for the goal before it brakes: the delay that the next path may have."""
_SETTLING_S = 0.5
"""How long a stopped head is still commanded, so that it has caught up before its angle is trusted."""
_SLACK = math.radians(2)
"""How far a joint that rests against a limit may be measured beyond it."""

_STALL_ERROR = math.radians(4)
_STALL_S = 1.0
"""A joint has stalled if it is `_STALL_ERROR` from its command, and moves under `_PROGRESS` in this time."""
_PROGRESS = math.radians(0.7)
_RETRY_S = 3.0
_RETRY_LEAD = math.radians(6)


class _StallDetector:
    """A stalled joint is commanded to where it is, which takes the load off it, and is retried gently."""

    def __init__(self) -> None:
        self.stalled = False
        self._angle, self._since, self._rest_until = math.inf, 0.0, -math.inf

    def limit(self, now: float, goal: float, command: float, measured: float) -> float:
        """The nearest angle to the goal that may be headed for."""
        if now < self._rest_until:
            self._since = now
            if abs(command - self._angle) > _PROGRESS:  # It may spring back as the load comes off.
                self._angle = measured
            return self._angle
        if abs(measured - self._angle) > _PROGRESS or abs(goal - measured) < _STALL_ERROR:
            self.stalled, self._angle, self._since = False, measured, now
        elif abs(command - measured) < _STALL_ERROR:
            self._since = now
        elif now - self._since > _STALL_S:
            self.stalled, self._rest_until = True, now + _RETRY_S
        lead = _RETRY_LEAD if self.stalled else _LEAD
        return min(max(goal, measured - lead), measured + lead)


class HeadControl:
    def __init__(self, settings: AttentionSettings) -> None:
        self.feedback = JointFeedback(settings)
        self.profiles = [MotionProfile(joint) for joint in settings.joints]
        self._names = [joint.joint for joint in settings.joints]
        self._interpolated = settings.controller == "trajectory"
        self._stalls: list[_StallDetector] = []
        self._path: list[list[Setpoint]] = []
        """The last that was commanded: for each tick from `_time` on, each joint's setpoint."""
        self._time = self._idle_s = 0.0
        self._waiting = ""
        self._left_at: Array | None = None
        """The last setpoints, which tell in which turn a joint with a wrapped angle rests."""

    def fault(self, now: float) -> str:
        stalls = [name for name, stall in zip(self._names, self._stalls, strict=False) if stall.stalled]
        stalled = stalls and (
            f"{stalls[0]} does not follow its commands, so it is stopped and tried again every few seconds. "
            "Free it, or check that its controller runs and has the same joints."
        )
        return self.feedback.fault(now) or self._waiting or stalled or ""

    def command(self, now: float, goals: list[float]) -> Array | None:
        """Call every `TICK_S`; without goals, the head brakes. None while it is left to others.

        Otherwise a path (ticks, joints) that starts with the setpoint for now and ends at rest.
        """
        goals, self._waiting = [] if self.feedback.fault(now) else goals, ""
        if now < self._time:
            self._stalls = [_StallDetector() for _ in self._stalls]
        start = self._resume(now) if self._path else self._engage() if goals else []
        self._time = now
        self._idle_s = 0.0 if goals or any(point.step for point in start) else self._idle_s + TICK_S
        if not start or self._idle_s > _SETTLING_S:
            self._release()
            return None
        # A joint that turns right round may report its angle wrapped.
        commands = np.array([point.angle for point in start])
        measured = commands + wrap(self.feedback.angles - commands) if self.feedback.angles else commands
        near: list[float | None] = [
            self.profiles[k].limited(self._stalls[k].limit(now, goal, commands[k], float(measured[k])))
            for k, goal in enumerate(goals)
        ]
        self._path = self._plan(start, near)
        path = np.array([[point.angle for point in tick] for tick in self._path])
        if abs(path[:2] - measured).max() > MAX_ERROR:
            self._release()
            return None
        self._left_at = path[-1]
        return np.clip(path, measured - MAX_ERROR, measured + MAX_ERROR)

    def _release(self) -> None:
        self._path, self._stalls = [], []

    def _engage(self) -> list[Setpoint]:
        """The measured angles as the first setpoints, if it is safe to start from them."""
        angles = np.array(self.feedback.angles)
        if self._left_at is not None:
            moved = wrap(angles - self._left_at)
            angles = np.where(abs(moved) < MAX_ERROR, self._left_at + moved, angles)
        joints = list(zip(self._names, self.profiles, angles.tolist(), strict=True))
        for name, profile, angle in joints:
            if abs(profile.limited(angle) - angle) > _SLACK:
                self._waiting = (
                    f"{name} is at {math.degrees(angle):.0f}°, past its limits. Move it, or widen them."
                )
                return []
        if not self.feedback.is_still():
            self._waiting = (
                "The head is not yet known to be at rest, so it is not commanded. "
                "Stop whatever else moves it, or publishes its state."
            )
            return []
        self._stalls = [_StallDetector() for _ in joints]
        return [Setpoint(profile.limited(angle)) for _, profile, angle in joints]

    def _resume(self, now: float) -> list[Setpoint]:
        """Where the last path has got to. A trajectory controller goes on with it, however late we are."""
        if not self._interpolated:
            return self._path[1]
        ticks = min(max(now - self._time, 0.0) / TICK_S, len(self._path) - 1)
        whole = min(int(ticks), len(self._path) - 2)
        part = ticks - whole
        return [
            Setpoint(a.angle + part * (b.angle - a.angle), a.step + part * (b.step - a.step))
            for a, b in zip(self._path[whole], self._path[whole + 1], strict=True)
        ]

    def _plan(self, start: list[Setpoint], goals: list[float | None]) -> list[list[Setpoint]]:
        path = [start]
        while len(path) == 1 or any(point.step for point in path[-1]):
            heading = goals if goals and len(path) <= _HORIZON_TICKS else [None] * len(start)
            joints = zip(self.profiles, path[-1], heading, strict=True)
            path.append([profile.advance(point, goal) for profile, point, goal in joints])
        return path
