"""From tracks and an application's requests to where the head should point."""

import math
from dataclasses import dataclass, replace

import numpy as np

from av_localization.core.geometry import Array, Pose, angles, lengths, unit_vectors
from av_tracker.attention.control import HeadControl
from av_tracker.attention.selection import TargetSelector, existing, restarted
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.settings import AttentionSettings

_AT_HOME = math.radians(2)
_NEAREST_M = 0.05
"""A point nearer than this to the array has no direction."""


@dataclass(frozen=True, eq=False)
class Request:
    """To face a track, a point in the tracking frame or, with neither, the home pose."""

    until: float
    track_id: int | None = None
    point: Array | None = None


class Gaze:
    """Angles are the joints' own, in radians, in the order of `settings.joints`. Times are on one clock."""

    def __init__(self, settings: AttentionSettings) -> None:
        self.settings = settings
        self.control = HeadControl(settings)
        self.request: Request | None = None
        self.estimate = Estimate(-math.inf, Pose())
        self._signs = np.array([-1 if joint.reversed else 1 for joint in settings.joints])
        homes = zip(self.control.profiles, settings.joints, strict=True)
        self._home = [profile.limited(math.radians(joint.home_deg)) for profile, joint in homes]
        self._selector = TargetSelector()
        self._goals: list[float] = []
        self._alone_since = math.inf
        self._went_home = False

    def ask(self, request: Request | None) -> str:
        """Replace the request. Says why not, if it cannot be met."""
        if request and request.track_id is not None and not self._track(request.track_id):
            return f"there is no track {request.track_id}. Give an id from the tracks topic"
        if request and request.point is not None:
            distance = lengths(request.point - self.estimate.array_pose.translation)
            if not _NEAREST_M <= distance < math.inf:
                return "its point has no direction from the head. Give a point in metres"
        self.request = request
        return ""

    def attend(self, estimate: Estimate) -> Track | Array | None:
        """Take in an estimate, and say who, or which point, is to be faced."""
        if restarted(estimate.time, self.estimate.time, self.settings):
            self._alone_since = math.inf
            if self.request and (self.request.track_id is not None or estimate.time < self.estimate.time):
                self.request = None
        for former_id, track_id in estimate.merged:
            if self.request and self.request.track_id == former_id:
                self.request = replace(self.request, track_id=track_id)
        self.estimate = estimate
        neck = self._neck()
        home_pan = self._signs[0] * self._home[0]
        ahead = float(angles(neck.rotate(unit_vectors(home_pan)))[0]) if neck else 0.0
        target = self._overrule(self._selector.choose(estimate, self.settings, ahead))

        if target is not None or self.request:
            self._alone_since, self._went_home = math.inf, False
        else:
            self._alone_since = min(self._alone_since, estimate.time)
        if neck is None:
            self._goals = []
        elif target is None:
            self._goals = self._home if self.request or self._is_due_home() else []
        else:
            direction = (
                target.direction if isinstance(target, Track) else target - estimate.array_pose.translation
            )
            self._goals = self._aim(neck.inverse().rotate(direction))
        return target

    def tracks_fault(self, now: float) -> str:
        if abs(now - self.estimate.time) > self.settings.stale_s:
            return "No fresh tracks, so the head stays still. Check the tracker, and use_sim_time."
        return ""

    def command(self, now: float) -> Array | None:
        """As `HeadControl.command`."""
        going = self.settings.enabled and not self.tracks_fault(now)
        return self.control.command(now, self._goals if going else [])

    def _track(self, track_id: int) -> Track | None:
        return next((track for track in existing(self.estimate) if track.id == track_id), None)

    def _overrule(self, chosen: Track | None) -> Track | Array | None:
        if (request := self.request) and self.estimate.time < request.until:
            if request.track_id is None:
                return request.point
            if track := self._track(request.track_id):
                return track
        self.request = None
        return chosen

    def _is_due_home(self) -> bool:
        """Once for each time that the room empties, so that others can move the head afterwards."""
        if not self.settings.return_home or self.estimate.time - self._alone_since < self.settings.home_s:
            return False
        error = np.abs(np.subtract(self.control.feedback.angles, self._home)).max()
        self._went_home |= bool(error < _AT_HOME)
        return not self._went_home

    def _neck(self) -> Pose | None:
        """The frame that the joints turn in. It may stand anyhow in the tracking frame."""
        if not self.control.feedback.angles:
            return None
        pan, tilt = np.append(self._signs * self.control.feedback.at(self.estimate.time), 0.0)[:2]
        return self.estimate.array_pose @ Pose.from_rpy((0, tilt, pan)).inverse()

    def _aim(self, direction: Array) -> list[float]:
        """The goals for a direction in the neck's frame."""
        azimuth, elevation = angles(direction)
        wanted = self._signs * (azimuth, -elevation)[: len(self._signs)]
        last = self._goals or self.control.feedback.angles
        goals = [profile.goal(float(wanted[k]), last[k]) for k, profile in enumerate(self.control.profiles)]
        moved = np.degrees(np.abs(np.subtract(goals, last))).max() > self.settings.dead_band_deg
        return goals if moved or not self._goals else self._goals
