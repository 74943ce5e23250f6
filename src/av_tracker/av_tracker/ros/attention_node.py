"""Turns the head to whoever speaks."""

import numpy as np
from geometry_msgs.msg import Point, PointStamped
from rclpy.duration import Duration
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from av_localization.audio.block import STEP_S
from av_localization.ros.diagnostics import OK, WARN, Status
from av_localization.ros.messages import from_stamp, to_xyz
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic
from av_tracker.attention.gaze import Gaze
from av_tracker.attention.motion import TICK_S
from av_tracker.core.settings import Settings
from av_tracker.ros.messages import from_tracks, place

_CONTROLLERS = {
    "position": (Float64MultiArray, "head_controller/commands"),
    "trajectory": (JointTrajectory, "head_controller/joint_trajectory"),
}


class AttentionNode(Node[Settings]):
    uses = ("attention",)

    def __init__(self) -> None:
        super().__init__("attention", Settings)
        attention = self.settings.attention
        self._gaze = Gaze(attention)
        self._names = [joint.joint for joint in attention.joints]
        self._tracks = Topic(self, "tracks", "av_msgs/msg/Tracks", 20)
        self._target = self.create_publisher(PointStamped, "attention/target", 10)
        self.diagnostics.watch("tracks", self._tracks.status)
        self.diagnostics.watch("head", self._status)
        if attention.controller == "none":
            self.every(STEP_S / 2, self._attend)
            return
        self._joint_states = Topic(self, "joint_states", "sensor_msgs/msg/JointState", 100)
        self._controller = self.create_publisher(*_CONTROLLERS[attention.controller], 10)
        self.diagnostics.watch("joint states", self._joint_states.status)
        # On the ROS clock, so that the limits hold in a simulation that runs slow.
        self.create_timer(TICK_S, self._move)

    def _attend(self) -> None:
        self._gaze.settings = self.settings.attention
        for message in self._tracks.take():
            estimate = from_tracks(message)
            track = self._gaze.attend(estimate)
            if track and self.settings.attention.enabled and not self._gaze.tracks_fault(self.now()):
                point = to_xyz(Point, place(track, estimate))
                self._target.publish(PointStamped(header=message.header, point=point))

    def _move(self) -> None:
        for state in self._joint_states.take():
            positions = dict(zip(state.name, state.position, strict=False))
            if positions.keys() >= set(self._names):
                time = from_stamp(state.header.stamp) or self.now()
                self._gaze.feel(time, np.array([positions[name] for name in self._names]))
        self._attend()
        if (command := self._gaze.command(self.now())) is None:
            return
        if self.settings.attention.controller == "position":
            self._controller.publish(Float64MultiArray(data=command.tolist()))
        else:
            # Each trajectory ends at rest, so the head stops gently even if this node dies.
            points = [
                JointTrajectoryPoint(positions=angles, time_from_start=Duration(seconds=k * TICK_S).to_msg())
                for k, angles in enumerate(self._gaze.way_to_rest().tolist(), start=1)
            ]
            self._controller.publish(JointTrajectory(joint_names=self._names, points=points))

    def _status(self) -> Status:
        attention, now = self.settings.attention, self.now()
        if not attention.enabled:
            return Status(OK, "Switched off. Set attention.enabled to move the head.")
        if self.paused or not self._tracks.count:
            return Status(OK, "Waiting for tracks.")
        fault = self._gaze.tracks_fault(now) or (
            attention.controller != "none" and self._gaze.joints_fault(now)
        )
        return Status(WARN, fault) if fault else Status()
