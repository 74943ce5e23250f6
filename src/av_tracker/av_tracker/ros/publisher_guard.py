"""Keeps a recording away from a running robot, which would take it for its own sensors."""

import time
from collections.abc import Iterable
from typing import Any

import rclpy
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from tf2_msgs.msg import TFMessage

from av_localization.errors import InputError
from av_localization.ros.node import is_remapped
from av_localization.ros.sensors import AUDIO_TOPICS
from av_localization.ros.transport import discovers_only_this_machine
from av_localization.vision.decoder import TRANSPORTS
from av_tracker.recordings.bag.encoder import Message
from av_tracker.ros.driver_topics import is_tf, topic_name

LOCAL_DISCOVERY_S = 1.5
DISCOVERY_S = 3.5
"""A node that does not hear our multicast is found by its announcement, which Fast DDS sends every 3 s."""
CHECK_S = 0.5
_SAME_INPUT = ((*AUDIO_TOPICS, "audio/channel1"), tuple(f"image_raw{suffix}" for suffix in ("", *TRANSPORTS)))
"""Topics that the nodes take for one another."""
_REMEDY = "Stop that, or use a ROS_DOMAIN_ID of your own."


class PublisherGuard:
    """Raises `InputError` where another node publishes what this one is about to."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._topics = {"/clock"}
        self._checked = 0.0

    def check_first(self, messages: list[Message]) -> None:
        """Before anything is published: waits until the others have been discovered.

        TF is shared by design, so there only a frame that both sides place is a conflict.
        """
        edges = [
            edge for message in messages if is_tf(message.topic) for edge in message.fields["transforms"]
        ]
        frames = {edge["child_frame_id"] for edge in edges}

        def compare(message: Any) -> None:
            if both := frames & {edge.child_frame_id.lstrip("/") for edge in message.transforms}:
                raise InputError(f"Another node already publishes the frame {min(both)} on TF. {_REMEDY}")

        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        subscriptions = [
            self._node.create_subscription(TFMessage, topic, compare, qos)
            for topic, qos in (("/tf", qos_profile_sensor_data), ("/tf_static", latched))
        ]
        end = time.monotonic() + (LOCAL_DISCOVERY_S if discovers_only_this_machine() else DISCOVERY_S)
        while time.monotonic() < end:
            rclpy.spin_once(self._node, timeout_sec=0.1)
            self.check(messages)
        self._refuse_others()
        for subscription in subscriptions:
            self._node.destroy_subscription(subscription)

    def check(self, messages: Iterable[Message]) -> None:
        """Before each publication, since a robot may start later. It looks only now and then."""
        new = {topic_name(message) for message in messages if not is_tf(message.topic)} - self._topics
        for topic in new:
            remapped = is_remapped(self._node, topic)
            self._topics.update([topic], *(names for names in _SAME_INPUT if topic in names and not remapped))
        if new or time.monotonic() > self._checked + CHECK_S:
            self._refuse_others()

    def _refuse_others(self) -> None:
        self._checked = time.monotonic()
        own = {publisher.topic_name for publisher in self._node.publishers}
        for topic in sorted(self._topics):
            name = self._node.resolve_topic_name(topic)
            if self._node.count_publishers(name) > (name in own):
                raise InputError(f"Another node already publishes {name}. {_REMEDY}")
