"""Publishes each person's voice as it is spoken, and each utterance when it has ended."""

from dataclasses import dataclass

from audio_common_msgs import msg as audio_msgs
from av_msgs import msg as av_msgs
from geometry_msgs.msg import Point
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile

from av_localization.audio.block import RATE
from av_localization.ros.diagnostics import WARN, Status
from av_localization.ros.messages import to_floats, to_header, to_stamp, to_xyz
from av_localization.ros.node import Node
from av_localization.ros.sensors import AudioInput
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.outputs.hri import voice_id
from av_tracker.ros.fields import filled
from av_tracker.ros.messages import to_track
from av_tracker.ros.tracks_input import TracksInput
from av_tracker.voices.separator import HISTORY_STEPS, PCM, Separator, VoiceChunk
from av_tracker.voices.utterances import Utterance, Utterances

# A voice's topic may be younger than its first syllables. Subscribers that ask for the past get them.
_KEPT = QoSProfile(depth=HISTORY_STEPS, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_CAN_STREAM = hasattr(audio_msgs, "AudioDataStamped")
_OTHER_PACKAGE = "Only utterances are published. For live voices, install ros-drivers' audio_common_msgs."


@dataclass(frozen=True)
class _Stream:
    stamped: Publisher
    hri: Publisher


class VoiceNode(Node[Settings]):
    uses = ("audio", "voices")

    def __init__(self) -> None:
        super().__init__("voices", Settings)
        self._audio = AudioInput(self)
        assert self.rig.array, "AudioInput refuses a rig without one"
        self._separator = Separator(self.rig.array, self.settings.voices)
        self._utterances = Utterances(self.settings.voices)
        self._finished = self.create_publisher(av_msgs.Utterance, "utterances", 10)
        self._streams: dict[int, _Stream] = {}
        self._origin = Point()
        self._tracks = TracksInput(self, HISTORY_STEPS, self._follow, merges=True)
        self.diagnostics.watch("tracks", self._tracks.status)
        self.periodic_jobs += [self._read_audio, self._end_if_stale]
        if _CAN_STREAM:
            info = audio_msgs.AudioInfo(
                channels=1, sample_rate=RATE, sample_format=PCM.sample_format, coding_format="wave"
            )
            self.create_publisher(audio_msgs.AudioInfo, "voices/audio_info", _KEPT).publish(info)
        else:
            self.diagnostics.watch("streams", lambda: Status(WARN, _OTHER_PACKAGE))

    def _read_audio(self) -> None:
        for block in self._audio.take():
            self._separator.hear(block)

    def _follow(self, estimate: Estimate) -> None:
        self._read_audio()
        self._origin = to_xyz(Point, estimate.array_pose.translation)
        chunks = self._separator.follow(estimate)
        if _CAN_STREAM:
            # Topics open as soon as a person is there, to give subscribers time to find them.
            present = {track.id for track in estimate.tracks if track.is_person}
            staying = self._streams.keys() & {track.id for track in estimate.tracks}
            self._keep_streams(present | staying | {chunk.track_id for chunk in chunks})
            for chunk in chunks:
                self._stream(chunk)
        self._publish(self._utterances.push(estimate, chunks))

    def _end_if_stale(self) -> None:
        if self._tracks.stale:
            self._publish(self._utterances.finish())
            self._keep_streams(set())

    def _keep_streams(self, track_ids: set[int]) -> None:
        for gone in self._streams.keys() - track_ids:
            stream = self._streams.pop(gone)
            self.destroy_publisher(stream.stamped)
            self.destroy_publisher(stream.hri)
        for new in track_ids - self._streams.keys():
            self._streams[new] = _Stream(
                self.create_publisher(
                    audio_msgs.AudioDataStamped, f"voices/{voice_id(new)}/audio_stamped", _KEPT
                ),
                self.create_publisher(audio_msgs.AudioData, f"/humans/voices/{voice_id(new)}/audio", _KEPT),
            )

    def _stream(self, chunk: VoiceChunk) -> None:
        stream = self._streams[chunk.track_id]
        audio = filled(audio_msgs.AudioData(), {"data": PCM.encode(chunk.samples)})
        header = to_header(chunk.time, f"voice_{voice_id(chunk.track_id)}")
        stream.stamped.publish(audio_msgs.AudioDataStamped(header=header, audio=audio))
        stream.hri.publish(audio)

    def _publish(self, utterances: list[Utterance]) -> None:
        for utterance in utterances:
            message = av_msgs.Utterance(
                header=to_header(utterance.audio.time, self._tracks.frame_id),
                start=to_stamp(utterance.speech.start),
                end=to_stamp(utterance.speech.end),
                origin=self._origin,
                track=to_track(utterance.speech.track),
                sample_rate=RATE,
                samples=to_floats(utterance.audio.samples),
            )
            self._finished.publish(message)
