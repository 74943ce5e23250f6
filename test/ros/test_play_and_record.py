import sys

import numpy as np
import pytest
from audio_common_msgs.msg import AudioDataStamped, AudioInfo
from geometry_msgs.msg import TransformStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, JointState
from tf2_msgs.msg import TFMessage

from av_localization.core.inputs import AudioChunk, Frame, HeadAngle
from av_localization.ros.messages import from_stamp
from av_tracker.cli.main import main
from av_tracker.core.settings import Settings
from av_tracker.recordings.opening import open_recording
from drivers import TopicPerChannel
from ros.robot import Robot

PLAY = [sys.executable, "-m", "av_tracker", "play"]
SHORT = {
    "duration_s": 2,
    "robot": {"yaw_deg": {0: 0, 2: 20}},
    "people": [{"name": "talker", "azimuth_deg": 10, "turns": [[0.2, 1.8]]}],
}


def contents(folder):
    recording = open_recording(folder, Settings())
    inputs = list(recording.inputs())
    sound = np.concatenate([item.samples for item in inputs if isinstance(item, AudioChunk)])
    pictures = np.array([item.image for item in inputs if isinstance(item, Frame)])
    return recording.rig, sound, pictures, [item.yaw for item in inputs if isinstance(item, HeadAngle)]


def test_what_is_played_in_a_namespace_is_recorded_whole_from_its_first_sample(graph, render, tmp_path):
    played, folder = render(SHORT), tmp_path / "recordings"
    player = graph.run("play", [*PLAY, played, "--wait-for", "record", "--ros-args", "-r", "__ns:=/robot"])
    recorder = graph.start("record", {"rig": played / "rig.yaml", "folder": folder}, namespace="robot")
    graph.until(lambda: player.poll() is not None)
    recorder.interrupt()
    assert (player.returncode, recorder.wait()) == (0, 0)

    (saved,) = folder.iterdir()
    for original, copy in zip(contents(played), contents(saved), strict=True):
        np.testing.assert_equal(copy, original)


def test_a_topic_for_each_channel_is_recorded(graph, render, tmp_path):
    robot = Robot(graph, render(SHORT), alter=TopicPerChannel())
    recorder = robot.start("record", {"folder": tmp_path / "saved"})
    robot.plug_in()
    robot.wait_for("record", topics=[f"/audio/channel{number}" for number in range(8)])
    robot.play(2.5, pace=())
    graph.until(lambda: int(graph.values("record: recording")["/audio/channel7"]) >= 20)
    recorder.interrupt()
    assert recorder.wait() == 0
    (saved,) = (tmp_path / "saved").iterdir()
    assert contents(saved)[1][:30_000] == pytest.approx(contents(render(SHORT))[1][:30_000], abs=1e-4)


def test_a_loop_waits_for_a_subscriber_and_repeats_its_stamps(graph, render):
    graph.run("play", [*PLAY, render(SHORT), "--loop", "--rate", "4"])
    ticks = graph.listen(Clock, "/clock")
    graph.until(lambda: graph.node.count_publishers("audio/audio_stamped"))
    assert not ticks

    chunks = graph.listen(AudioDataStamped, "audio/audio_stamped")
    graph.until(lambda: len(chunks) >= 42 and len(ticks) > 42)
    stamps = [from_stamp(chunk.header.stamp) for chunk in chunks]
    assert stamps[:21] == stamps[21:42] == sorted(stamps[:21])
    assert np.diff([from_stamp(tick.clock) for tick in ticks]).min() == pytest.approx(-2, abs=0.1)


@pytest.mark.parametrize(
    ("kind", "topic"),
    [(AudioDataStamped, "/audio"), (CompressedImage, "/image_raw/compressed"), (JointState, "/joint_states")],
)
def test_playing_beside_a_running_robot_is_refused_before_anything_is_sent(graph, render, kind, topic):
    graph.publisher(kind, topic)
    formats = graph.listen(AudioInfo, "audio/audio_info", latched=True)
    player = graph.run("play", [*PLAY, render(SHORT), "--wait-for"])
    graph.until(lambda: player.poll() is not None)
    (line,) = player.output.splitlines()
    assert (
        player.returncode == 1 and f"publishes {topic}." in line and "ROS_DOMAIN_ID" in line and not formats
    )


@pytest.mark.parametrize(("frame", "status"), [("head", 1), ("laser", 0)])
def test_playing_is_refused_only_if_another_node_places_one_of_its_frames(graph, render, frame, status):
    recording = render(SHORT | {"robot": {"tilt_deg": {0: 0, 2: 10}}}, bag=True)
    transforms = TFMessage(transforms=[TransformStamped(child_frame_id=frame)])
    graph.publisher(TFMessage, "/tf_static", latched=True).publish(transforms)
    player = graph.run("play", [*PLAY, recording, "--wait-for", "--rate", "4"])
    graph.until(lambda: player.poll() is not None)
    assert (player.returncode, "frame head" in player.output) == (status, bool(status)), player.output


def test_playing_stops_when_a_robot_starts(graph, render):
    ticks = graph.listen(Clock, "/clock")
    player = graph.run("play", [*PLAY, render(SHORT), "--loop", "--wait-for"])
    graph.until(lambda: ticks)
    graph.publisher(JointState, "joint_states")
    graph.until(lambda: player.poll() is not None)
    assert player.returncode == 1 and "publishes /joint_states" in player.output


@pytest.mark.parametrize("rate", ["0", "-1", "nan"])
def test_an_impossible_rate_is_refused(rate, tmp_path, capsys):
    assert main(["play", str(tmp_path), f"--rate={rate}"]) == 1
    assert "cannot be played" in capsys.readouterr().err
