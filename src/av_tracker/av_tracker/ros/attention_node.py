"""Turns the head to whoever speaks or arrives, or to where an application asks."""

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, PointStamped
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from av_localization.audio.block import STEP_S
from av_localization.core.time import stamp_of
from av_localization.ros.diagnostics import OK, WARN, Status
from av_localization.ros.messages import to_header, to_xyz
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic
from av_tracker.attention.gaze import Gaze
from av_tracker.attention.motion import TICK_S
from av_tracker.core.estimates import Track
from av_tracker.core.settings import Settings
from av_tracker.ros.messages import place
from av_tracker.ros.request_input import RequestInput
from av_tracker.ros.tracks_input import TracksInput

_CONTROLLERS = {
    "position": (Float64MultiArray, "head_controller/commands"),
    "trajectory": (JointTrajectory, "head_controller/joint_trajectory"),
}


class AttentionNode(Node[Settings]):
    uses = ("attention", "frames.array")

    def __init__(self) -> None:
        super().__init__("attention", Settings)
        self.parameters.never_kept["attention.enabled"] = True
        attention = self.settings.attention
        self._gaze = Gaze(attention)
        self._names = [joint.joint for joint in attention.joints]
        self._tracks = TracksInput(self, 20, merges=True)
        self._requests = RequestInput(self, self._gaze)
        self._target = self.create_publisher(PointStamped, "attention/target", 10)
        self.diagnostics.watch("tracks", self._tracks.status)
        self.diagnostics.watch("head", self._status)
        if attention.controller == "none":
            self.every(STEP_S / 2, self._attend)
            return
        self._positions: dict[str, tuple[float, float]] = {}
        self._joint_states = Topic(self, "joint_states", "sensor_msgs/msg/JointState", 100)
        self._controller = self.create_publisher(*_CONTROLLERS[attention.controller], 10)
        self.diagnostics.watch("joint states", self._joint_states.status)
        # On the ROS clock, so that the limits hold in a simulation that runs slow.
        self.create_timer(TICK_S, self._move)

    def _attend(self) -> None:
        self._gaze.settings = self.settings.attention
        for estimate in self._tracks.take():
            target = self._gaze.attend(estimate)
            if (
                target is not None
                and self.settings.attention.enabled
                and not self._gaze.tracks_fault(self.now())
            ):
                point = to_xyz(Point, place(target, estimate) if isinstance(target, Track) else target)
                header = to_header(estimate.time, self._tracks.frame_id)
                self._target.publish(PointStamped(header=header, point=point))
        self._requests.update(self._tracks.frame_id)

    def _move(self) -> None:
        self._measure()
        self._attend()
        if (path := self._gaze.command(self.now())) is None:
            return
        if self.settings.attention.controller == "position":
            self._controller.publish(Float64MultiArray(data=path[1].tolist()))
            return
        # joint_trajectory_controller leads to the first point from the measured angle, which lags behind the
        # last command. A first point at time zero leaves that segment out.
        points = [
            JointTrajectoryPoint(positions=angles, time_from_start=_duration(tick))
            for tick, angles in enumerate(path.tolist())
        ]
        self._controller.publish(JointTrajectory(joint_names=self._names, points=points))

    def _measure(self) -> None:
        """Each joint may have a driver of its own, whose messages name only that joint."""
        now = self.now()
        for state, received in self._joint_states.take_timed():
            time, positions = stamp_of(state, received), dict(zip(state.name, state.position, strict=False))
            if not (ours := {name: (time, positions[name]) for name in self._names if name in positions}):
                continue
            self._positions |= ours
            if len(self._positions) == len(self._names):
                times, angles = zip(*(self._positions[name] for name in self._names), strict=True)
                self._gaze.control.feedback.add(min(times), list(angles), now)
                self._positions = {}

    def _status(self) -> Status:
        attention, now = self.settings.attention, self.now()
        if not attention.enabled:
            return Status(OK, "Switched off. Set attention.enabled to move the head.")
        if self.paused or not self._tracks.count:
            return Status(OK, "Waiting for tracks.")
        fault, values = self._gaze.tracks_fault(now), dict[str, object]()
        if attention.controller != "none":
            fault = fault or self._gaze.control.fault(now)
            values["joint states from"] = " ".join(self._joint_states.publishers)
        return Status(WARN, fault, values) if fault else Status(values=values)


def _duration(ticks: int) -> Duration:
    sec, nanosec = divmod(ticks * round(TICK_S * 1e9), 10**9)
    return Duration(sec=sec, nanosec=nanosec)
