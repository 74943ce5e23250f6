"""Turns the audio messages of every known driver into chunks.

Messages are told apart by their fields, so those of rclpy and those of a bag take the same path.
"""

from typing import Any

import numpy as np

from av_localization.audio.pcm import Framer, PcmFormat
from av_localization.config.settings import AudioSettings
from av_localization.core.geometry import Array
from av_localization.core.inputs import AudioChunk
from av_localization.core.time import stamp_of
from av_localization.errors import InputError

STAMPED_TYPES = (
    "audio_common_msgs/msg/AudioDataStamped",
    "audio_common_msgs/msg/AudioStamped",
    "audio_utils_msgs/msg/AudioFrame",
    "audio_utils/msg/AudioFrame",
    "naoqi_bridge_msgs/msg/AudioBuffer",
    "hark_msgs/msg/HarkWave",
)
UNSTAMPED_TYPES = ("audio_common_msgs/msg/AudioData", "audio_common_msgs/msg/Audio")
INFO_TYPE = "audio_common_msgs/msg/AudioInfo"

# mgonzs13's driver gives PortAudio's code for the format, and fills the array of that type.
_PORTAUDIO = {
    1: ("F32LE", "float32_data"),
    2: ("S32LE", "int32_data"),
    8: ("S16LE", "int16_data"),
    16: ("S8", "int8_data"),
    32: ("U8", "uint8_data"),
}
_AUDIO_UTILS = {
    "signed_8": "S8",
    "unsigned_8": "U8",
    "signed_16": "S16LE",
    "signed_24": "S24LE",
    "signed_padded_24": "S24_32LE",
    "signed_32": "S32LE",
    "float": "F32LE",
    "double": "F64LE",
}
_NO_RATE = "The sound's messages do not give its rate. Set audio.rate; HARK's usual one is 16000."
_LEAST_OVERLAP = 16
_NO_FORMAT = (
    "No AudioInfo message gives the sound's format. Publish or record the driver's audio_info topic, "
    "or set audio.channels, audio.rate and audio.sample_format."
)


class AudioDecoder:
    """One audio topic. `decode` raises `InputError` for as long as the stream cannot be used."""

    def __init__(self, settings: AudioSettings) -> None:
        self._settings = settings
        self._info: Any = None
        self._stated: tuple[int, int, str] | None = None
        self._framer = Framer(1)
        self._hark = _HarkFrames()
        self.format: PcmFormat | None = None
        self.frame_id = ""

    def read_info(self, message: Any) -> None:
        """Take the format from an `AudioInfo`."""
        if hasattr(message, "coding_format"):
            self._info = message

    def decode(self, message: Any, received: float) -> AudioChunk | None:
        """The message's samples, if it completes any. `received` stands in for a missing stamp."""
        data, stated = self._unpack(message)
        if self.format is None or stated != self._stated:
            self.format, self._stated = self._agreed_format(*stated), stated
            self._framer = Framer(self.format.frame_bytes)
        frames, earlier = self._framer.push(data)
        if not frames:
            return None
        samples, rate = self.format.decode(frames), self.format.rate
        time = received - (len(samples) - earlier) / rate
        if hasattr(message, "header"):
            self.frame_id = message.header.frame_id
            if any(hasattr(message, field) for field in ("frame_sample_count", "channel_map", "nch")):
                # audio_utils, NAOqi and HARK stamp a chunk when it is complete.
                time = stamp_of(message, received) - (len(samples) - earlier) / rate
            else:
                time = stamp_of(message, time)
        return AudioChunk(time - earlier / rate - self._settings.delay_s, samples, rate)

    def _unpack(self, message: Any) -> tuple[bytes, tuple[int, int, str]]:
        """The bytes, and what messages say of their channels, rate and sample format."""
        if hasattr(message, "frame_sample_count"):
            name = _AUDIO_UTILS.get(message.format, message.format)
            return bytes(message.data), (message.channel_count, message.sampling_frequency, name)
        if hasattr(message, "channel_map"):
            return bytes(message.data), (len(message.channel_map), message.frequency, "S16LE")
        if hasattr(message, "nch"):
            if not self._settings.rate:
                raise InputError(_NO_RATE)
            return self._hark.new_samples(message).tobytes(), (len(message.src), 0, "F32LE")
        audio = getattr(message, "audio", message)
        if hasattr(audio, "audio_data"):
            code = audio.info.format
            name, field = _PORTAUDIO.get(code, (f"PortAudio {code}", "uint8_data"))
            return bytes(getattr(audio.audio_data, field)), (audio.info.channels, audio.info.rate, name)
        if not hasattr(audio, "data"):
            raise InputError("This AudioData has no format. Use the driver's AudioStamped topic.")
        if (info := self._info) is None:
            return bytes(audio.data), (0, 0, "")
        if info.coding_format.lower() not in ("wave", "wav", "raw", "pcm", ""):
            raise InputError(
                f"The sound is coded as {info.coding_format}, which holds no directions. Start the capture "
                "node with format:=wave and all of the device's channels."
            )
        return bytes(audio.data), (info.channels, info.sample_rate, info.sample_format)

    def _agreed_format(self, channels: int, rate: int, sample_format: str) -> PcmFormat:
        """What the messages say, with the settings standing in for what they leave out."""
        own = self._settings
        stated, given = _spelt(sample_format), _spelt(own.sample_format)
        for key, theirs, ours in (
            ("channels", channels, own.channels),
            ("rate", rate, own.rate),
            ("sample_format", stated, given),
        ):
            if theirs and ours and theirs != ours:
                raise InputError(
                    f"The driver says that {key} is {theirs}, but the setting audio.{key} is {ours}. "
                    "Remove the setting, or mend the driver's."
                )
        agreed = (channels or own.channels, rate or own.rate, stated or given)
        if not all(agreed):
            raise InputError(_NO_FORMAT)
        return PcmFormat(*agreed)


class _HarkFrames:
    """HARK sends its analysis frames, and does not say by how much they overlap: usually 352 of 512."""

    def __init__(self) -> None:
        self._last: Array = np.zeros((0, 0), np.float32)
        self._overlap = 0

    def new_samples(self, message: Any) -> Array:
        """(n, channels) within ±1. HARK's floats are on the scale of 16-bit integers."""
        if len({len(wave.wavedata) for wave in message.src}) != 1:
            raise InputError("The channels of a HarkWave differ in length. Check the node that publishes it.")
        frame = np.column_stack([wave.wavedata for wave in message.src]).astype("<f4")
        last, self._last = self._last, frame
        if last.shape == frame.shape and len(frame) and not self._overlap:
            starts = np.flatnonzero((last[1:-_LEAST_OVERLAP] == frame[0]).all(axis=1)) + 1
            # Silence repeats itself at every start, and so tells nothing.
            repeats = [len(last) - n for n in starts[:3] if np.array_equal(last[n:], frame[: len(last) - n])]
            self._overlap = repeats[0] if len(repeats) == 1 and np.ptp(frame[: repeats[0]], 0).any() else 0
        return frame[self._overlap :] / np.float32(32768)


def _spelt(sample_format: str) -> str:
    """ALSA's S16_LE is GStreamer's S16LE. Their names for 24 bits differ in meaning, so those are left."""
    name = sample_format.upper()
    return name if name.startswith("S24") else name.replace("_LE", "LE")
