"""Publishes a recording at its own pace, with `/clock`."""

import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from av_localization.core.inputs import RobotSpeaking
from av_localization.ros.transport import connected
from av_tracker.recordings.bag.encoder import Encoder, nanoseconds
from av_tracker.recordings.protocol import Recording, due
from av_tracker.ros.driver_topics import DriverTopics
from av_tracker.ros.publisher_guard import PublisherGuard

CLOCK_S = 0.045
"""Every tick costs each node on simulated time a wake-up, so there are only about twenty a second."""
PREVIEW_S = 2.0
SETTLE_S = 1.0
LAG_S = 0.5


@contextmanager
def open_player(recording: Recording, encoder: Encoder, ros_args: list[str]) -> Iterator["Player"]:
    """Ctrl-C ends the block quietly."""

    def interrupt(*_: object) -> None:
        # A launch file passes on the terminal's Ctrl-C, so a second one follows.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise KeyboardInterrupt

    with connected(ros_args):
        player = Player(recording, encoder)
        try:
            with suppress(KeyboardInterrupt):
                signal.signal(signal.SIGINT, interrupt)
                signal.signal(signal.SIGTERM, interrupt)
                yield player
        finally:
            player.destroy_node()


class Player(Node):
    def __init__(self, recording: Recording, encoder: Encoder) -> None:
        super().__init__("play", start_parameter_services=False)
        self._recording, self._encoder = recording, encoder
        self._topics, self._guard = DriverTopics(self), PublisherGuard(self)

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
                self._topics.tick(nanoseconds(now))
            self._guard.check(messages)
            for message in messages:
                if self._topics.advertise(message):  # A topic that begins late must be discovered first.
                    time.sleep(SETTLE_S)
                self._topics.publish(message)
        self._topics.flush()

    def _advertise(self) -> None:
        """The topics of the recording's start, and what is latched on them."""
        start = takewhile(lambda item: due(item) < PREVIEW_S, self._recording.inputs())
        messages = [message for item in start for message in self._encoder.encode(item)]
        self._guard.check_first(messages)
        for message in messages:
            self._topics.advertise(message)
            if message.latched:
                self._topics.publish(message)

    def _wait_for_subscriber(self) -> None:
        self.get_logger().info("Waiting for a subscriber; `--wait-for` with no names starts at once")
        while not self._topics.subscribers():
            time.sleep(0.1)

    def _wait_for_nodes(self, names: Sequence[str]) -> None:
        """A node reports its diagnostics only once it has loaded everything and is taking input."""
        absent = {self.resolve_topic_name(name).lstrip("/") for name in names}
        self.get_logger().info(f"Waiting for {', '.join(sorted(absent))}")

        def note(report: DiagnosticArray) -> None:
            absent.difference_update(status.name.partition(":")[0] for status in report.status)

        subscription = self.create_subscription(DiagnosticArray, "/diagnostics", note, 100)
        while absent:
            rclpy.spin_once(self, timeout_sec=0.1)
        self.destroy_subscription(subscription)

    def _let_discovery_settle(self) -> None:
        before = None
        while (count := self._topics.subscribers()) != before:
            before = count
            time.sleep(SETTLE_S)
