"""Pictures in, sight evidence out."""

from collections.abc import Callable

from av_msgs import msg as av_msgs

from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.inputs import Frame
from av_localization.ros.messages import EVIDENCE_DEPTH, from_message, to_message
from av_localization.ros.node import Node
from av_localization.ros.sensors import CameraInput
from av_localization.ros.topic import Topic
from av_localization.vision.interface import make_sight_stage

REST_S = 0.06
BEHIND_S = 0.2
"""A picture this much older than the newest is shed."""


class VisionNode(Node[SensorSettings]):
    def __init__(self, deliver: Callable[[tuple[SightEvidence, str]], object] | None = None) -> None:
        """`deliver` also gets each piece of evidence, with its picture, and the camera's frame."""
        super().__init__("vision", SensorSettings)
        self._deliver = deliver
        self._evidence = self.create_publisher(av_msgs.SightEvidence, "sight_evidence", EVIDENCE_DEPTH)
        self._stage = make_sight_stage(self.rig, self.settings)
        self._sounds = Topic(self, "sound_evidence", "av_msgs/msg/SoundEvidence", 5)
        self._camera = CameraInput(self, self._see)

    def _see(self) -> None:
        with self.throttled(REST_S):
            self._examine(self._camera.take())

    def _examine(self, frames: list[Frame]) -> None:
        self._stage.settings = self.settings
        for sound in self._sounds.take():
            self._stage.cue(from_message(SoundEvidence, sound))
        for frame in frames:
            if frames[-1].time - frame.time < BEHIND_S and (sight := self._stage.process(frame)):
                if self._deliver:
                    self._deliver((sight, self._camera.decoder.frame_id))
                self._evidence.publish(to_message(sight, self._camera.decoder.frame_id))
