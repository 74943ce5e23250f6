"""Microphones in, sound evidence out."""

from av_msgs.msg import SoundEvidence

from av_localization.audio.interface import make_sound_stage
from av_localization.config.settings import SensorSettings
from av_localization.ros.diagnostics import Status
from av_localization.ros.messages import EVIDENCE_DEPTH, to_message
from av_localization.ros.node import Node
from av_localization.ros.pump import Pump
from av_localization.ros.sensors import AudioInput


class SoundNode(Node[SensorSettings]):
    uses = ("audio", "sound_stage")

    def __init__(self) -> None:
        super().__init__("sound", SensorSettings)
        if self.rig.array is None:
            self.diagnostics.watch("audio", lambda: Status(message="The rig has no microphones."))
            return
        self._evidence = self.create_publisher(SoundEvidence, "sound_evidence", EVIDENCE_DEPTH)
        self._stage = make_sound_stage(self.rig, self.settings)
        self._audio = AudioInput(self)
        Pump(self, lambda seconds: self._audio.topic.wait(seconds), self._read_audio)

    def _read_audio(self) -> float:
        """The node then sleeps through the chunks that cannot complete a block."""
        blocks = self._audio.take()
        rest_s = self._audio.assembler.missing_s - self._audio.topic.age_s
        self._stage.settings = self.settings
        for block in blocks:
            self._evidence.publish(to_message(self._stage.process(block), self._audio.decoder.frame_id))
        return rest_s
