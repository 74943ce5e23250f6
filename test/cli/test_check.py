import shutil

import pytest
import soundfile
import yaml

from av_tracker.cli.main import main


@pytest.fixture
def folder(talk_folder, tmp_path):
    return shutil.copytree(talk_folder, tmp_path / "talk")


def check(capsys, *arguments):
    status = main(["check", *map(str, arguments)])
    output = capsys.readouterr()
    return status, output.out + output.err


def test_a_sound_recording_is_described_and_passes(capsys, talk_folder):
    status, text = check(capsys, talk_folder)
    assert status == 0
    for words in ("16000 Hz", "usable 100%", "320 x 240", "from -10° to 30°", "Nothing is wrong"):
        assert words in text


def test_each_fault_is_named_once_with_its_time_and_remedy(capsys, folder):
    sound, rate = soundfile.read(folder / "audio.flac")
    sound[4 * rate :, 2] = 0
    soundfile.write(folder / "audio.flac", sound, rate)
    (folder / "head.csv").write_text("time_s,yaw_deg\n0,0\n0.5,0\n")
    status, text = check(capsys, folder)
    assert status == 1 and "head.csv covers 0.0 to 0.5 s" in text
    assert text.count("From 4.2 s: Channel 2 is dead or stuck. Check its cable") == 1


def test_a_rig_that_does_not_fit_is_refused_in_one_line(capsys, talk_folder):
    status, text = check(capsys, talk_folder, "--rig", "minidsp-uma-16")
    assert status == 1 and text.count("\n") == 1 and "needs 16" in text


def test_a_board_mounted_at_an_angle_makes_voices_and_faces_disagree(capsys, render, tmp_path):
    person = {"name": "talker", "azimuth_deg": 12, "distance": 1.0, "turns": [[1, 4], [5.5, 9], [10.5, 14]]}
    folder = render({"duration_s": 14, "people": [person]})
    rig = yaml.safe_load((folder / "rig.yaml").read_text())
    rig["array"]["rpy_deg"] = [0, 0, 90]
    (tmp_path / "turned.yaml").write_text(yaml.safe_dump(rig))
    status, text = check(capsys, folder, "--rig", tmp_path / "turned.yaml")
    assert status == 1 and "Voices and faces disagree" in text and "avtrack calibrate" in text
