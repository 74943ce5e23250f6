"""A subscription that fits itself to its publisher, is read in batches, and can say what is wrong with it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from av_localization.ros.diagnostics import ERROR, OK, Status
from av_localization.ros.node import Node

MATCH_S = 0.25
STALE_S = 1.5
_OWN_OUTPUTS = ("/annotated_image", "/voice")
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
    reliable: bool = True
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
    ) -> None:
        """Reads the first of `names` on which one of `types` ("pkg/msg/Name") is published.

        The newest `depth` messages wait for `take`, unless there is a `callback`, which gets each at once.
        A `latched` topic also brings what its publishers have kept from before.
        """
        self._node, self._depth, self._callback, self._latched = node, depth, callback, latched
        names = [names] if isinstance(names, str) else names
        self._names = [node.resolve_topic_name(name) for name in names]
        self._types = [types] if isinstance(types, str) else types
        self._offer = _Offer(self._names[0], self._types[0])
        self._subscription: Any = None
        self._absence = ""
        self.count = 0
        """Messages received so far."""
        self.rate_hz = 0.0
        """As of the last `status`."""
        self._heard = time.monotonic()
        self._counted = self._heard, 0
        self._match()
        self._timer = node.every(MATCH_S, self._match)

    @property
    def name(self) -> str:
        return self._offer.name

    @property
    def reliable(self) -> bool:
        return self._offer.reliable

    @property
    def published(self) -> bool:
        """Whether there is a publisher that we can read."""
        return not self._absence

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
            "reliable": self.reliable,
        }
        if now - self._heard < STALE_S:
            return Status(OK, "OK" if self.count else f"Waiting for {self.name}.", values)
        silence = f"Nothing has come on {self.name} for {now - self._heard:.0f} s."
        return Status(silent, self._absence or f"{silence} Check the sensor and its driver.", values)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_subscription(self._subscription)
        self._subscription = None

    def _drain(self) -> list[tuple[Any, dict[str, int]]]:
        taken: list[tuple[Any, dict[str, int]]] = []
        if self._subscription:
            handle, kind = self._subscription.handle, self._subscription.msg_type
            with handle:
                while len(taken) < self._depth and (item := handle.take_message(kind, False)):
                    taken.append(item)
        self._note(len(taken))
        return taken

    def _note(self, count: int) -> None:
        if count:
            self.count += count
            self._heard = time.monotonic()

    def _deliver(self, message: Any) -> None:
        self._note(1)
        if self._callback:
            self._callback(message)

    def _match(self) -> None:
        offer = self._best_offer()
        self._absence = "" if offer else self._why_absent()
        offer = offer or self._offer
        if self._subscription and offer == self._offer:
            return
        try:
            kind = resolve_name(offer.type.replace("/", "."))
        except (ImportError, AttributeError):
            self._absence = self._absence or (
                f"{offer.name} carries {offer.type}, which is not installed. Source its driver's workspace."
            )
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if offer.reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if offer.latched else DurabilityPolicy.VOLATILE,
        )
        group = None if self._callback else _Unattended()
        self._subscription = self._node.create_subscription(
            kind, offer.name, self._deliver, qos, callback_group=group, event_callbacks=_QUIET
        )
        self._offer = offer

    def _best_offer(self) -> _Offer | None:
        for name in self._names:
            found = [p for p in self._node.get_publishers_info_by_topic(name) if p.topic_type in self._types]
            if found:
                offers = [publisher.qos_profile for publisher in found]
                reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
                kept = any(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
                return _Offer(name, found[0].topic_type, reliable, kept and self._latched)
        return None

    def _why_absent(self) -> str:
        wanted = self._names[0]
        if found := self._node.get_publishers_info_by_topic(wanted):
            return f"{wanted} carries {found[0].topic_type}. Remap it to a topic of {self._types[0]}."
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if set(types) & set(self._types)
            and self._node.count_publishers(name)
            and not name.endswith(_OWN_OUTPUTS)
        ]
        remedy = f"Remap it to {' or '.join(others)}" if others else "Start its driver, or remap it"
        return f"Nothing publishes {wanted}. {remedy}."
