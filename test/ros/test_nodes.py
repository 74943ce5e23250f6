"""Parameters, refusals, Ctrl-C and the DDS profile."""

import os
import re
from pathlib import Path

import pytest

from av_localization.ros.transport import PROFILE_VARIABLE, use_our_profile
from ros.robot import Robot, seconds


@pytest.mark.parametrize(
    ("executable", "parameters", "words"),
    [
        ("sound", {"rig": ""}, ["No rig", "rig:="]),
        ("tracker", {"rig": "absent.yaml"}, ["absent.yaml"]),
        ("all_in_one", {"frames.traking": "odom"}, ["frames.traking", "`tracking`"]),
        ("vision", {"sight.rate_hz": -1}, ["sight.rate_hz", "greater than 0"]),
    ],
)
def test_a_node_that_cannot_run_says_why_in_one_line(graph, talk_folder, executable, parameters, words):
    process = graph.start(executable, {"rig": talk_folder / "rig.yaml"} | parameters)
    graph.until(lambda: process.poll() is not None)
    (line,) = process.output.splitlines()
    assert process.returncode == 1 and all(word in line for word in words), line


def test_a_live_setting_changes_at_run_time_and_others_are_refused(graph, talk_folder):
    robot = Robot(graph, talk_folder)
    robot.start("vision")
    robot.ready("vision").play(1, ["vision"])
    assert "greater than 0" in graph.set_parameter("vision", "sight.rate_hz", 0.0).reason
    assert not graph.set_parameter("vision", "sight_stage", "asoh").successful
    assert graph.set_parameter("vision", "sight.rate_hz", 2).successful
    robot.play(4, pace=())
    graph.until(lambda: seconds(robot.sights[-1]) > 3)
    # The first second came faster than real time, so some of its pictures were shed. At 2 Hz it had two.
    assert sum(seconds(sight) < 1 for sight in robot.sights) > 3
    assert sum(1.1 < seconds(sight) <= 3.1 for sight in robot.sights) <= 5


def test_ctrl_c_during_start_up_or_pressed_twice_is_quiet(graph, talk_folder):
    process = graph.start("all_in_one", {"rig": talk_folder / "rig.yaml"})
    graph.until(lambda: re.search("rclpy", Path(f"/proc/{process.pid}/maps").read_text()))
    graph.until(lambda: process.poll() is not None, meanwhile=process.interrupt)
    assert process.returncode == 0 and "Traceback" not in process.output


@pytest.mark.parametrize("variable", [PROFILE_VARIABLE, "FASTDDS_BUILTIN_TRANSPORTS"])
def test_the_users_own_dds_settings_stay_in_force(monkeypatch, variable):
    monkeypatch.setattr(os, "environ", {variable: "theirs"})
    use_our_profile()
    assert os.environ == {variable: "theirs"}


def test_a_dds_profile_in_the_working_folder_stays_in_force(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.chdir(tmp_path)
    use_our_profile()
    assert Path(os.environ.pop(PROFILE_VARIABLE)).is_file()
    (tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml").touch()
    use_our_profile()
    assert PROFILE_VARIABLE not in os.environ
