"""Whole scenes through the real nodes."""

import math

import numpy as np
import pytest
from av_msgs.msg import Speaker, SpeechEvent
from bench.fit.truth import read_truth
from tf2_msgs.msg import TFMessage

from av_localization.core.evidence import SightEvidence
from av_localization.core.inputs import Frame
from av_localization.ros.messages import from_message
from av_tracker.core.settings import Settings
from av_tracker.core.speech_events import SpeechEvents
from av_tracker.evaluation import HEAD_LOST_PX
from av_tracker.methods import load_settings
from av_tracker.pipeline import Pipeline
from ros.robot import NODES, Robot, score, seconds, speech_at


def beside_offline(robot, method="default"):
    robot.ready().wait_for_discovery("tracker: sound evidence", "tracker: sight evidence")
    return robot.play_beside(Pipeline(robot.rig, load_settings(method)))


def test_separate_processes_score_as_offline_and_tell_who_speaks_when(graph, talk_folder, tmp_path):
    robot = Robot(graph, talk_folder)
    events, speakers = robot.listen(SpeechEvent, "speech_events"), robot.listen(Speaker, "speaker")
    frames = graph.listen(TFMessage, "/tf")
    for node in NODES:
        robot.start(node, method="default")
    offline = beside_offline(robot)

    live = score(talk_folder, robot.estimates, tmp_path / "live")
    expected = score(talk_folder, offline, tmp_path / "offline")
    assert expected["total"] < 0.2
    for figure in ("total", "e1", "e2", "ids_per_person"):
        assert live[figure] <= expected[figure] + 0.02, (live, expected)

    # The last turn ends although the sound has stopped coming.
    graph.until(lambda: events and events[-1].type == SpeechEvent.END and seconds(events[-1]) > 6)
    detector = SpeechEvents(Settings().voices.pause_s)
    turns = [event for estimate in offline for event in detector.push(estimate)] + detector.finish()
    assert [event.type for event in events] == [SpeechEvent.START, SpeechEvent.END] * (len(turns) // 2)
    moments = [turn.end if turn.ended else turn.start for turn in turns]
    assert [seconds(event) for event in events] == pytest.approx(moments, abs=0.11)
    assert seconds(events[0]) == pytest.approx(1.5, abs=0.3)
    talker = events[0].track.id
    speaker = next(message for message in speakers if seconds(message) == 6)
    assert (speaker.track.id, speaker.has_track, speaker.header.frame_id) == (talker, True, "base_link")
    assert any(message.has_head and 0 < message.head.u < 320 for message in speakers)
    (person,) = frames[-1].transforms
    place = person.transform.translation
    assert person.child_frame_id == f"person_{talker}"
    assert math.degrees(math.atan2(place.y, place.x)) == pytest.approx(12, abs=4)
    assert math.hypot(place.x, place.y) == pytest.approx(1, abs=0.3)


def test_a_bag_that_is_paused_sought_and_looped_without_simulated_time_repeats_its_tracks(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    sound = [item for item in robot.inputs if not isinstance(item, Frame)]
    nodes = ("sound", "tracker")
    for node in nodes:
        robot.start(node)
    robot.ready(*nodes).play(4, nodes, sound)
    robot.time = 6
    robot.play(7, nodes, sound)
    assert speech_at(robot.estimates, 12, 6.2, 7) > 0.5
    robot.time = 0
    robot.play(2, nodes, sound)
    graph.complaint("sound: audio", "Nothing has come")
    robot.play(4, nodes, sound)

    estimates = robot.estimates
    (jump,) = [
        index for index in range(1, len(estimates)) if estimates[index].time < estimates[index - 1].time
    ]
    first, second = (
        {
            e.time: [(t.id, t.speaking, round(t.azimuth, 1)) for t in e.tracks]
            for e in lap
            if 0.5 < e.time < 3.5
        }
        for lap in (estimates[:jump], estimates[jump:])
    )
    assert first == second and any(first.values())


def test_two_robots_in_two_namespaces_each_track_their_own_talker(graph, talk_folder, talk_scene, render):
    talk_scene["duration_s"], talk_scene["people"][0]["azimuth_deg"] = 4, -8
    talk_scene["people"][0]["turns"], talk_scene["loudspeakers"] = [[1.5, 4]], []
    robots = {
        12: Robot(graph, talk_folder, "one"),
        -8: Robot(graph, render(talk_scene), "two", compressed=True),
    }
    frames = graph.listen(TFMessage, "/tf")
    for robot in robots.values():
        robot.start("all_in_one")
    for robot in robots.values():
        robot.ready()
    for end in (1, 2, 3, 4):
        for robot in robots.values():
            robot.play(end)
    for azimuth, robot in robots.items():
        assert speech_at(robot.estimates, azimuth, 2, 3.5) > 0.7
    assert {message.transforms[0].child_frame_id.partition("_")[0] for message in frames} == {
        "one/person",
        "two/person",
    }


def test_a_node_that_is_killed_and_restarted_tracks_again_within_a_second_of_input(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    processes = {node: robot.start(node) for node in NODES}
    robot.ready().play(1.8)
    for node, source, end in zip(NODES, ("audio", "camera", "sound evidence"), (4, 5.5, 7.5), strict=True):
        processes[node].kill()
        processes[node].wait()
        robot.start(node)
        robot.wait_for(node)
        robot.wait_for_discovery(f"{node}: {source}")
        robot.play(end)
    assert speech_at(robot.estimates, 12, 2.8, 3.2) > 0.7
    assert any(from_message(SightEvidence, sight).faces for sight in robot.sights if 4 < seconds(sight) < 5)
    assert speech_at(robot.estimates, 12, 6.5, 7) > 0.7


def test_two_people_keep_their_ids_when_vision_restarts_and_numbers_the_faces_anew(graph, render):
    # The one who comes second has the clearer face, so a new search finds that first.
    first = {"name": "first", "azimuth_deg": -14, "distance": 0.8, "turns": [], "face": 1}
    second = {"name": "second", "azimuth_deg": {0.5: 60, 2: 14}, "distance": 1.3, "turns": [], "face": 0}
    robot = Robot(
        graph, render({"duration_s": 6, "people": [each | {"sway": 0} for each in (first, second)]})
    )
    vision = [robot.start(node) for node in NODES][1]

    def from_right_to_left():
        faces = sorted(from_message(SightEvidence, robot.sights[-1]).faces, key=lambda face: -face.u)
        people = sorted((t for t in robot.estimates[-1].tracks if t.is_person), key=lambda t: t.azimuth)
        return [face.id for face in faces], [person.id for person in people]

    robot.ready().play(3.5)
    faces, people = from_right_to_left()
    vision.kill()
    vision.wait()
    robot.start("vision")
    robot.wait_for("vision")
    robot.wait_for_discovery("vision: camera")
    robot.play(6)
    new_faces, same_people = from_right_to_left()
    assert new_faces != faces and same_people == people and len(people) == 2


def test_asoh_runs_across_the_three_nodes(graph, talk_folder, tmp_path):
    robot = Robot(graph, talk_folder)
    for node in NODES:
        robot.start(node, method="asoh-estimated")
    offline = beside_offline(robot, "asoh-estimated")
    sent = {field.name for field in (*robot.sounds[-1].fields, *robot.sights[-1].fields) if field.data}
    assert {"covariance", "humanness"} <= sent
    live = score(talk_folder, robot.estimates, tmp_path / "live")
    expected = score(talk_folder, offline, tmp_path / "offline")
    # The least rounding sends a joint filter down another random path.
    assert live["e1"] < 0.5 and live["total"] <= expected["total"] + 0.15, (live, expected)


def test_gatica_perez_runs_in_one_process_and_says_so_otherwise(graph, talk_scene, render):
    talk_scene |= {"duration_s": 4, "robot": {}, "loudspeakers": []}
    talk_scene["people"][0]["turns"] = [[0.5, 4]]
    robot = Robot(graph, render(talk_scene))
    speakers = robot.listen(Speaker, "speaker")
    alone = robot.start("tracker", method="gatica-perez")
    graph.until(lambda: alone.poll() is not None)
    assert alone.returncode == 1 and "all_in_one" in alone.output
    robot.start("all_in_one", method="gatica-perez")
    offline = beside_offline(robot, "gatica-perez")
    heads = [(speaker.head.u, speaker.head.v) for speaker in speakers if speaker.has_head]
    assert len(heads) >= sum(bool(estimate.heads) for estimate in offline) - 3 > 25
    # Which of the head's edges the outline settles on depends on the draws, so the truth is the measure.
    (talker,) = read_truth(robot.folder)[30]
    assert math.dist(np.median(heads, axis=0), talker.pixel) < HEAD_LOST_PX
