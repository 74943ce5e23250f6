"""The `tracks` topic as estimates. Anyone may publish there, so a message that makes no sense is dropped."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from av_localization.ros.messages import from_xyz
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic
from av_tracker.core.estimates import Estimate
from av_tracker.ros.messages import from_tracks

_EVENT_DEPTH = 50
_LARGEST = 1e7
"""In metres or pixels. Map coordinates reach this far."""


class TracksInput(Topic):
    def __init__(
        self,
        node: Node,
        depth: int,
        callback: Callable[[Estimate], object] | None = None,
        merges: bool = False,
    ) -> None:
        """A `callback` gets each estimate as it comes. Otherwise they wait for `take`.

        With `merges`, the estimates also tell which ids have turned out to be one person.
        """
        super().__init__(node, "tracks", "av_msgs/msg/Tracks", depth, callback)
        self.frame_id = ""
        """The tracking frame, as of the last message."""
        self._events = (
            Topic(node, "person_events", "av_msgs/msg/PersonEvent", _EVENT_DEPTH) if merges else None
        )
        self._merges: list[Any] = []

    def take(self) -> list[Estimate]:
        estimates = []
        for message in super().take():
            if flaw := _flaw(message):
                self.drop(flaw)
            else:
                self.frame_id = message.header.frame_id
                estimates.append(self._with_merges(from_tracks(message)))
        return estimates

    def _with_merges(self, estimate: Estimate) -> Estimate:
        """Each goes with the first estimate that lacks the id which has ended."""
        if self._events:
            self._merges += [event for event in self._events.take() if event.type == event.MERGED]
        ids = {track.id for track in estimate.tracks}
        due = [
            (event.former_id, event.person.track.id) for event in self._merges if event.former_id not in ids
        ]
        self._merges = [event for event in self._merges if event.former_id in ids][-_EVENT_DEPTH:]
        return replace(estimate, merged=tuple(due)) if due else estimate


def _flaw(message: Any) -> str:
    for name in ("array_pose", "camera_pose")[: 1 + message.has_camera_pose]:
        pose = getattr(message, name)
        if not 0.5 < math.hypot(*from_xyz(pose.orientation)) < 2:
            return f"its {name} has no unit quaternion"
        if not math.hypot(*from_xyz(pose.position)) < _LARGEST:
            return f"its {name} has no finite position"
    if not all(abs(track.azimuth) + abs(track.elevation) < _LARGEST for track in message.tracks):
        return "a track has no direction"
    if not all(math.hypot(head.u, head.v, head.width, head.height) < _LARGEST for head in message.heads):
        return "a head has no outline"
    return ""
