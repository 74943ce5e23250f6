"""Reacts when someone starts or stops speaking. Run it beside the tracker: python examples/greeter.py"""

import math

import rclpy
from av_msgs.msg import SpeechEvent


def react(event: SpeechEvent) -> None:
    who = f"person {event.track.id} at {math.degrees(event.track.azimuth):.0f} degrees"
    print(f"Listening to {who}" if event.type == SpeechEvent.START else f"Thank you, {who}", flush=True)


rclpy.init()
node = rclpy.create_node("greeter")
node.create_subscription(SpeechEvent, "speech_events", react, 10)
try:
    rclpy.spin(node)
except KeyboardInterrupt:
    pass
except Exception:
    # Ctrl-C shuts rclpy down from another thread, so whichever call comes next may fail.
    if rclpy.ok():
        raise
