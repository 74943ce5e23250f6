"""These run where `ros2 launch` is installed, which the ROS wheels lack."""

import os
import re
import shutil
import signal

import pytest
from av_msgs.msg import Tracks, Utterance
from geometry_msgs.msg import PointStamped
from hri_msgs.msg import IdsList

from av_tracker.methods import load_settings, method_names

pytest.importorskip("launch_ros")


def launch(graph, name, environment=None, **arguments):
    pairs = [f"{key}:={value}" for key, value in arguments.items()]
    return graph.run(name, ["ros2", "launch", "av_tracker", f"{name}.launch.py", *pairs], environment)


def speech(messages):
    return any(track.p_speech > 0.5 for message in messages for track in message.tracks)


def attending(folder):
    (folder / "attend.yaml").write_text("/**: {ros__parameters: {attention.enabled: true}}")
    return {"attention": True, "params_file": folder / "attend.yaml"}


def test_a_replay_in_a_namespace_runs_every_node_without_a_warning_and_ends(graph, talk_folder, tmp_path):
    tracks, utterances = graph.listen(Tracks, "/robot/tracks"), graph.listen(Utterance, "/robot/utterances")
    targets = graph.listen(PointStamped, "/robot/attention/target")
    voices = graph.listen(IdsList, "/humans/voices/tracked")
    switches = {"voices": True, "hri": True, "record": True, "record_folder": tmp_path / "saved"}
    process = launch(
        graph, "replay", recording=talk_folder, namespace="robot", **switches, **attending(tmp_path)
    )
    graph.until(lambda: process.poll() is not None)
    assert process.returncode == 0 and speech(tracks) and len(tracks) >= 78
    assert utterances and targets and any(message.ids for message in voices)
    assert list(tmp_path.glob("saved/*/*.mcap")) and "WARN" not in process.output, process.output


def test_a_paused_attention_that_dies_stays_paused(graph, talk_folder, tmp_path):
    process = launch(graph, "robot", rig=talk_folder / "rig.yaml", **attending(tmp_path))
    assert graph.set_parameter("attention", "attention.enabled", False).successful
    os.kill(
        int(re.search(r"attention-\d+\]: process started with pid \[(\d+)", process.output)[1]),
        signal.SIGKILL,
    )
    graph.until(lambda: '"attention.enabled": false' in process.output)
    graph.diagnostics.clear()
    assert "Switched off" in graph.until(lambda: graph.diagnostics.get("attention: head")).message


def test_a_launch_stays_on_this_machine_although_sourcing_ros_opened_the_subnet(graph, talk_folder):
    sourced = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    process = launch(graph, "robot", sourced, rig=talk_folder / "rig.yaml")
    graph.complaint("sound: audio", "Nothing publishes", "network:=subnet")
    assert "Network: this machine only. " in process.output


@pytest.mark.parametrize("switch", ["rviz", "capture"])
def test_what_cannot_run_is_refused_before_anything_starts(graph, talk_folder, switch):
    no_screen = dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"), "")
    process = launch(graph, "replay", no_screen, recording=talk_folder, **{switch: True})
    graph.until(lambda: process.poll() is not None)
    assert process.returncode == 1 and f"{switch}:=true" in process.output
    assert "process started" not in process.output


@pytest.mark.parametrize("closed_loop", [False, True])
def test_the_demo_finds_speech(graph, closed_loop):
    tracks = graph.listen(Tracks, "tracks")
    process = launch(
        graph, "demo", rviz=False, closed_loop=closed_loop, domain=graph.environment["ROS_DOMAIN_ID"]
    )
    graph.until(lambda: speech(tracks) and "speaking" in process.output)
    assert "WARN" not in process.output, process.output


def test_the_robot_starts_what_is_switched_on(graph, talk_folder, tmp_path):
    switches = dict.fromkeys(("record", "voices", "attention", "hri"), True)
    launch(graph, "robot", rig=talk_folder / "rig.yaml", record_folder=tmp_path / "saved", **switches)
    expected = {"sound", "vision", "tracker", "record", "voices", "attention"}
    graph.until(lambda: expected <= graph.reporters)
    assert len(list(tmp_path.glob("saved/*/rig.yaml"))) == 1


def test_no_node_outlives_a_launch_that_is_killed(graph, talk_folder):
    process = launch(graph, "robot", rig=talk_folder / "rig.yaml")
    graph.until(lambda: {"sound", "vision", "tracker"} <= graph.reporters)
    process.kill()
    graph.until(lambda: graph.node.get_node_names() == ["test"])


def test_a_replay_ends_although_rviz_has_failed(graph, render, tmp_path):
    index, program = tmp_path / "share/ament_index/resource_index/packages", tmp_path / "lib/rviz2/rviz2"
    for folder in (index, program.parent):
        folder.mkdir(parents=True)
    (index / "rviz2").touch()
    program.symlink_to(shutil.which("false"))
    environment = {"AMENT_PREFIX_PATH": f"{tmp_path}:{os.environ['AMENT_PREFIX_PATH']}", "DISPLAY": "absent"}
    process = launch(graph, "replay", environment, recording=render({"duration_s": 1}), rviz=True)
    graph.until(lambda: process.poll() is not None)
    assert process.returncode == 0 and "rviz2" in process.output


def test_a_bad_rig_ends_the_launch_with_its_cause(graph, tmp_path):
    (tmp_path / "rig.yaml").write_text("aray: {}")
    process = launch(graph, "robot", rig=tmp_path / "rig.yaml")
    graph.until(lambda: process.poll() is not None)
    assert process.returncode == 1 and "aray" in process.output and "Traceback" not in process.output


@pytest.mark.parametrize("method", method_names())
def test_a_method_that_needs_pixels_gets_one_process(method):
    from launch import LaunchContext

    from av_tracker.ros.launching import Graph, common_arguments

    context = LaunchContext()
    context.launch_configurations["method"] = method
    for declaration in common_arguments(use_sim_time=False):
        declaration.execute(context)
    executables = [node.node_executable for node in Graph(context).tracking()[1:]]
    assert ("all_in_one" in executables) == load_settings(method).needs_pixels
