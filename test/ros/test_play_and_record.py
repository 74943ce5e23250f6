import sys

import numpy as np
import pytest
from audio_common_msgs.msg import AudioDataStamped
from rosgraph_msgs.msg import Clock

from av_localization.core.inputs import AudioChunk, Frame, HeadAngle
from av_localization.ros.messages import from_stamp
from av_tracker.cli.main import main
from av_tracker.core.settings import Settings
from av_tracker.recordings.opening import open_recording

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


@pytest.mark.parametrize("rate", ["0", "-1", "nan"])
def test_an_impossible_rate_is_refused(rate, tmp_path, capsys):
    assert main(["play", str(tmp_path), f"--rate={rate}"]) == 1
    assert "cannot be played" in capsys.readouterr().err
