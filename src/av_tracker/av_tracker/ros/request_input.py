"""An application's `LookAt` messages, as requests to the gaze."""

import math
from typing import Any

from av_msgs.msg import LookAt

from av_localization.core.geometry import Pose
from av_localization.core.time import stamp_of
from av_localization.ros.diagnostics import WARN, Status
from av_localization.ros.messages import from_xyz
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic
from av_tracker.attention.gaze import Gaze, Request
from av_tracker.tf.buffer import TransformBuffer
from av_tracker.tf.decoder import TF_TYPES, decode_transforms

TF_WAIT_S = 3.0
TF_KEPT_S = 30.0
"""Reading TF costs CPU, so it is read only for this long after a request that needed it."""
TF_DEPTH = 100
REFUSAL_SHOWN_S = 5.0


class RequestInput:
    def __init__(self, node: Node, gaze: Gaze) -> None:
        self._node, self._gaze = node, gaze
        self._topic = Topic(node, "attention/look_at", "av_msgs/msg/LookAt", 10)
        self._pending: Any = None
        self._came = self._tf_needed = self._refused = -math.inf
        self._refusal = ""
        self._tf_topics: list[Topic] = []
        self._transforms = TransformBuffer()
        node.diagnostics.watch("requests", self._status)

    def update(self, tracking_frame: str) -> None:
        """Hands the newest request to the gaze, as soon as its frame is known."""
        for message in self._topic.take():
            self._pending, self._came = message, self._node.running_s()
        self._read_tf()
        if self._gaze.estimate.time == -math.inf or (message := self._pending) is None:
            return
        pose = self._pose(message, tracking_frame) if message.type == LookAt.POINT else Pose()
        if pose:
            why = self._ask(message, pose)
        elif self._node.running_s() < self._came + TF_WAIT_S:
            return
        else:
            why = f"TF does not link {message.header.frame_id!r:.60} to {tracking_frame}. Give another frame"
        self._pending = None
        self._refusal, self._refused = why, self._node.running_s()

    def _ask(self, message: Any, pose: Pose) -> str:
        if not message.duration >= 0:
            return "its duration is not from 0 up. Give seconds"
        until = self._node.now() + (message.duration or self._gaze.settings.request_s)
        requests = {
            LookAt.PERSON: Request(until, track_id=message.id),
            LookAt.POINT: Request(until, point=pose.apply(from_xyz(message.point))),
            LookAt.HOME: Request(until),
            LookAt.RELEASE: None,
        }
        if message.type not in requests:
            return f"{message.type} is no type. Give PERSON, POINT, HOME or RELEASE"
        return self._gaze.ask(requests[message.type])

    def _pose(self, message: Any, tracking_frame: str) -> Pose | None:
        """The point's frame in the tracking frame."""
        frame = message.header.frame_id.lstrip("/")
        if frame in ("", tracking_frame):
            return Pose()
        if frame == self._node.settings.frames.array:
            return self._gaze.estimate.array_pose
        self._tf_needed = self._node.running_s()
        self._tf_topics = self._tf_topics or [
            Topic(self._node, "/tf_static", TF_TYPES[0], TF_DEPTH, latched=True),
            Topic(self._node, "/tf", TF_TYPES[0], TF_DEPTH, patient=False),
        ]
        if not self._transforms.linked(frame, tracking_frame):
            return None
        return self._transforms.pose(frame, tracking_frame, stamp_of(message, self._node.now()))

    def _read_tf(self) -> None:
        for topic, static in zip(self._tf_topics, (True, False), strict=False):
            for message, received in topic.take_timed():
                for edge in decode_transforms(message, received, static):
                    self._transforms.add(edge)
        if self._tf_topics and self._node.running_s() > self._tf_needed + TF_KEPT_S:
            while self._tf_topics:
                self._tf_topics.pop().close()
            self._transforms = TransformBuffer()

    def _status(self) -> Status:
        values: dict[str, object] = {"messages": self._topic.count, "in force": bool(self._gaze.request)}
        if self._refusal and self._node.running_s() < self._refused + REFUSAL_SHOWN_S:
            return Status(WARN, f"A request on {self._topic.name} was refused: {self._refusal}.", values)
        return Status(values=values)
