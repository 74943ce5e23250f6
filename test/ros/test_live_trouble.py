"""Transport, timing and wiring that go wrong."""

import signal
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import Image

from av_localization.core.inputs import Frame, HeadAngle
from av_localization.core.lens import Lens
from av_tracker.recordings.bag.encoder import IMAGE_TOPIC, JOINT_TOPIC
from av_tracker.recordings.protocol import due
from ros.robot import NODES, Robot, seconds, speech_at


def assert_talker_is_seen_and_heard(robot):
    assert speech_at(robot.estimates, 12, 2, 3.2) > 0.8
    assert any(track.seen and track.p_human > 0.9 for track in robot.estimates[-1].tracks)


@pytest.mark.parametrize("reliable", [True, False], ids=["reliable", "best_effort"])
@pytest.mark.parametrize("drivers_first", [True, False], ids=["before_us", "after_us"])
def test_drivers_of_either_reliability_may_start_at_any_time(graph, talk_folder, reliable, drivers_first):
    robot = Robot(graph, talk_folder, reliable=reliable, compressed=not reliable)
    if not reliable:  # Plain pictures that never arrive, beside the compressed ones.
        graph.publisher(Image, IMAGE_TOPIC, reliable=False)
    if drivers_first:
        robot.plug_in()
    robot.start("all_in_one")
    robot.wait_for()
    robot.ready().play(4)
    assert_talker_is_seen_and_heard(robot)
    assert robot.estimates[-1].array_pose.rotation[1, 0] > 0.1, "the head's angle came"


def test_720p_with_a_third_of_the_frames_lost_is_tracked_and_its_rate_is_reported(graph, talk_folder):
    robot, rng = Robot(graph, talk_folder), np.random.default_rng(0)

    def enlarged(frame):
        lens = Lens(1280, 720, 4 * frame.lens.fx, 4 * frame.lens.fy, 639.5, 359.5)
        return Frame(frame.time, lens, lambda: cv2.resize(frame.image[30:210], (1280, 720)))

    robot.inputs = [
        enlarged(item) if isinstance(item, Frame) else item
        for item in robot.inputs
        if not isinstance(item, Frame) or rng.random() > 0.3
    ]
    robot.start("all_in_one")
    robot.ready().play(4)
    assert_talker_is_seen_and_heard(robot)
    graph.until(lambda: float(graph.values("vision: camera")["rate_hz"]) > 0)


def test_late_poses_and_a_stalled_detector_never_hold_up_sound_and_the_newest_frame_wins(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    robot.inputs = sorted(robot.inputs, key=lambda item: due(item) + 0.05 * isinstance(item, HeadAngle))
    vision = [robot.start(node) for node in NODES][1]
    robot.ready().play(2)
    vision.send_signal(signal.SIGSTOP)
    try:
        robot.play(4, ["sound", "tracker"])
    finally:
        vision.send_signal(signal.SIGCONT)
    assert speech_at(robot.estimates, 12, 2, 3.2) > 0.8
    robot.play(5)
    assert seconds(robot.sights[-1]) > 4.5
    assert sum(2 < seconds(sight) < 3.5 for sight in robot.sights) <= 6


def test_pictures_that_are_late_and_out_of_order_are_no_loop(graph, talk_folder):
    robot = Robot(graph, talk_folder, delay_s=0.15)
    frames = [index for index, item in enumerate(robot.inputs) if isinstance(item, Frame)]
    robot.inputs = list(robot.inputs)
    for a, b in zip(frames[::5], frames[1::5], strict=False):
        robot.inputs[a], robot.inputs[b] = robot.inputs[b], robot.inputs[a]
    robot.start("all_in_one")
    robot.ready().play(4)
    assert_talker_is_seen_and_heard(robot)
    assert (np.diff([estimate.time for estimate in robot.estimates]) > 0).all()
    assert seconds(robot.sights[0]) < 0.1


def test_pictures_without_stamps_take_their_time_of_arrival(graph, talk_folder):
    def unstamped(message):
        return [replace(message, fields=message.fields | {"header": {}})] * (message.topic == IMAGE_TOPIC)

    robot = Robot(graph, talk_folder, alter=unstamped)
    robot.start("vision")
    robot.ready("vision")
    before = graph.node.get_clock().now().to_msg().sec
    robot.play(1, pace=())
    graph.until(lambda: robot.sights)
    assert before <= robot.sights[0].header.stamp.sec <= graph.node.get_clock().now().to_msg().sec


def test_a_wrong_topic_and_a_missing_transform_are_named_while_sight_tracks_alone(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    robot.start("all_in_one", {"frames.array": "mic_link"}, remap={"audio/audio_stamped": "microphone"})
    robot.ready("vision", "tracker").play(2, ["vision"])
    graph.complaint("sound: audio", "Nothing publishes /microphone", "/audio/audio_stamped")
    graph.complaint("tracker: tracking", "mic_link")
    assert any(track.p_human > 0.9 for track in robot.estimates[-1].tracks)


def test_each_sensor_may_be_unplugged_and_come_back(graph, talk_folder):
    robot = Robot(graph, talk_folder)

    def without(*topics):
        robot.unplug()
        robot.alter = lambda message: [] if message.topic.startswith(topics) else [message]

    robot.start("all_in_one")
    robot.ready().play(2)
    without(IMAGE_TOPIC)
    robot.ready("sound", "tracker").play(3.5, ["sound", "tracker"])
    graph.complaint("vision: camera", IMAGE_TOPIC)
    assert speech_at(robot.estimates, 12, 2, 3.2) > 0.8

    without("/audio")
    robot.ready("vision", "tracker").play(4.3, ["vision"])
    robot.play(5, ["vision", "tracker"])
    graph.complaint("sound: audio", "/audio/audio_stamped")
    assert robot.estimates[-1].time > 4.5

    without(JOINT_TOPIC)
    robot.ready("sound", "vision").play(6)
    graph.complaint("tracker: poses", JOINT_TOPIC)
    without("nothing")
    robot.ready().play()
    assert speech_at(robot.estimates, 12, 6.5, 7.1) > 0.8
    assert len({track.id for estimate in robot.estimates for track in estimate.tracks if track.speaking}) == 1
