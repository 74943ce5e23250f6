"""A sound card as the topics of the ros-drivers capture node, so that no other audio driver is needed."""

import array
import time
from typing import Any

from audio_common_msgs.msg import AudioData, AudioDataStamped, AudioInfo
from rclpy.qos import DurabilityPolicy, QoSProfile

from av_localization.audio.block import RATE
from av_localization.config.settings import SensorSettings
from av_localization.errors import InputError
from av_localization.ros.diagnostics import ERROR, OK, WARN, Status
from av_localization.ros.messages import to_header
from av_localization.ros.node import Node

try:
    import sounddevice
except (ImportError, OSError) as error:
    raise InputError(f"{error}. Install apt's libportaudio2 and pip's sounddevice.") from None

CHUNK_S = 0.01
STALL_S = 1.0
ANY_CHANNELS = 32
"""A software device offers this many channels or more, and mixes whatever is asked for."""


class CaptureNode(Node[SensorSettings]):
    """Keeps looking for the card until it is there, also after it has been unplugged."""

    uses = ("capture",)

    def __init__(self) -> None:
        super().__init__("capture", SensorSettings)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._info = self.create_publisher(AudioInfo, "audio/audio_info", latched)
        self._audio = self.create_publisher(AudioDataStamped, "audio/audio_stamped", 200)
        self._stream: Any = None
        self._status = Status()
        self._received = self._overflowed = -STALL_S
        self.diagnostics.watch("sound card", self._report)
        self._keep_open()
        self.every(STALL_S / 2, self._keep_open)

    def destroy_node(self) -> None:
        self._close()
        super().destroy_node()

    def _keep_open(self) -> None:
        if self._stream and time.monotonic() - self._received < STALL_S:
            return
        self._close()
        try:
            self._open(self._choose())
        except InputError as error:
            self._status = Status(ERROR, str(error))
        except sounddevice.PortAudioError as error:
            self._status = Status(ERROR, f"{error.args[0]}. Check capture.channels and capture.rate.")

    def _choose(self) -> dict[str, Any]:
        # PortAudio lists the cards only as it starts.
        sounddevice._terminate()
        sounddevice._initialize()
        cards = [card for card in sounddevice.query_devices() if card["max_input_channels"]]
        if wanted := self.settings.capture.device.lower():
            what = f"is named {wanted!r}"
            fitting = [card for card in cards if wanted == card["name"].lower()]
            fitting = fitting or [card for card in cards if wanted in card["name"].lower()]
        else:
            needed = max(self.rig.array.channels) + 1 if self.rig.array else 1
            what = f"has the rig's {needed} channels"
            fitting = [
                card for card in cards if "(hw:" in card["name"] and card["max_input_channels"] >= needed
            ]
        if len(fitting) == 1:
            return fitting[0]
        names = ", ".join(repr(card["name"]) for card in fitting or cards)
        remedy = f"Set capture.device to one of {names}" if names else "Plug it in, and stop whatever uses it"
        raise InputError(f"{'More than one' if fitting else 'No free'} sound card {what}. {remedy}.")

    def _open(self, card: dict[str, Any]) -> None:
        settings = self.settings.capture
        if not settings.channels and card["max_input_channels"] >= ANY_CHANNELS:
            raise InputError(f"{card['name']!r} takes any number of channels. Set capture.channels.")
        channels = settings.channels or card["max_input_channels"]
        form = {"device": card["index"], "channels": channels, "dtype": "int32"}
        self._rate = settings.rate or _best_rate(card, form)
        self._stream = sounddevice.RawInputStream(
            self._rate, round(self._rate * CHUNK_S), callback=self._publish, **form
        )
        self._info.publish(
            AudioInfo(channels=channels, sample_rate=self._rate, sample_format="S32LE", coding_format="wave")
        )
        self._received = time.monotonic()
        self._stream.start()
        self._status = Status(values={"device": card["name"], "channels": channels, "rate_hz": self._rate})
        self.get_logger().info(f"Capturing {channels} channels at {self._rate} Hz from {card['name']}")

    def _close(self) -> None:
        if self._stream:
            self._stream.close()
            self._stream = None

    def _publish(self, data: Any, frames: int, times: Any, flags: Any) -> None:
        """Called by PortAudio, on its own thread."""
        self._received = time.monotonic()
        if flags.input_overflow:
            self._overflowed = self._received
        # Some drivers give no time of capture, but the first sample is at least a chunk old.
        age = times.currentTime - times.inputBufferAdcTime if times.inputBufferAdcTime else 0.0
        header = to_header(self.now() - max(age, frames / self._rate))
        self._audio.publish(AudioDataStamped(header=header, audio=AudioData(data=array.array("B", data[:]))))

    def _report(self) -> Status:
        if self._status.level == OK and time.monotonic() - self._overflowed < 5:
            return Status(
                WARN, "The card's buffer overflowed and sound was lost. Free some CPU.", self._status.values
            )
        return self._status


def _best_rate(card: dict[str, Any], form: dict[str, Any]) -> int:
    try:
        sounddevice.check_input_settings(samplerate=RATE, **form)
    except sounddevice.PortAudioError:
        return round(card["default_samplerate"])
    return RATE
