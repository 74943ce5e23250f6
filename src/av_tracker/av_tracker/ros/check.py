"""Listens to the sensors through the nodes' own subscriptions, so that `check` sees what they would."""

import time
from contextlib import ExitStack
from pathlib import Path

import rclpy
from rclpy.parameter import Parameter

from av_localization.audio.block import STEP_S
from av_localization.config.rig import Camera
from av_localization.ros.diagnostics import OK
from av_localization.ros.node import Node
from av_localization.ros.sensors import AudioInput, CameraInput
from av_localization.ros.transport import connected
from av_tracker.core.settings import Settings
from av_tracker.inspection.summary import Inspection, for_inspection
from av_tracker.pipeline import Pipeline
from av_tracker.ros.pose_input import PoseInput
from av_tracker.tf.decoder import PICTURE_LINK, SOUND_LINK, sensor_link

_READ_S = 0.05


class _Check(Node[Settings]):
    def __init__(self, rig: Path, settings: Settings) -> None:
        values = {"rig": str(rig), "sight.restamp": settings.sight.restamp} | {
            f"{section}.{key}": value
            for section in ("audio", "frames")
            for key, value in getattr(settings, section)
        }
        overrides = [Parameter(name, value=value) for name, value in values.items()]
        super().__init__("check", Settings, parameter_overrides=overrides)
        self._pipeline = Pipeline(self.rig, for_inspection(settings))
        self._inspection = Inspection(self._pipeline, {})
        self._audio = AudioInput(self) if self.rig.array else None
        self._camera, self._poses = CameraInput(self), PoseInput(self, self._pipeline.scheduler.poses)
        # The verdict comes at the end, and is nothing for a running robot's /diagnostics.
        for name in ("audio", "camera", "poses") if self._audio else ("camera", "poses"):
            self.diagnostics.forget(name)
        self.every(_READ_S, self._read)

    def _read(self) -> None:
        audio, now = self._audio, self.now()
        blocks = audio.take() if audio else []
        frames = self._camera.take((block.time + STEP_S / 2, now) for block in blocks)
        links = [sensor_link(PICTURE_LINK, self._camera.decoder.frame_id)]
        links += [sensor_link(SOUND_LINK, audio.decoder.frame_id)] if audio else []
        for item in (*links, *self._poses.take(), *frames, *blocks):
            for product in self._pipeline.push(item):
                self._inspection.take(product)
        self._inspection.log.note(audio.faults if audio else [])

    def conclude(self) -> dict[str, str]:
        inspection, audio, camera = self._inspection, self._audio, self._camera
        statuses = [self._poses.status()]
        if camera.topic.published or self.rig.camera != Camera() or not audio:
            statuses.insert(0, camera.topic_status())
            inspection.sources["Camera"] = camera.topic.name
        if audio:
            statuses.insert(0, audio.topic_status())
            inspection.sources["Sound"] = f"{audio.topic.name}, {statuses[0].values.get('format')}"
        inspection.log.note([status.message for status in statuses if status.level != OK] + camera.faults)
        inspection.close()
        return inspection.inputs


def inspect_topics(rig: Path, settings: Settings, seconds: float, ros_args: list[str]) -> dict[str, str]:
    """Log the faults, and return a line for each input."""
    with connected(ros_args), ExitStack() as cleanup:
        node = _Check(rig, settings)
        cleanup.callback(node.destroy_node)
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            rclpy.spin_once(node, timeout_sec=_READ_S)
        return node.conclude()
