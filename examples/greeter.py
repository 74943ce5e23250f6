"""Reacts when someone starts or stops speaking. Run it beside the tracker: python examples/greeter.py"""

import contextlib
import math

import rclpy
from av_msgs.msg import SpeechEvent
from rclpy.executors import ExternalShutdownException


def react(event: SpeechEvent) -> None:
    who = f"person {event.track.id} at {math.degrees(event.track.azimuth):.0f} degrees"
    print(f"Listening to {who}" if event.type == SpeechEvent.START else f"Thank you, {who}", flush=True)


rclpy.init()
node = rclpy.create_node("greeter")
node.create_subscription(SpeechEvent, "speech_events", react, 10)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
