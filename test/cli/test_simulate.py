"""`avtrack simulate`, as a user types it."""

import numpy as np
import pytest
import soundfile

from av_localization.core.inputs import AudioChunk, Frame, RobotSpeaking, Transform
from av_tracker.cli.main import main
from av_tracker.core.settings import Settings
from av_tracker.recordings.opening import open_recording


def simulate(folder, text, *options):
    (folder / "scene.yaml").write_text(f"duration_s: 1\n{text}")
    return main(["simulate", str(folder / "scene.yaml"), "--out", str(folder / "out"), *options])


def read(folder, kind):
    return [item for item in open_recording(folder, Settings()).inputs() if isinstance(item, kind)]


def test_a_bag_holds_the_same_sound_and_pictures_as_a_folder(talk_folder, talk_bag):
    sounds = [np.vstack([chunk.samples for chunk in read(f, AudioChunk)]) for f in (talk_folder, talk_bag)]
    assert sounds[0].shape == (8 * 16_000, 8)
    assert abs(sounds[0] - sounds[1]).max() < 1e-4
    times = [[frame.time for frame in read(f, Frame)] for f in (talk_folder, talk_bag)]
    assert times[0] == pytest.approx(times[1], abs=1e-4)


def test_a_scene_can_name_a_rig_file_and_a_sound_file_beside_it(tmp_path):
    (tmp_path / "mine.yaml").write_text("array: {preset: minidsp-uma-16}")
    tone = np.sin(2 * np.pi * 1000 * np.arange(4410) / 44_100)
    soundfile.write(tmp_path / "tone.wav", np.column_stack([tone, tone]) / 2, 44_100)
    assert simulate(tmp_path, "rig: mine.yaml\nloudspeakers: [{name: tone, file: tone.wav}]") == 0
    sound = np.vstack([chunk.samples for chunk in read(tmp_path / "out", AudioChunk)])
    assert sound.shape == (16_000, 16)
    assert abs(np.fft.rfft(sound[:, 0])).argmax() == 1000


def test_a_driving_tilting_robot_that_speaks_makes_a_bag_with_tf(tmp_path):
    own_voice = "{name: own, sound: speech, on_head: true, distance: 0.1, turns: [[0.3, 0.7]]}"
    assert (
        simulate(
            tmp_path, f"robot: {{x: {{0: 0, 1: 0.5}}, tilt_deg: 30}}\nloudspeakers: [{own_voice}]", "--bag"
        )
        == 0
    )
    last = {edge.child: edge.pose for edge in read(tmp_path / "out", Transform)}
    assert (last["base_link"] @ last["head"]).apply(np.array([1, 0, 0])) == pytest.approx(
        [1.366, 0, 0.5], abs=1e-3
    )
    assert [news.speaking for news in read(tmp_path / "out", RobotSpeaking)] == [True, False]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("peeple: []", "Did you mean `people`"),
        ("people: [{name: a, distance: 150}]", "a is outside the room"),
        ("people: [{name: a}, {name: A}]", "a name of its own"),
        ("people: [{name: ../a}]", "people[0].name"),
        ("people: [{name: a, turns: [[3, 1]]}]", "in order of time"),
        ("people: [{name: a, azimuth_deg: left}]", "people[0].azimuth_deg: "),
        ("people: [{name: a, file: absent.wav}]", "absent.wav is missing"),
        ("robot: {x: {0: 0, 1: 9}}", "sensors are outside the room"),
        ("robot: {tilt_deg: 10}", "--bag"),
    ],
)
def test_a_bad_scene_is_refused_in_one_line_and_leaves_nothing(tmp_path, capsys, text, words):
    assert simulate(tmp_path, text) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert [path.name for path in tmp_path.iterdir()] == ["scene.yaml"]


def test_an_earlier_recording_is_not_overwritten(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "audio.flac").write_text("mine")
    assert simulate(tmp_path, "") == 1
    assert (tmp_path / "out" / "audio.flac").read_text() == "mine"


def test_a_preset_serves_as_the_rig_and_the_current_folder_as_out(tmp_path, monkeypatch):
    (tmp_path / "scene.yaml").write_text("duration_s: 1\npicture: null\nrig: ps-eye")
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    assert main(["simulate", "../scene.yaml", "--out", "."]) == 0
    assert soundfile.info("audio.flac").channels == 4
