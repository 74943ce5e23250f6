"""A subscription that fits itself to its publisher, is read in batches, and can say what is wrong with it."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from av_localization.ros.diagnostics import ERROR, OK, Status
from av_localization.ros.messages import message_class
from av_localization.ros.node import Node

Wake = Callable[[], object] | None

STALE_S = 1.5
_OWN_OUTPUTS = re.compile("/annotated_image$|/voices/")
# rclpy would warn that a publisher cannot be heard, just before we match it.
_QUIET = SubscriptionEventCallbacks(use_default_callbacks=False)


class _Unattended(ReentrantCallbackGroup):
    """Keeps subscriptions from the executor, whose every wake-up costs more than a small message does."""

    def can_execute(self, entity: object) -> bool:
        return False


@dataclass(frozen=True)
class _Offer:
    name: str
    type: str
    reliable: bool
    latched: bool = False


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
        wake: Wake = None,
        patient: bool = True,
    ) -> None:
        """Reads the first of `names` on which one of `types` ("pkg/msg/Name") is published.

        The newest `depth` messages wait for `take`, and `wake` is called when some do. A `callback` gets each
        message instead. A `latched` topic also brings what its publishers have kept from before.
        A `patient` one waits for a lost message to be resent, if the publishers can do that.
        """
        self._node, self._depth, self._latched = node, depth, latched
        self._callback, self._wake, self._patient = callback, wake, patient
        self._arrived: list[tuple[Any, dict[str, int]]] = []
        names = [names] if isinstance(names, str) else names
        self._names = [node.resolve_topic_name(name) for name in names]
        self._types = [types] if isinstance(types, str) else types
        self._offer = _Offer(self._names[0], self._types[0], patient)
        self._subscription: Any = None
        self.published = False
        """Whether there is a publisher that we can read."""
        self.count = 0
        """Messages received so far."""
        self.rate_hz = 0.0
        """As of the last `status`."""
        self._heard = time.monotonic()
        self._counted = self._heard, 0
        self._match()
        node.periodic_jobs.append(self._match)

    @property
    def name(self) -> str:
        return self._offer.name

    @property
    def reliable(self) -> bool:
        return self._offer.reliable

    @property
    def stale(self) -> bool:
        """Whether nothing has been taken for `STALE_S`."""
        return time.monotonic() - self._heard >= STALE_S

    def take(self) -> list[Any]:
        """The messages that have come since the last call, oldest first."""
        return [message for message, _ in self._drain()]

    def take_timed(self) -> list[tuple[Any, float]]:
        """The same, each with the ROS time of its arrival."""
        taken = self._drain()
        offset = self._node.now() - time.time() if taken else 0.0
        return [(message, info["received_timestamp"] / 1e9 + offset) for message, info in taken]

    def status(self, silent: bytes = ERROR) -> Status:
        """The rate since the last call and, at the level `silent`, why nothing comes."""
        now, (then, before) = time.monotonic(), self._counted
        self._counted, self.rate_hz = (now, self.count), (self.count - before) / (now - then)
        values: dict[str, object] = {
            "topic": self.name,
            "rate_hz": round(self.rate_hz, 1),
            "messages": self.count,
            "published": self.published,
            "reliable": self.reliable,
        }
        if not self.stale:
            return Status(OK, "OK" if self.count else f"Waiting for {self.name}.", values)
        return Status(silent, self._why_silent(now - self._heard), values)

    def close(self) -> None:
        self._node.periodic_jobs.remove(self._match)
        self._node.destroy_subscription(self._subscription)
        self._subscription = None

    def _drain(self) -> list[tuple[Any, dict[str, int]]]:
        taken, self._arrived = self._arrived, []
        if self._subscription:
            handle, kind = self._subscription.handle, self._subscription.msg_type
            with handle:
                while len(taken) < self._depth and (item := handle.take_message(kind, False)):
                    taken.append(item)
        if taken:
            self.count, self._heard = self.count + len(taken), time.monotonic()
        return taken

    def _deliver(self, message: Any, info: dict[str, int]) -> None:
        self._arrived.append((message, info))
        if self._callback:
            for message in self.take():
                self._callback(message)
        elif self._wake:
            self._wake()

    def _match(self) -> None:
        best = self._best_offer()
        offer, self.published = best or self._offer, best is not None
        if self._subscription and offer == self._offer:
            return
        if (kind := message_class(offer.type)) is None:
            self.published = False
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if offer.reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if offer.latched else DurabilityPolicy.VOLATILE,
        )
        group = None if self._callback or self._wake else _Unattended()
        deliver: Any = self._deliver  # rclpy's annotation leaves out the second argument.
        self._subscription = self._node.create_subscription(
            kind, offer.name, deliver, qos, callback_group=group, event_callbacks=_QUIET
        )
        self._offer = offer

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
        reliable = all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in found)
        kept = any(p.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for p in found)
        return _Offer(name, found[0].topic_type, reliable and self._patient, kept and self._latched)

    def _why_silent(self, seconds: float) -> str:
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
        return f"Nothing publishes {wanted}. {remedy}."
