"""Microphone arrays by name, each in its maker's own axes."""

from typing import Any


def _flat(first_channel: int, *points: tuple[float, float]) -> dict[str, Any]:
    """A flat board whose microphones, at (x, y) in millimetres, are on consecutive channels."""
    return {
        "channels": tuple(range(first_channel, first_channel + len(points))),
        "positions": tuple((round(x / 1000, 6), round(y / 1000, 6), 0.0) for x, y in points),
    }


# fmt: off
PRESETS = {
    "respeaker-usb-v2": _flat(1, (-32, 0), (0, -32), (32, 0), (0, 32)) | {"playback_channels": (5,)},
    "respeaker-xvf3800": _flat(2, (33, -33), (33, 33), (-33, 33), (-33, -33)),
    "respeaker-4-mic-hat": _flat(0, (-40.5, 0), (0, 40.5), (40.5, 0), (0, -40.5)),
    "respeaker-6-mic-hat": _flat(
        0, (-23.2, 40.1), (-46.3, 0), (-23.2, -40.1), (23.2, -40.1), (46.3, 0), (23.2, 40.1)
    ),
    "matrix-creator": _flat(
        0, (20.091, -48.504), (-20.091, -48.504), (-48.504, -20.091), (-48.504, 20.091),
        (-20.091, 48.504), (20.091, 48.504), (48.504, 20.091), (48.504, -20.091),
    ),
    "minidsp-uma-8": _flat(0, (0, 0), (0, 43), (37, 21), (37, -21), (0, -43), (-37, -21), (-37, 21)),
    "minidsp-uma-16": _flat(
        0, (21, -63), (63, -63), (21, -21), (63, -21), (21, 21), (63, 21), (21, 63), (63, 63),
        (-63, 63), (-21, 63), (-63, 21), (-21, 21), (-63, -21), (-21, -21), (-63, -63), (-21, -63),
    ),
    "ps-eye": _flat(0, (0, -30), (0, 10), (0, -10), (0, 30)),
    "azure-kinect": _flat(0, (0, 0), (-40, 0), (-20, 35), (20, 35), (40, 0), (20, -35), (-20, -35)),
    "pepper": _flat(0, (-26.7, 34.3), (-26.7, -34.3), (31.3, 34.3), (31.3, -34.3)),
}
# fmt: on


def preset_name(typed: object) -> str:
    """`ReSpeaker USB v2` and `respeaker_usb_v2` both stand for `respeaker-usb-v2`."""
    return "-".join(str(typed).lower().replace("_", " ").split())
