"""Microphones in, sound evidence out."""

from av_msgs.msg import SoundEvidence

from av_localization.audio.block import STEP_S
from av_localization.audio.interface import make_sound_stage
from av_localization.config.settings import SensorSettings
from av_localization.ros.diagnostics import Status
from av_localization.ros.messages import EVIDENCE_DEPTH, to_message
from av_localization.ros.node import Node
from av_localization.ros.sensors import AudioInput

REST_S = 0.85 * STEP_S
"""After a block, the node sleeps through the chunks that cannot complete the next."""


class SoundNode(Node[SensorSettings]):
    uses = ("audio", "sound_stage")

    def __init__(self) -> None:
        super().__init__("sound", SensorSettings)
        if self.rig.array is None:
            self.diagnostics.watch("audio", lambda: Status(message="The rig has no microphones."))
            return
        self._evidence = self.create_publisher(SoundEvidence, "sound_evidence", EVIDENCE_DEPTH)
        self._stage = make_sound_stage(self.rig, self.settings)
        self._audio = AudioInput(self, self._read_audio)

    def _read_audio(self) -> None:
        if blocks := self._audio.take():
            with self.throttled(REST_S):
                self._stage.settings = self.settings
                for block in blocks:
                    self._evidence.publish(
                        to_message(self._stage.process(block), self._audio.decoder.frame_id)
                    )
