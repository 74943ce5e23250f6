"""The ROS4HRI bridge and the example, fed with tracks written by hand."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from av_msgs import msg as av_msgs
from hri_msgs.msg import IdsList, IdsMatch, NormalizedRegionOfInterest2D
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from av_localization.core.evidence import SightEvidence
from av_localization.core.geometry import Pose
from av_localization.core.lens import Lens
from av_localization.ros.messages import to_header, to_message
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.presence import Person, PersonEvent
from av_tracker.core.speech_events import SpeechEvent
from av_tracker.ros.messages import to_person_event, to_speech_event, to_tracks

TALKER = Track(7, np.radians(30), 0, 1, 1, 1, 1, seen=True)
RADIO = Track(8, np.radians(-20), 0, 1, 1, 0, 0, seen=True)


def tracks(now):
    return to_tracks(Estimate(now, Pose(), Pose(), (TALKER, RADIO)), "base_link")


def test_a_voice_is_listed_placed_and_matched_to_its_face_until_tracks_stop(graph):
    graph.start("hri_bridge")
    listed, matches = (
        graph.listen(IdsList, "/humans/voices/tracked"),
        graph.listen(IdsMatch, "/humans/candidate_matches"),
    )
    speaking, frames = graph.listen(Bool, "/humans/voices/v7/is_speaking"), graph.listen(TFMessage, "/tf")
    tracker, sight = (
        graph.publisher(av_msgs.Tracks, "tracks"),
        graph.publisher(av_msgs.SightEvidence, "sight_evidence"),
    )
    faces = graph.publisher(IdsList, "/humans/faces/tracked")
    regions = [graph.publisher(NormalizedRegionOfInterest2D, f"/humans/faces/{face}/roi") for face in "ab"]
    # In a view of 90°, the talker is at (1 - tan 30°) / 2 of the width and the radio at (1 + tan 20°) / 2.
    centres = [0.211, 0.682]

    def feed():
        header = to_header(100)
        faces.publish(IdsList(ids=["a", "b", "no topic"]))
        for region, x in zip(regions, centres, strict=True):
            region.publish(
                NormalizedRegionOfInterest2D(header=header, xmin=x - 0.05, xmax=x + 0.05, ymin=0.4, ymax=0.6)
            )
        sight.publish(to_message(SightEvidence(100, Lens.from_fov(640, 480, 90))))
        tracker.publish(tracks(100))

    graph.until(lambda: matches and speaking and frames and listed and listed[-1].ids == ["v7"], feed)
    assert {(m.id1, m.id1_type, m.id2, m.id2_type) for m in matches} == {
        ("v7", IdsMatch.VOICE, "a", IdsMatch.FACE)
    }
    assert matches[-1].confidence > 0.99 and any(message.data for message in speaking)
    assert [edge.child_frame_id for edge in frames[-1].transforms] == ["voice_v7"]

    centres.reverse()
    graph.until(lambda: matches[-1].id2 == "b", feed)
    assert [match.confidence for match in matches if match.id2 == "a"][-1] == 0
    graph.until(lambda: not listed[-1].ids)


def test_a_voice_goes_on_under_the_id_that_it_turns_out_to_have_had(graph):
    graph.start("hri_bridge")
    listed = graph.listen(IdsList, "/humans/voices/tracked")
    tracker = graph.publisher(av_msgs.Tracks, "tracks")
    events = graph.publisher(av_msgs.PersonEvent, "person_events")
    graph.until(lambda: events.get_subscription_count())
    graph.until(lambda: listed and listed[-1].ids == ["v7"], lambda: tracker.publish(tracks(100)))

    silent = replace(TALKER, id=3, p_speech=0)
    merge = to_person_event(PersonEvent("merged", 100, Person(silent), former_id=7), np.zeros(3), "base_link")

    def feed():
        events.publish(merge)
        tracker.publish(to_tracks(Estimate(100, Pose(), Pose(), (silent,)), "base_link"))

    graph.until(lambda: listed[-1].ids == ["v3"], feed)


def test_the_example_reacts_to_a_speech_event(graph):
    example = graph.run("greeter", [sys.executable, Path(__file__).parents[2] / "examples" / "greeter.py"])
    events = graph.publisher(av_msgs.SpeechEvent, "speech_events")
    event = to_speech_event(SpeechEvent(TALKER, 1.0, np.nan), np.zeros(3), "base_link")
    graph.until(
        lambda: "Listening to person 7 at 30 degrees" in example.output, lambda: events.publish(event)
    )
