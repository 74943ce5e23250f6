"""A scene as a robot's sensors deliver it."""

import heapq
from collections.abc import Iterator
from functools import partial

import numpy as np

from av_localization.audio.block import RATE
from av_localization.core.geometry import Array, Pose
from av_localization.core.inputs import AudioChunk, Frame, HeadAngle, Input, RobotSpeaking, Transform
from av_tracker.simulation.acoustics import HOP_S, Microphones
from av_tracker.simulation.dry import dry_sounds
from av_tracker.simulation.optics import Eye
from av_tracker.simulation.scene import Scene, at


class World:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.dry = scene, dry_sounds(scene)
        self.eye = Eye(scene, scene.picture, self.dry) if scene.picture else None
        self._told = scene.recorded_rig.camera

    def robot_speaking(self, time: float) -> bool:
        own = (s for s in self.scene.loudspeakers if s.on_head and s.sound == "speech")
        return any(self.dry[source.name].sounding(time) is not False for source in own)

    def inputs(self) -> Iterator[Input]:
        """Everything in order of time, while the robot moves as the scene says."""
        return heapq.merge(self.poses(), self.sound(), self.pictures(), key=lambda item: item.time)

    def _hops(self) -> Array:
        return np.arange(round(self.scene.duration_s / HOP_S)) * HOP_S

    def poses(self) -> Iterator[HeadAngle | Transform | RobotSpeaking]:
        robot, speaking = self.scene.robot, False
        for time in [*self._hops().tolist(), self.scene.duration_s]:
            if not robot.is_turntable:
                yield Transform(time, "odom", "base_link", robot.base(time))
                yield Transform(time, "base_link", "head", robot.neck(time))
            elif robot.yaw_deg != 0:
                yield HeadAngle(time, float(np.radians(at(robot.yaw_deg, time))))
            if speaking != self.robot_speaking(time):
                speaking = not speaking
                yield RobotSpeaking(time, speaking)

    def sound(self) -> Iterator[AudioChunk]:
        microphones = Microphones(self.scene, self.dry)
        for time in self._hops().tolist():
            yield AudioChunk(time, microphones.hear(self.scene.robot.head(time + HOP_S)), RATE)

    def pictures(self) -> Iterator[Frame]:
        if picture := self.scene.picture:
            for stamp in (np.arange(self.scene.duration_s * picture.fps) / picture.fps).tolist():
                shown = stamp - self.scene.camera.delay_s
                yield self.frame(stamp - self._told.delay_s, shown, self.scene.robot.head(shown))

    def frame(self, time: float, shown: float, head: Pose) -> Frame:
        """A picture of the scene at the time `shown`, with the lens that the tracker is told of."""
        assert self.eye
        lens = self._told.lens(self.eye.lens.width, self.eye.lens.height)
        return Frame(time, lens, partial(self.eye.see, shown, head))
