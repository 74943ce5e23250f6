"""A pan-tilt head that obeys commands, and whose sound and picture follow it."""

from collections.abc import Sequence

import numpy as np

from av_localization.audio.block import RATE
from av_localization.core.geometry import Array, Pose
from av_localization.core.inputs import AudioChunk, Input, RobotSpeaking, Transform
from av_tracker.simulation.acoustics import HOP_S, Microphones
from av_tracker.simulation.scene import Scene, at
from av_tracker.simulation.trajectory_controller import TrajectoryController
from av_tracker.simulation.world import World

JOINTS = ("head_pan", "head_tilt")
"""As in `config/closed_loop/head.urdf`. Positive angles look left and down."""
SPEED = np.radians(90)
LAG_S = 0.05
"""The servos' time constant."""
CYCLE_S = HOP_S / 2
"""The controller's period, that of ros2_control's default 100 Hz."""


class SimulatedHead:
    """Starts where the scene's head does, on a base that stands still. The scene repeats without end."""

    def __init__(self, scene: Scene) -> None:
        self.world = World(scene)
        self.angles: Array = np.radians([at(scene.robot.yaw_deg, 0), -at(scene.robot.tilt_deg, 0)])
        self._commanded = self.angles.copy()
        self._controller = TrajectoryController()
        self._microphones = Microphones(scene, self.world.dry)
        self._hops = self._pictures = 0
        self._robot_speaking: bool | None = None

    @property
    def time(self) -> float:
        return self._hops * HOP_S

    def command(self, angles: dict[str, float]) -> None:
        """Where joints are to go, by name. Other names, and angles that are not finite, are ignored."""
        self._controller = TrajectoryController()
        for index, name in enumerate(JOINTS):
            if np.isfinite(angles.get(name, np.nan)):
                self._commanded[index] = angles[name]

    def follow(self, names: Sequence[str], times: Sequence[float], points: Array) -> None:
        """A trajectory: `points` (n, names) are due at `times`. Other joints hold their command."""
        path = np.tile(self._commanded, (len(times), 1))
        for column, name in enumerate(names):
            if name in JOINTS:
                path[:, JOINTS.index(name)] = points[:, column]
        self._controller.start(self.time, self.angles, times, path)

    def step(self) -> list[Input]:
        """Move for `HOP_S`, and give what the sensors delivered meanwhile."""
        scene, start = self.world.scene, self.time
        if self._microphones.time >= scene.duration_s:
            self._microphones = Microphones(scene, self.world.dry)
        self._hops += 1
        for cycle in (1, 2):
            if (command := self._controller.sample(start + cycle * CYCLE_S)) is not None:
                self._commanded = command
            step = (self._commanded - self.angles) * -np.expm1(-CYCLE_S / LAG_S)
            self.angles = self.angles + np.clip(step, -SPEED * CYCLE_S, SPEED * CYCLE_S)
        pan, tilt = Pose.from_rpy((0, 0, self.angles[0])), Pose.from_rpy((0, self.angles[1], 0))
        inputs: list[Input] = [
            Transform(self.time, "base_link", "neck", pan),
            Transform(self.time, "neck", "head", tilt),
            AudioChunk(start, self._microphones.hear(pan @ tilt), RATE),
        ]
        scene_time = self._microphones.time
        if (speaking := self.world.robot_speaking(scene_time)) != self._robot_speaking:
            self._robot_speaking = speaking
            inputs.append(RobotSpeaking(self.time, speaking))
        if scene.picture and self._pictures <= self.time * scene.picture.fps:
            self._pictures += 1
            inputs.append(self.world.frame(self.time, scene_time, pan @ tilt))
        return inputs
