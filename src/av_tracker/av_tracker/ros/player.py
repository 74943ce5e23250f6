"""Publishes a recording at its own pace, with `/clock`."""

import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from av_localization.errors import InputError
from av_localization.inputs import RobotSpeaking
from av_tracker.recordings.encoder import Encoder, Message, nanoseconds
from av_tracker.recordings.recording import Recording, due
from av_tracker.ros.fields import filled, message_class

CLOCK_S = 0.045
"""Every tick costs each node on simulated time a wake-up, so there are only about twenty a second."""
PREVIEW_S = 2.0
SETTLE_S = 1.0
LAG_S = 0.5
DEPTH = 100


@contextmanager
def open_player(recording: Recording, encoder: Encoder, ros_args: list[str]) -> Iterator["Player"]:
    """Ctrl-C ends the block quietly."""

    def interrupt(*_: object) -> None:
        # A launch file passes on the terminal's Ctrl-C, so a second one follows.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise KeyboardInterrupt

    try:
        rclpy.init(args=["--ros-args", *ros_args], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"{str(error).partition(', at ')[0]}; check what follows --ros-args") from None
    player = Player(recording, encoder)
    try:
        with suppress(KeyboardInterrupt):
            signal.signal(signal.SIGINT, interrupt)
            signal.signal(signal.SIGTERM, interrupt)
            yield player
    finally:
        player.destroy_node()
        rclpy.shutdown()


class Player(Node):
    def __init__(self, recording: Recording, encoder: Encoder) -> None:
        super().__init__("play", start_parameter_services=False)
        self._recording, self._encoder = recording, encoder
        self._ticks = self.create_publisher(Clock, "/clock", 10)
        self._outputs: dict[str, Any] = {}

    def wait_for_listeners(self, nodes: Sequence[str] | None) -> None:
        """Until the named nodes run or, without a list, until anybody subscribes."""
        self._advertise()
        if nodes is None:
            self._wait_for_subscriber()
        elif nodes:
            self._wait_for_nodes(nodes)
        self._let_discovery_settle()

    def play(self, rate: float) -> None:
        """One lap. Each has the same stamps, so the clock jumps back, as under `ros2 bag play --loop`."""
        origin, ticked = time.monotonic(), -CLOCK_S
        for item in self._recording.inputs():
            now, messages = due(item), self._encoder.encode(item)
            early = origin + now / rate - time.monotonic()
            time.sleep(max(early, 0))
            if early < -LAG_S:  # A stall delays the rest, because a burst would overrun the listeners.
                origin -= early
            # That message has no stamp but the clock's.
            if now - ticked >= CLOCK_S or isinstance(item, RobotSpeaking):
                ticked = now
                self._ticks.publish(Clock(clock=Time(nanoseconds=nanoseconds(now)).to_msg()))
            for message in messages:
                self._publish(message)
        for publisher in self._outputs.values():
            publisher.wait_for_all_acked(Duration(seconds=2))

    def _advertise(self) -> None:
        """The topics of the recording's start, and what is latched on them."""
        for item in takewhile(lambda item: due(item) < PREVIEW_S, self._recording.inputs()):
            for message in self._encoder.encode(item):
                self._publisher(message)
                if message.latched:
                    self._publish(message)

    def _wait_for_subscriber(self) -> None:
        self.get_logger().info("Waiting for a subscriber; `--wait-for` with no names starts at once")
        while not any(publisher.get_subscription_count() for publisher in self._sensors()):
            time.sleep(0.1)

    def _sensors(self) -> list[Any]:
        # Half of all nodes listen to TF, and say nothing about who wants the recording.
        return [publisher for topic, publisher in self._outputs.items() if not topic.startswith("/tf")]

    def _wait_for_nodes(self, names: Sequence[str]) -> None:
        """A node reports its diagnostics only once it has loaded everything and is taking input."""
        absent = {self.resolve_topic_name(name).lstrip("/") for name in names}
        self.get_logger().info(f"Waiting for {', '.join(sorted(absent))}")

        def note(report: DiagnosticArray) -> None:
            absent.difference_update(status.name.partition(":")[0] for status in report.status)

        subscription = self.create_subscription(DiagnosticArray, "/diagnostics", note, DEPTH)
        while absent:
            rclpy.spin_once(self, timeout_sec=0.1)
        self.destroy_subscription(subscription)

    def _let_discovery_settle(self) -> None:
        before = None
        while (counts := [publisher.get_subscription_count() for publisher in self._sensors()]) != before:
            before = counts
            time.sleep(SETTLE_S)

    def _publish(self, message: Message) -> None:
        new = message.topic not in self._outputs
        publisher = self._publisher(message)
        if new:  # A topic that begins late has to be discovered first.
            time.sleep(SETTLE_S)
        publisher.publish(filled(publisher.msg_type(), message.fields))

    def _publisher(self, message: Message) -> Any:
        if message.topic not in self._outputs:
            try:
                kind = message_class(message.type)
            except (ImportError, AttributeError):
                raise InputError(
                    f"{message.type} is not installed. Source a workspace that has it."
                ) from None
            kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            # All but TF follow the namespace.
            topic = message.topic if message.topic.startswith("/tf") else message.topic.lstrip("/")
            self._outputs[message.topic] = self.create_publisher(
                kind, topic, kept if message.latched else DEPTH
            )
        return self._outputs[message.topic]
