"""What the robot plays, on a topic: live, recorded, and read from the bag."""

import numpy as np
import pytest

from av_localization.audio.block import Block
from av_localization.core.inputs import Playback, RobotSpeaking
from av_tracker.core.settings import Settings
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.bag.encoder import AUDIO_TOPIC, PLAYBACK_INFO_TOPIC, PLAYBACK_TOPIC, SPEAKING_TOPIC
from av_tracker.recordings.opening import open_recording
from av_tracker.recordings.protocol import due
from av_tracker.simulation.dry import dry_sounds
from av_tracker.simulation.scene import Scene
from ros.robot import Robot, speech_at

OWN_VOICE = {"name": "robot", "sound": "speech", "on_head": True, "distance": 0.1, "height": -0.15}
SCENE = {"duration_s": 4, "picture": None, "loudspeakers": [OWN_VOICE | {"turns": [[1, 4]], "level_db": -6}]}


def speaking_robot(graph, render, **options):
    """It sends its whole sentence 0.2 s before that sounds."""
    robot = Robot(graph, render(SCENE), **options)
    words = dry_sounds(Scene.model_validate(SCENE))["robot"].samples[16000:, None]
    robot.inputs = sorted([Playback(0.8, words, 16000), *robot.inputs], key=due)
    return robot


def blocks(folder, **bag):
    recording = open_recording(folder, Settings(bag=bag))
    return [p for p in Pipeline(recording.rig, Settings()).run(recording.inputs()) if isinstance(p, Block)]


def test_the_echo_of_a_topic_is_found_live_and_cancelled_in_the_recording(graph, render, tmp_path):
    robot = speaking_robot(graph, render)
    robot.start("sound")
    recorder = robot.start("record", {"folder": tmp_path / "saved"})
    robot.plug_in()
    graph.until(lambda: {graph.node.count_subscribers(t) for t in (AUDIO_TOPIC, PLAYBACK_TOPIC)} == {2})
    robot.wait_for("sound", "record", topics=[AUDIO_TOPIC, PLAYBACK_TOPIC])
    robot.play(pace=["sound"])
    delay = graph.until(lambda: graph.values("sound: playback").get("echo_delay_s"))
    assert float(delay) == pytest.approx(0.3, abs=0.005)  # A stamp is taken to be up to 0.1 s late.
    graph.until(lambda: int(graph.values("record: recording")[AUDIO_TOPIC]) >= 40)
    recorder.interrupt()
    assert recorder.wait() == 0

    (saved,) = (tmp_path / "saved").iterdir()
    cancelled, plain = blocks(saved), blocks(saved, playback="none")
    assert [block.playing for block in cancelled[:30]] == [False] * 8 + [True] * 22
    assert not any(block.playing for block in plain)
    left, heard = (np.var([block.samples for block in each[15:38]]) for each in (cancelled, plain))
    assert left < heard / 100


def test_playback_without_a_format_is_reported_and_the_microphones_are_still_heard(graph, render):
    robot = speaking_robot(graph, render, alter=lambda m: [m] * (m.topic != PLAYBACK_INFO_TOPIC))
    robot.start("sound")
    robot.plug_in()
    robot.wait_for("sound", topics=[AUDIO_TOPIC, PLAYBACK_TOPIC])
    robot.play(2, pace=["sound"])
    graph.complaint("sound: playback", "playback/audio_info")
    assert len(robot.sounds) > 15


def test_with_only_robot_speaking_a_person_is_heard_over_the_robot_and_the_robot_is_not(graph, render):
    visitor = {"name": "visitor", "azimuth_deg": 60, "distance": 1.0, "turns": [[4, 6.5]]}
    scene = {"duration_s": 7, "people": [visitor], "loudspeakers": [OWN_VOICE | {"level_db": -6, "voice": 4}]}
    robot = Robot(graph, render(SCENE | scene))
    robot.inputs = [RobotSpeaking(0, True), *robot.inputs]
    robot.start("all_in_one")
    robot.plug_in()
    robot.wait_for("sound", "tracker", topics=[AUDIO_TOPIC, SPEAKING_TOPIC])
    robot.play(pace=["sound", "tracker"])
    assert not any(track.speaking for e in robot.estimates if e.time < 3.8 for track in e.tracks)
    assert speech_at(robot.estimates, 60, 4.3, 5.8) > 0.7
