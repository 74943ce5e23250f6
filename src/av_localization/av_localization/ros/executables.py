"""The entry points of this package's executables."""

from av_localization.ros.process import run
from av_localization.ros.transport import SMALL_PACKETS


def sound() -> int:
    return run("av_localization.ros.sound_node:SoundNode", SMALL_PACKETS)


def vision() -> int:
    return run("av_localization.ros.vision_node:VisionNode", SMALL_PACKETS)


def capture() -> int:
    return run("av_localization.ros.capture_node:CaptureNode")
