"""From tracks and measured joint angles to joint commands."""

from collections import deque

import numpy as np

from av_localization.core.geometry import Array, Pose, angles
from av_tracker.attention.choice import TargetSelector
from av_tracker.attention.motion import TICK_S, Joint, MotionProfile
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.settings import AttentionSettings

_SETTLING_S = 0.5
"""How long a stopped head is still commanded, so that it has caught up before its angle is trusted."""
_SLACK = np.radians(2)
"""How far a joint that rests against a limit may be measured beyond it."""


class Gaze:
    """Angles are the joints' own, in radians, in the order of `settings.joints`. Times are on one clock."""

    def __init__(self, settings: AttentionSettings) -> None:
        self.settings = settings
        self._joints = [Joint(joint) for joint in settings.joints]
        self._signs = np.array([-1 if joint.reversed else 1 for joint in settings.joints])
        self._chooser = TargetSelector()
        self._measured: deque[tuple[float, Array]] = deque(maxlen=1000)
        self._tracks_time = -np.inf
        self._goals: list[float] = []
        self._motions: list[MotionProfile] = []
        self._idle_s = 0.0

    def feel(self, time: float, measured: Array) -> None:
        if not np.isfinite(measured).all():
            return
        if self._measured and time < self._measured[-1][0]:
            self._measured.clear()
        self._measured.append((time, measured))

    def attend(self, estimate: Estimate) -> Track | None:
        """Take in an estimate, and say who is to be faced."""
        self._tracks_time = estimate.time
        track = self._chooser.choose(estimate, self.settings)
        self._goals = self._aim(track, estimate) if track and self._measured else []
        return track

    def tracks_fault(self, now: float) -> str:
        if abs(now - self._tracks_time) > self.settings.stale_s:
            return "No fresh tracks, so the head stays still. Check the tracker, and use_sim_time."
        return ""

    def joints_fault(self, now: float) -> str:
        if not self._measured or abs(now - self._measured[-1][0]) > self.settings.stale_s:
            names = " and ".join(joint.joint for joint in self.settings.joints)
            return f"No fresh state of {names}, so the head stays still. Check the joints' names."
        for joint, named, angle in zip(
            self._joints, self.settings.joints, self._measured[-1][1], strict=True
        ):
            if not self._motions and not joint.low - _SLACK <= angle <= joint.high + _SLACK:
                return (
                    f"{named.joint} is at {np.degrees(angle):.0f}°, past its limits. Move it, or widen them."
                )
        return ""

    def command(self, now: float) -> Array | None:
        """Call every `TICK_S`. None while the head is left alone, for others to command."""
        going = (
            self.settings.enabled and self._goals and not (self.tracks_fault(now) or self.joints_fault(now))
        )
        if going and not self._motions:
            here = zip(self._joints, self._measured[-1][1], strict=True)
            self._motions = [
                MotionProfile(float(np.clip(angle, joint.low, joint.high))) for joint, angle in here
            ]
        self._idle_s = 0.0 if going or any(motion.step for motion in self._motions) else self._idle_s + TICK_S
        if not self._motions or self._idle_s > _SETTLING_S:
            self._motions = []
            return None
        self._motions = self._advance(self._motions, self._goals if going else [])
        return np.array([motion.angle for motion in self._motions])

    def way_to_rest(self) -> Array:
        """(ticks, joints): the last command, and those that would stop the head if no other came."""
        way = [self._motions]
        while any(motion.step for motion in way[-1]):
            way.append(self._advance(way[-1], []))
        return np.array([[motion.angle for motion in motions] for motions in way])

    def _advance(self, motions: list[MotionProfile], goals: list[float]) -> list[MotionProfile]:
        return [
            joint.advance(motions[k], goals[k] if goals else None) for k, joint in enumerate(self._joints)
        ]

    def _aim(self, track: Track, estimate: Estimate) -> list[float]:
        times, measured = zip(*self._measured, strict=True)
        then = [np.interp(estimate.time, times, joint) for joint in np.unwrap(np.transpose(measured))]
        pan, tilt = np.append(self._signs * then, 0.0)[:2]
        # By way of the head's own frame, so that the neck may stand anyhow in the tracking frame.
        from_head = estimate.array_pose.inverse().rotate(track.direction)
        azimuth, elevation = angles(Pose.from_rpy((0, tilt, pan)).rotate(from_head))
        wanted = self._signs * (azimuth, -elevation)[: len(self._joints)]
        last = self._goals or self._measured[-1][1].tolist()
        goals = [joint.goal(float(wanted[k]), last[k]) for k, joint in enumerate(self._joints)]
        moved = np.degrees(np.abs(np.subtract(goals, last))).max() > self.settings.dead_band_deg
        return goals if moved or not self._goals else self._goals
