"""Publishes the voices in ROS4HRI's terms, and matches them to the faces of the robot's own detector."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np
from hri_msgs.msg import IdsList, IdsMatch
from hri_msgs.msg import NormalizedRegionOfInterest2D as Region
from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool, Header
from tf2_msgs.msg import TFMessage

from av_localization.core.lens import Lens
from av_localization.ros.messages import from_lens, from_stamp, to_header
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.settings import Settings
from av_tracker.outputs import hri
from av_tracker.ros.messages import place, to_person_frames
from av_tracker.ros.tracks_input import TracksInput

_SAME_MOMENT_S = 0.06
_KEPT_REGIONS = 30
"""Tracks come later than faces do, so each face's recent regions are kept."""


class HriNode(Node[Settings]):
    uses = ()

    def __init__(self) -> None:
        super().__init__("hri_bridge", Settings)
        self._tracked = self.create_publisher(IdsList, "/humans/voices/tracked", 1)
        self._candidates = self.create_publisher(IdsMatch, "/humans/candidate_matches", 10)
        self._tf = self.create_publisher(TFMessage, "/tf", 10)
        self._speaking: dict[int, Any] = {}
        self._voices = hri.Voices()
        self._faces: dict[str, tuple[Any, deque[Region]]] = {}
        self._face_of: dict[str, str] = {}
        self._lens: Lens | None = None
        self._sight = Topic(self, "sight_evidence", "av_msgs/msg/SightEvidence", 1)
        self._tracks = TracksInput(self, 10, self._publish, merges=True)
        Topic(self, "/humans/faces/tracked", "hri_msgs/msg/IdsList", 1, self._follow_faces)
        self.diagnostics.watch("tracks", self._tracks.status)
        self.periodic_jobs.append(self._forget_stale_voices)

    def _follow_faces(self, message: IdsList) -> None:
        for face in self._faces.keys() - set(message.ids):
            self.destroy_subscription(self._faces.pop(face)[0])
        for face in set(message.ids) - self._faces.keys():
            try:
                self._faces[face] = self._follow(face)
            except InvalidTopicNameException:
                self.get_logger().warning(f"face id {face!r} makes no topic name; it is ignored", once=True)

    def _follow(self, face: str) -> tuple[Any, deque[Region]]:
        regions: deque[Region] = deque(maxlen=_KEPT_REGIONS)
        topic, qos = f"/humans/faces/{face}/roi", qos_profile_sensor_data
        return self.create_subscription(Region, topic, lambda region: regions.append(region), qos), regions

    def _publish(self, estimate: Estimate) -> None:
        voices = self._voices.push(estimate)
        for ended in {hri.voice_id(former) for former, _ in estimate.merged} & self._face_of.keys():
            self._propose(hri.Match(ended, self._face_of.pop(ended), 0.0))
        self._list(voices, to_header(estimate.time, self._tracks.frame_id))
        for track in voices:
            self._speaking[track.id].publish(Bool(data=bool(track.speaking)))
        if voices:
            only_voices = replace(estimate, tracks=tuple(voices))
            frames = to_person_frames(only_voices, self._tracks.frame_id, f"voice_{hri.VOICE_PREFIX}")
            self._tf.publish(TFMessage(transforms=frames))
        self._match(voices, estimate)

    def _list(self, voices: list[Track], header: Header) -> None:
        ids = {track.id for track in voices}
        for gone in self._speaking.keys() - ids:
            self._speaking[gone].publish(Bool(data=False))
            self.destroy_publisher(self._speaking.pop(gone))
            self._face_of.pop(hri.voice_id(gone), None)
        for new in ids - self._speaking.keys():
            self._speaking[new] = self.create_publisher(
                Bool, f"/humans/voices/{hri.voice_id(new)}/is_speaking", 1
            )
        self._tracked.publish(IdsList(header=header, ids=[hri.voice_id(id_) for id_ in sorted(ids)]))

    def _forget_stale_voices(self) -> None:
        if self._tracks.stale:
            self._voices = hri.Voices()  # A tracker that starts again gives the same ids to other people.
            self._list([], to_header(self.now()))

    def _match(self, voices: list[Track], estimate: Estimate) -> None:
        for sight in self._sight.take():
            # The detector's regions are in the camera's own picture, not in ours that was turned upright.
            lens = from_lens(sight.lens)
            self._lens = lens.turned(-lens.turns)
        if self._lens is None or estimate.camera_pose is None:
            return
        places = {hri.voice_id(track.id): place(track, estimate) for track in voices}
        centres = {
            face: np.array([region.xmin + region.xmax, region.ymin + region.ymax]) / 2
            for face, (_, regions) in self._faces.items()
            for region in regions
            if abs(from_stamp(region.header.stamp) - estimate.time) < _SAME_MOMENT_S
        }
        for match in hri.match(places, centres, self._lens, estimate.camera_pose):
            for voice, face in list(self._face_of.items()):
                if (voice == match.voice) != (face == match.face):
                    # A confidence of zero takes a match back.
                    self._propose(hri.Match(voice, self._face_of.pop(voice), 0.0))
            self._face_of[match.voice] = match.face
            self._propose(match)

    def _propose(self, match: hri.Match) -> None:
        self._candidates.publish(
            IdsMatch(
                id1=match.voice,
                id1_type=IdsMatch.VOICE,
                id2=match.face,
                id2_type=IdsMatch.FACE,
                confidence=match.confidence,
            )
        )
