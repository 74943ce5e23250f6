"""The entry points of this package's executables."""

from av_localization.ros.process import run


def sound() -> int:
    return run("av_localization.ros.sound_node:SoundNode")


def vision() -> int:
    return run("av_localization.ros.vision_node:VisionNode")


def capture() -> int:
    return run("av_localization.ros.capture_node:CaptureNode")
