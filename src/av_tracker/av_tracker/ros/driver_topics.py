"""The publishers of a node that stands in for a robot's drivers."""

from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from av_localization.errors import InputError
from av_localization.ros.messages import message_class
from av_tracker.recordings.bag.encoder import Message
from av_tracker.ros.fields import filled

DEPTH = 100


class DriverTopics:
    """All topics but TF and `/clock` follow the node's namespace."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._clock = node.create_publisher(Clock, "/clock", 10)
        self._publishers: dict[str, Any] = {}

    def tick(self, nanoseconds: int) -> None:
        self._clock.publish(Clock(clock=Time(nanoseconds=nanoseconds).to_msg()))

    def advertise(self, message: Message) -> bool:
        """Make the publisher of this message's topic, and say whether it is new."""
        if message.topic in self._publishers:
            return False
        if not (kind := message_class(message.type)):
            raise InputError(f"{message.type} is not installed. Source a workspace that has it.")
        qos = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL) if message.latched else DEPTH
        self._publishers[message.topic] = self._node.create_publisher(kind, topic_name(message), qos)
        return True

    def publish(self, message: Message) -> None:
        self.advertise(message)
        publisher = self._publishers[message.topic]
        publisher.publish(filled(publisher.msg_type(), message.fields))

    def subscribers(self) -> int:
        """Those of TF do not count: half of all nodes listen to it."""
        return sum(p.get_subscription_count() for topic, p in self._publishers.items() if not is_tf(topic))

    def flush(self) -> None:
        """Wait until reliable subscribers have everything."""
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=2))


def is_tf(topic: str) -> bool:
    return topic in ("/tf", "/tf_static")


def topic_name(message: Message) -> str:
    return message.topic if is_tf(message.topic) else message.topic.lstrip("/")
