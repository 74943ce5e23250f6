"""ROS stamps as seconds, for messages from rclpy and from a bag alike."""

from typing import Any


def stamp_of(message: Any, otherwise: float) -> float:
    """The time in a message's header. A driver that leaves it at zero has given none."""
    stamp = message.header.stamp
    return stamp.sec + stamp.nanosec * 1e-9 or otherwise
