"""The `people` topic, its events, and what is remembered, on the real nodes."""

import pytest
from av_msgs.msg import People, PersonEvent, SpeechEvent
from std_srvs.srv import Trigger

from av_localization.core.evidence import SightEvidence
from av_localization.ros.messages import from_message, from_stamp
from av_tracker.recordings.bag.reader import BagReader
from av_tracker.recordings.protocol import EPOCH
from ros.robot import Robot, seconds


def test_a_talker_arrives_before_they_speak_and_leaves_when_the_tracker_stops(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    people, events = robot.listen(People, "people"), robot.listen(PersonEvent, "person_events")
    speech = robot.listen(SpeechEvent, "speech_events")
    tracker = robot.start("all_in_one")
    robot.ready().play(4.8)
    graph.until(lambda: people and seconds(people[-1]) > 4.2)

    (person,), (arrived,) = people[-1].people, events  # The radio is nobody.
    assert arrived.type == PersonEvent.ARRIVED and seconds(arrived) <= seconds(speech[0]) + 0.05
    assert person.track.id == arrived.person.track.id == speech[0].track.id
    assert person.visits == 1 and person.in_view and person.p_facing_in_speech > 0.5
    assert from_stamp(person.last_heard) - EPOCH == pytest.approx(3.7, abs=0.5)
    assert graph.call(Trigger, "tracker/forget", Trigger.Request()).success
    robot.play(5.5)
    assert [each.track.id for each in people[-1].people] == [person.track.id]  # Who is here is not forgotten.
    tracker.interrupt()
    graph.until(lambda: events[-1].type == PersonEvent.LEFT)


def test_a_recording_holds_nothing_that_is_remembered_of_people(graph, talk_folder, tmp_path):
    robot = Robot(graph, talk_folder)
    robot.start("all_in_one")
    recorder = robot.start("record", {"folder": tmp_path / "saved"})
    robot.ready().wait_for("record")
    robot.play(2)
    assert any(len(from_message(SightEvidence, sight).colours) for sight in robot.sights)
    recorder.interrupt()
    assert recorder.wait() == 0
    (saved,) = (tmp_path / "saved").iterdir()
    kinds = {channel.type.partition("/")[0] for channel in BagReader(saved).channels.values()}
    assert kinds == {"audio_common_msgs", "sensor_msgs"}


def test_a_filter_that_cannot_forget_says_so(graph, talk_folder):
    Robot(graph, talk_folder).start("tracker", method="asoh-binary")
    reply = graph.call(Trigger, "tracker/forget", Trigger.Request())
    assert not reply.success and "asoh filter" in reply.message
