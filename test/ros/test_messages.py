import dataclasses
import math
import re
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from av_localization.core.evidence import (
    Face,
    FaceEvidence,
    OnsetEvidence,
    PixelEvidence,
    SightEvidence,
    SoundEvidence,
)
from av_localization.core.geometry import Pose
from av_localization.core.lens import Lens
from av_localization.ros.messages import from_message, from_stamp, to_message, to_stamp
from av_tracker.core.estimates import Estimate, Head, Track
from av_tracker.core.speech_events import SpeechEvent
from av_tracker.ros.messages import from_tracks, to_person_frames, to_speaker, to_speech_event, to_tracks

DEFINITIONS = Path(__file__).parents[2] / "src" / "av_msgs" / "msg"

SEEN = Track(
    np.int64(3),
    np.float32(0.5),
    0,
    1,
    0.9,
    0.8,
    0.7,
    0.01,
    0.02,
    2.0,
    0.3,
    np.array([1, 2, 3]),
    np.eye(3),
    np.True_,
)
HEARD = Track(4, math.pi / 2, 0.0, 1.0, 0.0, 0.9, 0.0)
RADIO = Track(5, 1.0, 0.0, 1.0, 1.0, 0.1, 0.0)
ROOM = Estimate(
    1.8e9 + 0.25,
    Pose.from_rpy((0.1, 0.2, 0.3), (0, 0, 1)),
    None,
    (SEEN, HEARD, RADIO),
    np.int64(3),
    (Head(1.8e9 + 0.125, 1, 2, 3, 4), Head(1.8e9 + 0.25, 5, 6, 7, 8)),
)


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


def assert_same(a, b):
    if dataclasses.is_dataclass(a):
        for field in dataclasses.fields(a):
            assert_same(getattr(a, field.name), getattr(b, field.name))
    elif isinstance(a, tuple):
        for pair in zip(a, b, strict=True):
            assert_same(*pair)
    elif a is None:
        assert b is None
    else:
        assert np.shape(a) == np.shape(b)
        np.testing.assert_allclose(np.asarray(a, float), np.asarray(b, float), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "value",
    [
        SoundEvidence(1.8e9 + 0.1),
        SoundEvidence(
            -0.05, spectrum=np.linspace(0, 1, 12).reshape(3, 4).T, microphones=np.array([True, False])
        ),
        OnsetEvidence(0.5, peaks=np.eye(3, dtype=np.float32), voice=np.array([0.5, np.nan, 1])),
        FaceEvidence(
            2.5,
            Lens.from_fov(640, 480, 60, (0.1, 0, 0, 0, 0)),
            (Face(np.int64(1), np.float32(10), 20, 30.5, 1),),
            skipped=(0.1, 0.05),
        ),
    ],
)
def test_evidence_survives_the_wire(value):
    base = SoundEvidence if isinstance(value, SoundEvidence) else SightEvidence
    received = from_message(base, sent(to_message(value)))
    assert type(received) is type(value)
    assert_same(value, received)


def test_evidence_of_a_type_that_is_not_imported_keeps_what_all_types_share():
    message = to_message(OnsetEvidence(1.0, microphones=np.ones(4), votes=np.ones(3)))
    message.type = "this:Unknown"
    received = from_message(SoundEvidence, sent(message))
    assert type(received) is SoundEvidence and received.microphones.tolist() == [1] * 4
    assert "this" not in sys.modules


def test_the_picture_is_never_sent():
    sight = PixelEvidence(1.0, Lens.from_fov(640, 480, 60), image=np.ones((480, 640, 3), np.uint8))
    assert len(serialize_message(to_message(sight))) < 500


def test_a_stamp_just_short_of_a_second_carries_over():
    assert (to_stamp(1.9999999).sec, to_stamp(1.9999999).nanosec) == (2, 0)
    assert from_stamp(to_stamp(-0.25)) == -0.25


@pytest.mark.parametrize("estimate", [ROOM, Estimate(1.0, Pose(), Pose.from_rpy((0, 0, 1)))])
def test_an_estimate_survives_the_wire(estimate):
    assert_same(estimate, from_tracks(sent(to_tracks(estimate, "odom"))))


def test_the_speaker_has_their_track_and_newest_head():
    speaker = sent(to_speaker(ROOM, to_tracks(ROOM, "odom")))
    assert (speaker.has_track, speaker.speaking, speaker.track.id, speaker.head.u) == (True, True, 3, 5)
    empty = Estimate(1.0, Pose())
    nobody = sent(to_speaker(empty, to_tracks(empty, "odom")))
    assert not (nobody.has_track or nobody.speaking or nobody.has_head)


def test_an_end_is_stamped_with_the_end_and_tells_the_start():
    end = sent(to_speech_event(SpeechEvent(SEEN, 1.0, 2.5), np.zeros(3), "odom"))
    assert (end.type, from_stamp(end.start), from_stamp(end.header.stamp)) == (end.END, 1.0, 2.5)


def test_people_have_frames_even_before_their_distance_is_known():
    frames = {f.child_frame_id: sent(f).transform for f in to_person_frames(ROOM, "odom", "person_")}
    places = {
        name: (f.translation.x, f.translation.y, f.translation.z, f.rotation.w) for name, f in frames.items()
    }
    assert places == {"person_3": (1, 2, 3, 1), "person_4": pytest.approx((0, 1.5, 1, 1))}


@pytest.mark.parametrize(
    ("stable", "checksum"),
    [
        (("Track", "HeadOutline", "Tracks", "Speaker", "SpeechEvent", "Utterance"), 0xEC8FBA9C),
        (("Person", "People", "PersonEvent"), 0x614E8E0D),
    ],
)
def test_the_messages_that_users_store_never_change(stable, checksum):
    """A bag of these must open in every later release. New information needs a new message."""
    fields = re.sub("#.*", "", "".join((DEFINITIONS / f"{name}.msg").read_text() for name in stable)).split()
    assert zlib.crc32(" ".join(fields).encode()) == checksum
