"""Stamps as seconds, for messages from rclpy and from a bag alike, and what a jump in them means."""

from typing import Any

REWIND_S = 0.5


def went_back(time: float, latest: float) -> bool:
    """Whether time has started anew, as in a looped bag. A smaller step back is only a stamp out of order."""
    return time < latest - REWIND_S


def is_due(time: float, last: float, interval: float) -> bool:
    """Whether what is done every `interval` seconds, and was `last` done then, is to be done again."""
    return time - last >= interval or went_back(time, last)


def stamp_of(message: Any, otherwise: float) -> float:
    """The time in a message's header. A driver that leaves it at zero has given none."""
    stamp = message.header.stamp
    return stamp.sec + stamp.nanosec * 1e-9 or otherwise
