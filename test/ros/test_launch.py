"""These run where `ros2 launch` is installed, which the ROS wheels lack."""

import pytest
from av_msgs.msg import Tracks

from av_tracker.methods import load_settings, method_names

pytest.importorskip("launch_ros")


def launch(graph, name, **arguments):
    pairs = [f"{key}:={value}" for key, value in arguments.items()]
    return graph.run(name, ["ros2", "launch", "av_tracker", f"{name}.launch.py", *pairs])


def speech(messages):
    return any(track.p_speech > 0.5 for message in messages for track in message.tracks)


def test_a_replay_in_a_namespace_finds_the_talker_and_ends_by_itself(graph, talk_folder):
    tracks = graph.listen(Tracks, "/robot/tracks")
    process = launch(graph, "replay", recording=talk_folder, namespace="robot")
    graph.until(lambda: process.poll() is not None)
    assert process.returncode == 0 and speech(tracks) and len(tracks) >= 78


@pytest.mark.parametrize("closed_loop", [False, True])
def test_the_demo_finds_speech(graph, closed_loop):
    tracks = graph.listen(Tracks, "tracks")
    process = launch(
        graph, "demo", rviz=False, closed_loop=closed_loop, domain=graph.environment["ROS_DOMAIN_ID"]
    )
    graph.until(lambda: speech(tracks) and "speaking" in process.output)


def test_the_robot_starts_what_is_switched_on(graph, talk_folder, tmp_path):
    switches = dict.fromkeys(("record", "voices", "attention", "hri"), True)
    launch(graph, "robot", rig=talk_folder / "rig.yaml", record_folder=tmp_path / "saved", **switches)
    expected = {"sound", "vision", "tracker", "record", "voices", "attention"}
    graph.until(lambda: expected <= graph.reporters)
    assert len(list(tmp_path.glob("saved/*/rig.yaml"))) == 1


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
    executables = [node.node_executable for node in Graph(context).tracking()]
    assert ("all_in_one" in executables) == load_settings(method).needs_pixels
