"""Evidence and poses in; tracks, the speaker, people, their events and their frames out."""

import heapq
import math
import time
from collections import deque
from collections.abc import Iterator

from av_msgs import msg as av_msgs
from rclpy.duration import Duration
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from av_localization.audio.block import STEP_S
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.geometry import Pose
from av_localization.core.inputs import RobotSpeaking
from av_localization.errors import InputError
from av_localization.ros.diagnostics import ERROR, OK, WARN, Status
from av_localization.ros.messages import EVIDENCE_DEPTH, from_message
from av_localization.ros.node import Node
from av_localization.ros.pump import Pump
from av_localization.ros.topic import Topic
from av_tracker.core.estimates import Estimate
from av_tracker.core.presence import PersonEvent, Presence
from av_tracker.core.scheduler import Measurement, Scheduler
from av_tracker.core.settings import Settings
from av_tracker.core.speech_events import SpeechEvent, SpeechEvents
from av_tracker.ros.messages import (
    to_people,
    to_person_event,
    to_person_frames,
    to_speaker,
    to_speech_event,
    to_tracks,
)
from av_tracker.ros.pose_input import PERSON_FRAME, PoseInput
from av_tracker.tf.decoder import PICTURE_LINK, SOUND_LINK, sensor_link

SILENCE_S = 2.0
"""After this long without an estimate, nobody is known to be speaking."""
OUTPUT_DEPTH = 50

Framed = tuple[SoundEvidence | SightEvidence, str]
"""Evidence, and the TF frame that its sensor's driver names."""


class TrackerNode(Node[Settings]):
    """Each piece of sound evidence wakes the node, which then reads everything else in one batch."""

    uses = ("filter", "seed", "frames", "voices.pause_s")

    def __init__(self, sights: deque[tuple[SightEvidence, str]] | None = None) -> None:
        """`sights` brings evidence with its picture, and the camera's frame, from within this process."""
        super().__init__("tracker", Settings)
        if self.settings.needs_pixels and sights is None:
            raise InputError(f"The {self.settings.filter} filter reads the picture itself. Run all_in_one.")
        for name in self.parameters.foreign:
            self.get_logger().warning(f"The parameter {name} is not a setting, and has no effect here.")
        self._scheduler = Scheduler(self.rig, self.settings)
        self._speech = SpeechEvents(self.settings.voices.pause_s)
        self._presence = Presence(self.settings)
        self._estimate, self._estimated_at = Estimate(-math.inf, Pose()), -math.inf
        self._links: dict[str, str] = {}
        self._robot_speaks = False

        self._own_sights = sights
        self._sights = Topic(self, "sight_evidence", "av_msgs/msg/SightEvidence", EVIDENCE_DEPTH)
        self._sounds = Topic(self, "sound_evidence", "av_msgs/msg/SoundEvidence", EVIDENCE_DEPTH)
        self._poses = PoseInput(self, self._scheduler.poses)
        self._robot = Topic(self, "robot_speaking", "std_msgs/msg/Bool", 10, latched=True)

        self._tracks = self.create_publisher(av_msgs.Tracks, "tracks", OUTPUT_DEPTH)
        self._speaker = self.create_publisher(av_msgs.Speaker, "speaker", OUTPUT_DEPTH)
        self._events = self.create_publisher(av_msgs.SpeechEvent, "speech_events", OUTPUT_DEPTH)
        self._people = self.create_publisher(av_msgs.People, "people", OUTPUT_DEPTH)
        self._person_events = self.create_publisher(av_msgs.PersonEvent, "person_events", OUTPUT_DEPTH)
        self._tf = self.create_publisher(TFMessage, "/tf", OUTPUT_DEPTH)
        self.create_service(Trigger, "~/forget", self._forget)

        self.diagnostics.watch("sound evidence", lambda: self._sounds.status(ERROR if self.rig.array else OK))
        self.diagnostics.watch(
            "sight evidence", lambda: self._sights.status(ERROR if self._sights.count else OK)
        )
        self.diagnostics.watch("robot speaking", self._robot_status)
        self.diagnostics.watch("tracking", self._tracking_status)
        Pump(self, self._sounds.wait, self._update)

    def destroy_node(self) -> None:
        self._publish_events(self._speech.finish())
        self._announce(self._presence.finish())
        # Messages go out on a thread of their own, which would end before it has sent these.
        for publisher in (self._events, self._person_events):
            publisher.wait_for_all_acked(Duration(seconds=1))
        super().destroy_node()

    def _forget(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._presence.forget()
        if forget := getattr(self._scheduler.filter, "forget", None):
            forget()
            response.success, response.message = True, "Everyone who has left is forgotten."
        else:
            response.message = f"The {self.settings.filter} filter has no `forget`. Restart the node instead."
        return response

    def _update(self) -> float:
        """Runs for each piece of sound evidence, and when that is overdue. The node never rests."""
        for measurement in self._measurements():
            self._scheduler.filter.settings = self._presence.settings = self.settings
            for estimate in self._scheduler.push(measurement):
                self._publish(estimate)
        if time.monotonic() - self._estimated_at > SILENCE_S:
            self._publish_events(self._speech.finish())
        return 0.0

    def _measurements(self) -> Iterator[Measurement]:
        """All that has come, with any backlog in the order in which it happened."""
        sounds = self._sounds.take()
        yield from self._poses.take()
        heard: list[Framed] = [
            (from_message(SoundEvidence, message), message.header.frame_id) for message in sounds
        ]
        for message in self._robot.take():
            self._robot_speaks = message.data
            # On the data's clock, which is not the node's if a bag is played without simulated time.
            yield RobotSpeaking(
                heard[-1][0].time if heard else self._estimate.time + 2 * STEP_S, message.data
            )
        for evidence, frame in heapq.merge(self._take_sights(), heard, key=_due):
            link = SOUND_LINK if isinstance(evidence, SoundEvidence) else PICTURE_LINK
            if frame and self._links.get(link) != frame:
                self._links[link] = frame
                yield sensor_link(link, frame)
            yield evidence

    def _take_sights(self) -> list[Framed]:
        messages = self._sights.take()
        if self._own_sights is None:
            return [(from_message(SightEvidence, message), message.header.frame_id) for message in messages]
        return [self._own_sights.popleft() for _ in range(len(self._own_sights))]

    def _publish(self, estimate: Estimate) -> None:
        self._estimate, self._estimated_at = estimate, time.monotonic()
        frame = self._scheduler.poses.tracking_frame
        tracks = to_tracks(estimate, frame)
        # First, so that whoever meets a new id in the rest has been told of it.
        self._announce(self._presence.push(estimate))
        if self._people.get_subscription_count():
            self._people.publish(to_people(self._presence.people, tracks))
        self._tracks.publish(tracks)
        if self._speaker.get_subscription_count():
            self._speaker.publish(to_speaker(estimate, tracks))
        self._publish_events(self._speech.push(estimate))
        # /tf is shared, so each robot's people carry its namespace. One of its readers is this node.
        prefix = f"{self.get_namespace()}/{PERSON_FRAME}".lstrip("/")
        if self._tf.get_subscription_count() > 1 and (people := to_person_frames(estimate, frame, prefix)):
            self._tf.publish(TFMessage(transforms=people))

    def _publish_events(self, events: list[SpeechEvent]) -> None:
        origin = self._estimate.array_pose.translation
        for event in events:
            self._events.publish(to_speech_event(event, origin, self._scheduler.poses.tracking_frame))

    def _announce(self, events: list[PersonEvent]) -> None:
        origin = self._estimate.array_pose.translation
        for event in events:
            self._person_events.publish(to_person_event(event, origin, self._scheduler.poses.tracking_frame))

    def _robot_status(self) -> Status:
        values: dict[str, object] = {"topic": self._robot.name, "speaking": self._robot_speaks}
        if self._robot_speaks and not self._robot.published:
            return Status(
                WARN,
                f"{self._robot.name} was left true. Publish false when the robot is silent.",
                values,
            )
        return Status(values=values)

    def _tracking_status(self) -> Status:
        status = Status(values={"tracks": len(self._estimate.tracks)})
        return status.with_faults(ERROR, self._scheduler.faults)


def _due(framed: Framed) -> float:
    """A block of sound is stamped with its centre, and comes after the pictures up to its end."""
    evidence, _ = framed
    return evidence.time + STEP_S / 2 if isinstance(evidence, SoundEvidence) else evidence.time
