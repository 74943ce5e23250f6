"""A subscription that fits itself to its publisher, is read in batches, and can say what is wrong with it."""

import math
import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from av_localization.ros.diagnostics import ERROR, OK, WARN, Status
from av_localization.ros.messages import message_class
from av_localization.ros.node import JOB_PERIOD_S, Node
from av_localization.ros.transport import discovers_only_this_machine

STALE_S = 1.5
DROP_SHOWN_S = 5.0
_REMATCH_S = 1.0
"""How often a topic that flows looks for other publishers."""
_OWN_OUTPUTS = re.compile("/annotated_image$|/voices/|/playback/")
# rclpy would warn that a publisher cannot be heard, just before we match it.
_QUIET = SubscriptionEventCallbacks(use_default_callbacks=False)


class _Polled(ReentrantCallbackGroup):
    """Keeps subscriptions from the executor, whose every wake-up costs more than a small message does."""

    def can_execute(self, entity: object) -> bool:
        return False


@dataclass(frozen=True)
class _Offer:
    name: str
    type: str
    reliable: bool
    latched: bool = False
    latched_reliably: bool = False


class Topic:
    """One input. No fixed QoS hears every driver, so it follows what the publishers offer."""

    def __init__(
        self,
        node: Node,
        names: str | Sequence[str],
        types: str | Sequence[str],
        depth: int,
        callback: Callable[[Any], object] | None = None,
        latched: bool = False,
        patient: bool = True,
    ) -> None:
        """Reads the first of `names` on which one of `types` ("pkg/msg/Name") is published.

        The newest `depth` messages wait for `take`. A `callback` gets each message instead.
        A `latched` topic also brings what its publishers have kept from before.
        A `patient` one waits for a lost message to be resent, if the publishers can do that.
        """
        self._node, self._depth, self._latched = node, depth, latched
        self._callback, self._patient = callback, patient
        self._arrived: list[tuple[Any, dict[str, int]]] = []
        names = [names] if isinstance(names, str) else names
        self._names = [node.resolve_topic_name(name) for name in names]
        self._types = [types] if isinstance(types, str) else types
        self._offer = _Offer(self._names[0], self._types[0], patient)
        self._subscriptions: list[Any] = []
        self._sent_times: deque[int] = deque(maxlen=2 * depth + 100)
        self.published = False
        """Whether there is a publisher that we can read."""
        self.count = 0
        """Messages received so far."""
        self.rate_hz = 0.0
        """As of the last `status`."""
        self.dropped = 0
        """Of those, the ones that `drop` was called for."""
        self._dropped_why, self._dropped_at = "", -math.inf
        self._received, self._received_running_s = time.monotonic(), node.running_s()
        self._counted = self._received, 0
        self._matched = self._arrival = -math.inf
        self._match()
        node.periodic_jobs.append(self._match)

    @property
    def name(self) -> str:
        return self._offer.name

    @property
    def reliable(self) -> bool:
        return self._offer.reliable

    @property
    def publishers(self) -> list[str]:
        """The full names of the nodes that publish it."""
        found = self._node.get_publishers_info_by_topic(self.name)
        return sorted(f"{info.node_namespace.rstrip('/')}/{info.node_name}" for info in found)

    @property
    def stale(self) -> bool:
        """Whether nothing has been taken for `STALE_S`."""
        return time.monotonic() - self._received >= STALE_S

    @property
    def age_s(self) -> float:
        """Since the last message that was taken arrived, on the machine's clock."""
        return time.time() - self._arrival

    def wait(self, seconds: float) -> None:
        """Until there is a message to take, at most that long."""
        if not self._subscriptions:
            time.sleep(seconds)
            return
        context = self._node.context.handle
        waiting = rclpy_implementation.WaitSet(len(self._subscriptions), 0, 0, 0, 0, 0, context)
        for subscription in self._subscriptions:
            waiting.add_subscription(subscription.handle)
        waiting.wait(round(seconds * 1e9))

    def take(self) -> list[Any]:
        """The messages that have come since the last call, oldest first."""
        return [message for message, _ in self._drain()]

    def take_timed(self) -> list[tuple[Any, float]]:
        """The same, each with the ROS time of its arrival."""
        taken = self._drain()
        offset = self._node.now() - time.time() if taken else 0.0
        return [(message, info["received_timestamp"] / 1e9 + offset) for message, info in taken]

    def drop(self, why: str) -> None:
        """Count a message that cannot be used. `why` completes "A message was dropped: ..."."""
        self.dropped += 1
        self._dropped_why, self._dropped_at = why, time.monotonic()

    def status(self, silent: bytes = ERROR) -> Status:
        """The rate since the last call and, at the level `silent`, why nothing comes."""
        now, (then, before) = time.monotonic(), self._counted
        self._counted, self.rate_hz = (now, self.count), (self.count - before) / (now - then)
        values: dict[str, object] = {
            "topic": self.name,
            "rate_hz": round(self.rate_hz, 1),
            "messages": self.count,
            "dropped": self.dropped,
            "published": self.published,
            "reliable": self.reliable,
        }
        if (silent_s := self._node.running_s() - self._received_running_s) >= STALE_S:
            return Status(silent, self._timeout_message(silent_s), values)
        if now - self._dropped_at < DROP_SHOWN_S:
            cause = f"A message on {self.name} was dropped: {self._dropped_why}."
            return Status(WARN, f"{cause} Check the node that publishes it.", values)
        if self._node.paused:
            return Status(OK, "Simulated time stands still.", values)
        return Status(OK, "OK" if self.count else f"Waiting for {self.name}.", values)

    def close(self) -> None:
        self._node.periodic_jobs.remove(self._match)
        self._unsubscribe()

    def _unsubscribe(self, keep: int = 0) -> None:
        while len(self._subscriptions) > keep:
            self._node.destroy_subscription(self._subscriptions.pop())

    def _drain(self) -> list[tuple[Any, dict[str, int]]]:
        taken, self._arrived = self._arrived, []
        for number, subscription in enumerate(self._subscriptions, start=1):
            handle = subscription.handle
            with handle:
                while len(taken) < number * self._depth and (
                    item := handle.take_message(subscription.msg_type, False)
                ):
                    taken.append(item)
        if self._latched:
            taken = self._once_each(taken)
        if taken:
            self.count += len(taken)
            self._arrival = taken[-1][1]["received_timestamp"] / 1e9
            self._received, self._received_running_s = time.monotonic(), self._node.running_s()
        return taken

    def _once_each(self, taken: list[tuple[Any, dict[str, int]]]) -> list[tuple[Any, dict[str, int]]]:
        """A latched publisher's messages come by both subscriptions. The time of sending tells the copies."""
        fresh = []
        for item in sorted(taken, key=lambda item: item[1]["source_timestamp"]):
            if (sent := item[1]["source_timestamp"]) not in self._sent_times or not sent:
                self._sent_times.append(sent)
                fresh.append(item)
        return fresh

    def _deliver(self, message: Any, info: dict[str, int]) -> None:
        self._arrived.append((message, info))
        assert self._callback
        for message in self.take():
            self._callback(message)

    def _match(self) -> None:
        now = time.monotonic()
        if self.count and now - self._received < JOB_PERIOD_S and now - self._matched < _REMATCH_S:
            return
        self._matched = now
        best = self._best_offer()
        offer, self.published = best or self._offer, best is not None
        if self._subscriptions and offer == self._offer:
            return
        if (kind := message_class(offer.type)) is None:
            self.published = False
            return
        # Only a volatile subscription hears every publisher, and only a latched one gets what they have kept.
        same = (offer.name, offer.type, offer.reliable) == (self.name, self._offer.type, self.reliable)
        self._unsubscribe(keep=1 if same else 0)
        self._offer = offer
        if not self._subscriptions:
            self._subscribe(kind, DurabilityPolicy.VOLATILE, offer.reliable)
        if offer.latched:
            self._subscribe(kind, DurabilityPolicy.TRANSIENT_LOCAL, offer.latched_reliably)

    def _subscribe(self, kind: Any, durability: DurabilityPolicy, reliable: bool) -> None:
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=self._depth, reliability=reliability, durability=durability)
        group = None if self._callback else _Polled()
        deliver: Any = self._deliver  # rclpy's annotation leaves out the second argument.
        self._subscriptions.append(
            self._node.create_subscription(
                kind, self.name, deliver, qos, callback_group=group, event_callbacks=_QUIET
            )
        )

    def _best_offer(self) -> _Offer | None:
        """Best effort can lose large messages, so plain pictures sent that way are the last resort."""
        last_resort = None
        for offer in filter(None, map(self._offer_on, self._names)):
            if offer.reliable or offer.type != "sensor_msgs/msg/Image":
                return offer
            last_resort = offer
        return last_resort

    def _offer_on(self, name: str) -> _Offer | None:
        found = [p for p in self._node.get_publishers_info_by_topic(name) if p.topic_type in self._types]
        if not found:
            return None
        offered = [publisher.qos_profile for publisher in found]
        kept = [
            qos for qos in offered if self._latched and qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
        ]
        reliable, kept_reliably = (
            self._patient and all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in group)
            for group in (offered, kept)
        )
        return _Offer(name, found[0].topic_type, reliable, bool(kept), bool(kept) and kept_reliably)

    def _timeout_message(self, seconds: float) -> str:
        offer = self._best_offer()
        if offer and message_class(offer.type):
            return f"Nothing has come on {self.name} for {seconds:.0f} s. Check the node that publishes it."
        if offer:
            return f"{offer.name} carries {offer.type}, which is not installed. Source its workspace."
        wanted = self._names[0]
        if found := self._node.get_publishers_info_by_topic(wanted):
            return f"{wanted} carries {found[0].topic_type}. Remap it to a topic of {self._types[0]}."
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if set(types) & set(self._types)
            and self._node.count_publishers(name)
            and not _OWN_OUTPUTS.search(name)
        ]
        remedy = f"Remap it to {' or '.join(others)}" if others else "Start its driver, or remap it"
        elsewhere = (
            " For a driver on another machine, launch with network:=subnet." * discovers_only_this_machine()
        )
        return f"Nothing publishes {wanted}. {remedy}.{elsewhere}"
