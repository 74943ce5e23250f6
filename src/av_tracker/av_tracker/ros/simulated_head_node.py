"""Stands in for a robot: a head that obeys a controller's commands, with its drivers and `/clock`."""

from pathlib import Path

import numpy as np
from sensor_msgs.msg import JointState

from av_localization.ros.messages import from_stamp, to_header
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic
from av_tracker.core.settings import SimulationSettings
from av_tracker.methods import METHODS_FOLDER
from av_tracker.recordings.bag.encoder import Encoder, Message, nanoseconds
from av_tracker.recordings.protocol import EPOCH
from av_tracker.ros.driver_topics import DriverTopics
from av_tracker.ros.publisher_guard import PublisherGuard
from av_tracker.simulation.acoustics import HOP_S
from av_tracker.simulation.head import JOINTS, SimulatedHead
from av_tracker.simulation.scene import load_scene
from av_tracker.tf.decoder import JOINT_TYPE

_BUNDLED = METHODS_FOLDER.parent / "closed_loop"


class SimulatedHeadNode(Node[SimulationSettings]):
    def __init__(self) -> None:
        super().__init__("simulated_head", SimulationSettings)
        path = Path(self.settings.scene or _BUNDLED / "scene.yaml").expanduser()
        self._head = SimulatedHead(load_scene(path, self.rig))
        self._encoder, self._topics = Encoder(self._head.world.scene.recorded_rig), DriverTopics(self)
        self._guard = PublisherGuard(self)
        self._guard.check_first([Message("joint_states", JOINT_TYPE, {})])
        self._joint_states = self.create_publisher(JointState, "joint_states", 10)
        self._positions = Topic(self, "head_controller/commands", "std_msgs/msg/Float64MultiArray", 1)
        self._trajectories = Topic(
            self, "head_controller/joint_trajectory", "trajectory_msgs/msg/JointTrajectory", 1
        )
        description = {"data": (_BUNDLED / "head.urdf").read_text()}
        self._topics.publish(Message("robot_description", "std_msgs/msg/String", description, latched=True))
        # One step a tick and no catching up: on a busy machine the simulated time runs slow instead.
        self.every(HOP_S / self.settings.speed, self._step)

    def _step(self) -> None:
        self._read_commands()
        inputs, time = self._head.step(), self._head.time
        messages = [message for item in inputs for message in self._encoder.encode(item)]
        self._guard.check(messages)
        state = JointState(header=to_header(EPOCH + time), name=JOINTS, position=self._head.angles.tolist())
        self._joint_states.publish(state)
        self._topics.tick(nanoseconds(time))
        for message in messages:
            self._topics.publish(message)

    def _read_commands(self) -> None:
        for command in self._positions.take():
            self._head.command(dict(zip(JOINTS, command.data, strict=False)))
        for trajectory in self._trajectories.take():
            names, points = trajectory.joint_names, trajectory.points
            if points and all(len(point.positions) == len(names) for point in points):
                stamp = from_stamp(trajectory.header.stamp)
                start = stamp - EPOCH if stamp else self._head.time
                times = [start + from_stamp(point.time_from_start) for point in points]
                self._head.follow(names, times, np.array([point.positions for point in points]))
