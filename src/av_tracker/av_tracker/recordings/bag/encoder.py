"""Turns inputs back into the messages that real drivers send, as plain fields for a bag or a publisher."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from av_localization.audio.pcm import PcmFormat
from av_localization.config.rig import Rig
from av_localization.core.inputs import AudioChunk, Frame, HeadAngle, Input, Playback, Transform
from av_tracker.recordings.protocol import EPOCH
from av_tracker.tf.decoder import JOINT_TYPE, PICTURE_LINK, SOUND_LINK, TF_TYPES
from av_tracker.tf.settings import FrameSettings

AUDIO_TOPIC = "/audio/audio_stamped"
AUDIO_INFO_TOPIC = "/audio/audio_info"
PLAYBACK_TOPIC = "/playback/audio_stamped"
PLAYBACK_INFO_TOPIC = "/playback/audio_info"
IMAGE_TOPIC = "/image_raw"
CAMERA_INFO_TOPIC = "/camera_info"
JOINT_TOPIC = "/joint_states"
SPEAKING_TOPIC = "/robot_speaking"


@dataclass(frozen=True)
class Message:
    topic: str
    type: str
    fields: dict[str, Any]
    """Nested messages are dicts and `uint8[]` is bytes. What is left out keeps its default."""
    latched: bool = False


def nanoseconds(time: float, epoch: float = EPOCH) -> int:
    return round(epoch * 1e9) + round(time * 1e9)


class Encoder:
    """Stamps are `epoch` plus the input's time. Pictures go as JPEG if `compressed`, else as bgr8."""

    def __init__(
        self,
        rig: Rig,
        frames: FrameSettings | None = None,
        epoch: float = EPOCH,
        compressed: bool = True,
        sample_format: str = "F32LE",
    ) -> None:
        self.epoch = epoch
        self._camera, self._compressed, self._sample_format = rig.camera, compressed, sample_format
        frames = frames or FrameSettings()
        self._joints = [frames.joint or "head_yaw", *filter(None, [frames.tilt_joint])]
        self._frame_ids = {SOUND_LINK: frames.array, PICTURE_LINK: frames.camera}
        self._formats: dict[str, PcmFormat] = {}
        self._static: dict[str, dict[str, Any]] = {}

    def encode(self, item: Input) -> list[Message]:
        if isinstance(item, AudioChunk):
            return self._sound(item, AUDIO_TOPIC, AUDIO_INFO_TOPIC)
        if isinstance(item, Playback):
            return self._sound(item, PLAYBACK_TOPIC, PLAYBACK_INFO_TOPIC)
        if isinstance(item, Frame):
            return self._picture(item)
        if isinstance(item, Transform):
            return self._transform(item)
        if isinstance(item, HeadAngle):
            position = [float(item.yaw), float(item.pitch)][: len(self._joints)]
            fields = {"header": self._header(item.time), "name": self._joints, "position": position}
            return [Message(JOINT_TOPIC, JOINT_TYPE, fields)]
        return [Message(SPEAKING_TOPIC, "std_msgs/msg/Bool", {"data": bool(item.speaking)})]

    def _header(self, time: float, frame_id: str = "") -> dict[str, Any]:
        sec, nanosec = divmod(nanoseconds(time, self.epoch), 10**9)
        return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame_id}

    def _sound(self, chunk: AudioChunk | Playback, topic: str, info_topic: str) -> list[Message]:
        pcm = PcmFormat(chunk.samples.shape[1], int(chunk.rate), self._sample_format)
        header = self._header(chunk.time, self._frame_ids[SOUND_LINK])
        fields = {"header": header, "audio": {"data": pcm.encode(chunk.samples)}}
        sound = Message(topic, "audio_common_msgs/msg/AudioDataStamped", fields)
        if pcm == self._formats.get(topic):
            return [sound]
        self._formats[topic] = pcm
        info = {
            "channels": pcm.channels,
            "sample_rate": pcm.rate,
            "sample_format": pcm.sample_format,
            "coding_format": "wave",
        }
        return [Message(info_topic, "audio_common_msgs/msg/AudioInfo", info, latched=True), sound]

    def _picture(self, frame: Frame) -> list[Message]:
        # Whoever reads the message takes the camera's delay off again.
        header = self._header(frame.time + self._camera.delay_s, self._frame_ids[PICTURE_LINK])
        lens = frame.lens
        info: dict[str, Any] = {"header": header, "width": lens.width, "height": lens.height}
        if self._compressed:
            import cv2

            data = cv2.imencode(".jpg", frame.image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()
            fields = {"header": header, "format": "bgr8; jpeg compressed bgr8", "data": data}
            picture = Message(f"{IMAGE_TOPIC}/compressed", "sensor_msgs/msg/CompressedImage", fields)
        else:
            fields = info | {"encoding": "bgr8", "step": 3 * lens.width, "data": frame.image.tobytes()}
            picture = Message(IMAGE_TOPIC, "sensor_msgs/msg/Image", fields)
        # A lens that is only a guess stays all zero, as an uncalibrated driver leaves it.
        if self._camera.horizontal_fov_deg or lens != self._camera.lens(lens.width, lens.height):
            k = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]], float)
            info |= {
                "distortion_model": "rational_polynomial" if len(lens.distortion) > 5 else "plumb_bob",
                "d": [float(value) for value in lens.distortion] + [0.0] * (5 - len(lens.distortion)),
                "k": k.ravel().tolist(),
                "r": np.eye(3).ravel().tolist(),
                "p": np.column_stack([k, np.zeros(3)]).ravel().tolist(),
            }
        return [Message(CAMERA_INFO_TOPIC, "sensor_msgs/msg/CameraInfo", info), picture]

    def _transform(self, edge: Transform) -> list[Message]:
        if edge.child in self._frame_ids:
            self._frame_ids[edge.child] = edge.parent
            return []
        fields = {
            "header": self._header(edge.time, edge.parent),
            "child_frame_id": edge.child,
            "transform": {
                "translation": dict(zip("xyz", map(float, edge.pose.translation), strict=True)),
                "rotation": dict(zip("xyzw", map(float, edge.pose.quaternion), strict=True)),
            },
        }
        if not edge.static:
            return [Message("/tf", TF_TYPES[0], {"transforms": [fields]})]
        # A late subscriber gets only the last latched message, so each holds all the edges so far.
        self._static[edge.child] = fields
        return [Message("/tf_static", TF_TYPES[0], {"transforms": list(self._static.values())}, latched=True)]
