"""Pictures in, sight evidence out."""

from collections.abc import Callable
from contextlib import suppress

from av_msgs import msg as av_msgs

from av_localization.audio.block import STEP_S
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.ros.diagnostics import WARN, Status
from av_localization.ros.messages import EVIDENCE_DEPTH, from_message, from_pose, to_message
from av_localization.ros.node import Node
from av_localization.ros.pump import Pump
from av_localization.ros.sensors import CameraInput
from av_localization.ros.topic import Topic
from av_localization.vision.interface import ORIENT_EVERY_S
from av_localization.vision.sight import Sight

BEHIND_S = 0.2
"""A picture this much older than the newest is shed."""


class VisionNode(Node[SensorSettings]):
    uses = ("sight_stage", "sight.restamp")

    def __init__(self, deliver: Callable[[tuple[SightEvidence, str]], object] | None = None) -> None:
        """`deliver` also gets each piece of evidence, with its picture, and the camera's frame."""
        super().__init__("vision", SensorSettings)
        self._deliver = deliver
        self._evidence = self.create_publisher(av_msgs.SightEvidence, "sight_evidence", EVIDENCE_DEPTH)
        self._sight = Sight(self.rig, self.settings)
        self._sounds = Topic(self, "sound_evidence", "av_msgs/msg/SoundEvidence", 5)
        # Read only for the camera's pose, which tells which way is up. The tracker alone follows TF.
        self._tracks = Topic(self, "tracks", "av_msgs/msg/Tracks", 1)
        self._camera = CameraInput(self)
        self.diagnostics.watch("camera", self._status)
        self.every(ORIENT_EVERY_S, self._orient)
        Pump(self, self._camera.topic.wait, self._examine)

    def _examine(self) -> float:
        """The node then sleeps through the pictures that the stage would pass over."""
        self._sight.stage.settings = self.settings
        sounds = [(from_message(SoundEvidence, sound), at) for sound, at in self._sounds.take_timed()]
        for sound, _ in sounds:
            self._sight.cue(sound)
        frames = self._camera.take((sound.time + STEP_S / 2, at) for sound, at in sounds)
        rest_s, age_s = 0.0, self._camera.topic.age_s
        for frame in frames:
            behind_s = frames[-1].time - frame.time
            if behind_s < BEHIND_S and (sight := self._sight.process(frame)):
                if self._deliver:
                    self._deliver((sight, self._camera.decoder.frame_id))
                self._evidence.publish(to_message(sight, self._camera.decoder.frame_id))
                rest_s = 1 / self.settings.sight.rate_hz - behind_s - age_s
        return rest_s

    def _orient(self) -> None:
        for tracks in self._tracks.take():
            with suppress(ValueError):  # A quaternion that is no rotation.
                if tracks.has_camera_pose:
                    self._sight.orient(from_pose(tracks.camera_pose))

    def _status(self) -> Status:
        return self._camera.topic_status().with_faults(WARN, self._sight.faults + self._camera.faults)
