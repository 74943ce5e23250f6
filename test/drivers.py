"""Turns the messages of the usual drivers into those of others. Each is an `alter` for a bag or a robot."""

from dataclasses import replace
from fractions import Fraction

import av
import numpy as np

from av_localization.audio.pcm import PcmFormat
from av_tracker.recordings.bag.encoder import AUDIO_INFO_TOPIC, AUDIO_TOPIC, IMAGE_TOPIC, Message


def restamped(message, seconds):
    stamp = message.fields["header"]["stamp"]
    sec, nanosec = divmod(stamp["sec"] * 10**9 + stamp["nanosec"] + round(seconds * 1e9), 10**9)
    header = message.fields["header"] | {"stamp": {"sec": sec, "nanosec": nanosec}}
    return replace(message, fields=message.fields | {"header": header})


class _Sound:
    """From 16 kHz."""

    def __call__(self, message):
        if message.topic == AUDIO_INFO_TOPIC:
            self.channels = message.fields["channels"]
            self.format = PcmFormat(self.channels, 16000, message.fields["sample_format"])
            return []
        if message.topic != AUDIO_TOPIC:
            return [message]
        samples = np.rint(self.format.decode(message.fields["audio"]["data"]) * 32768).astype(np.int16)
        return self.convert(samples, lambda count: restamped(message, count / 16000).fields["header"])


class Naoqi(_Sound):
    def convert(self, samples, header_after):
        form = {"frequency": 16000, "channel_map": bytes(range(self.channels))}
        fields = {"header": header_after(len(samples)), **form, "data": samples.ravel().tolist()}
        return [Message("/audio", "naoqi_bridge_msgs/msg/AudioBuffer", fields)]


class TopicPerChannel(_Sound):
    def convert(self, samples, _):
        waves = {"/audio": samples[:, 0]} | {f"/audio/channel{n}": wave for n, wave in enumerate(samples.T)}
        kind = "audio_common_msgs/msg/AudioData"
        return [Message(topic, kind, {"data": wave.tobytes()}) for topic, wave in waves.items()]


class Hark(_Sound):
    """Frames that advance by 160 samples."""

    def __init__(self, length=512):
        self.length, self.frame = length, None

    def convert(self, samples, header_after):
        self.frame = np.zeros((self.length, self.channels)) if self.frame is None else self.frame
        for end in range(160, len(samples) + 1, 160):
            self.frame = np.vstack([self.frame, samples[end - 160 : end]])[-self.length :]
            waves = [{"wavedata": wave.tolist()} for wave in self.frame.T]
            fields = {"header": header_after(end), "nch": self.channels, "length": self.length, "src": waves}
            yield Message("/HarkWave", "hark_msgs/msg/HarkWave", fields)


class Packets:
    """From plain BGR pictures, as ffmpeg_image_transport makes them."""

    def __init__(self, **options):
        self.options, self.coder, self.headers = options or {"tune": "zerolatency"}, None, []

    def __call__(self, message):
        if message.topic != IMAGE_TOPIC:
            return [message]
        size = {key: message.fields[key] for key in ("width", "height")}
        if not self.coder:
            self.coder = av.CodecContext.create("libx264", "w")
            self.coder.width, self.coder.height = size.values()
            self.coder.pix_fmt, self.coder.time_base = "yuv420p", Fraction(1, 25)
            self.coder.options = {"g": "10", "preset": "veryfast"} | self.options
        image = np.frombuffer(message.fields["data"], np.uint8).reshape(size["height"], size["width"], 3)
        picture = av.VideoFrame.from_ndarray(image, "bgr24").reformat(format="yuv420p")
        picture.pts = len(self.headers)
        self.headers.append(message.fields["header"])
        common = size | {"encoding": "h264;yuv420p;bgr8;bgr8"}
        return [
            Message(
                f"{IMAGE_TOPIC}/ffmpeg",
                "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
                common | {"header": self.headers[packet.pts], "pts": packet.pts, "data": bytes(packet)},
            )
            for packet in self.coder.encode(picture)
        ]
