"""Listens to the sensors through the nodes' own subscriptions, so that `check` sees what they would."""

import time
from contextlib import ExitStack
from pathlib import Path

import rclpy
from rclpy.parameter import Parameter

from av_localization.config.rig import Camera
from av_localization.ros.diagnostics import OK
from av_localization.ros.node import Node
from av_localization.ros.sensors import AudioInput, CameraInput
from av_localization.ros.transport import connected
from av_tracker.core.settings import Settings
from av_tracker.inspection.summary import Inspection
from av_tracker.ros.pose_input import PoseInput
from av_tracker.tf.decoder import PICTURE_LINK, SOUND_LINK, sensor_link

_READ_S = 0.05


class _Check(Node[Settings]):
    def __init__(self, rig: Path, settings: Settings) -> None:
        values = {"rig": str(rig)} | {
            f"{section}.{key}": value
            for section in ("audio", "frames")
            for key, value in getattr(settings, section)
        }
        overrides = [Parameter(name, value=value) for name, value in values.items()]
        super().__init__("check", Settings, parameter_overrides=overrides)
        self.inspection = Inspection(self.rig, self.settings)
        self._audio = AudioInput(self) if self.rig.array else None
        self._camera, self._poses = CameraInput(self), PoseInput(self)
        # The verdict comes at the end, and is nothing for a running robot's /diagnostics.
        for name in ("audio", "camera", "poses"):
            self.diagnostics.forget(name)
        self.every(_READ_S, self._read)

    def _read(self) -> None:
        blocks = self._audio.take() if self._audio else []
        for item in (*self._poses.take(), *blocks, *self._camera.take()):
            self.inspection.take(item)
        if self._audio:
            self.inspection.faults.note(self._audio.assembler.faults)

    def conclude(self) -> Inspection:
        inspection, audio, camera = self.inspection, self._audio, self._camera
        inspection.formats["Camera"] = camera.topic.name
        inspection.take(sensor_link(PICTURE_LINK, camera.decoder.frame_id))
        statuses = [self._poses.status()]
        if camera.topic.published or self.rig.camera != Camera() or not audio:
            statuses.append(camera.status())
        if audio:
            statuses.append(status := audio.status())
            inspection.formats["Sound"] = f"{audio.topic.name}, {status.values.get('format')}"
            inspection.take(sensor_link(SOUND_LINK, audio.decoder.frame_id))
        for status in reversed(statuses):
            # A status joins its faults into one line, so it may repeat those that were noted on the way.
            message = status.message
            for known in inspection.faults.lines:
                message = message.replace(known, "")
            inspection.faults.note([message.strip()] if status.level != OK and message.strip() else [])
        if inspection.time is not None:
            inspection.faults.note(inspection.poses.faults(inspection.time))
        return inspection


def inspect_topics(rig: Path, settings: Settings, seconds: float, ros_args: list[str]) -> Inspection:
    with connected(ros_args), ExitStack() as cleanup:
        node = _Check(rig, settings)
        cleanup.callback(node.destroy_node)
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            rclpy.spin_once(node, timeout_sec=_READ_S)
        return node.conclude()
