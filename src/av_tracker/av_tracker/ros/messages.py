"""Estimates, people and events as ROS messages, and back."""

import numpy as np
from av_msgs import msg as av_msgs
from geometry_msgs.msg import Point, Quaternion, Transform, TransformStamped, Vector3

from av_localization.core.geometry import ASSUMED_DISTANCE_M, Array
from av_localization.ros.messages import from_pose, from_stamp, from_xyz, to_header, to_stamp, to_xyz
from av_tracker.core.estimates import Estimate, Head, Track
from av_tracker.core.presence import Person, PersonEvent
from av_tracker.core.speech_events import SpeechEvent
from av_tracker.outputs.track_fields import OUTLINE_FLOATS, TRACK_FLOATS, track_fields, tracks_fields
from av_tracker.ros.fields import filled


def to_track(track: Track) -> av_msgs.Track:
    return filled(av_msgs.Track(), track_fields(track))


def from_track(message: av_msgs.Track) -> Track:
    return Track(
        position=from_xyz(message.position),
        covariance=np.reshape(message.covariance, (3, 3)),
        **{name: getattr(message, name) for name in ("id", "seen", *TRACK_FLOATS)},
    )


def to_tracks(estimate: Estimate, frame: str) -> av_msgs.Tracks:
    return filled(av_msgs.Tracks(), tracks_fields(estimate, frame, to_stamp))


def from_tracks(message: av_msgs.Tracks, epoch: float = 0.0) -> Estimate:
    """Its times count from the ROS time `epoch`."""
    return Estimate(
        from_stamp(message.header.stamp) - epoch,
        from_pose(message.array_pose),
        from_pose(message.camera_pose) if message.has_camera_pose else None,
        tuple(map(from_track, message.tracks)),
        None if message.speaker_id == message.NOBODY else message.speaker_id,
        tuple(_from_outline(outline, epoch) for outline in message.heads),
    )


def to_speaker(estimate: Estimate, tracks: av_msgs.Tracks) -> av_msgs.Speaker:
    """`tracks` is the estimate's own message, whose parts are used again."""
    speaker = av_msgs.Speaker(header=tracks.header, origin=tracks.array_pose.position)
    for track, message in zip(estimate.tracks, tracks.tracks, strict=True):
        if track.id == estimate.speaker_id:
            speaker.has_track, speaker.speaking, speaker.track = True, bool(track.speaking), message
    if tracks.heads:
        speaker.has_head, speaker.head = True, tracks.heads[-1]
    return speaker


def to_speech_event(event: SpeechEvent, origin: Array, frame: str) -> av_msgs.SpeechEvent:
    """`origin` is the array's centre in the tracking frame."""
    return av_msgs.SpeechEvent(
        header=to_header(event.end if event.ended else event.start, frame),
        type=av_msgs.SpeechEvent.END if event.ended else av_msgs.SpeechEvent.START,
        start=to_stamp(event.start),
        origin=to_xyz(Point, origin),
        track=to_track(event.track),
    )


def to_person(person: Person) -> av_msgs.Person:
    times = {name: to_stamp(max(getattr(person, name), 0)) for name in ("arrived", "last_seen", "last_heard")}
    return av_msgs.Person(
        track=to_track(person.track),
        former_ids=list(map(int, person.former_ids)),
        visits=person.visits,
        in_view=bool(person.track.in_view),
        p_facing=float(person.track.p_facing),
        p_facing_in_speech=float(person.p_facing_in_speech),
        **times,
    )


def to_people(people: list[Person], tracks: av_msgs.Tracks) -> av_msgs.People:
    """`tracks` is the message of the same moment."""
    return av_msgs.People(
        header=tracks.header, origin=tracks.array_pose.position, people=list(map(to_person, people))
    )


def to_person_event(event: PersonEvent, origin: Array, frame: str) -> av_msgs.PersonEvent:
    return av_msgs.PersonEvent(
        header=to_header(event.time, frame),
        type=getattr(av_msgs.PersonEvent, event.type.upper()),
        origin=to_xyz(Point, origin),
        person=to_person(event.person),
        former_id=int(event.former_id),
        away=float(event.away),
    )


def to_person_frames(estimate: Estimate, frame: str, prefix: str) -> list[TransformStamped]:
    """A frame `<prefix><id>` at each person's head, with the tracking frame's axes."""
    return [
        TransformStamped(
            header=to_header(estimate.time, frame),
            child_frame_id=f"{prefix}{track.id}",
            transform=Transform(translation=to_xyz(Vector3, place(track, estimate)), rotation=Quaternion()),
        )
        for track in estimate.tracks
        if track.is_person
    ]


def place(track: Track, estimate: Estimate) -> Array:
    """The track's position or, while that is unknown, a point in its direction."""
    if np.isfinite(track.position).all():
        return track.position
    return estimate.array_pose.translation + ASSUMED_DISTANCE_M * track.direction


def _from_outline(outline: av_msgs.HeadOutline, epoch: float) -> Head:
    return Head(from_stamp(outline.stamp) - epoch, *(getattr(outline, name) for name in OUTLINE_FLOATS))
