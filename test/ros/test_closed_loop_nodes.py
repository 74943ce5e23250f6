"""The whole loop on real nodes. How fast it is depends on the machine, and is measured elsewhere."""

import pytest
from sensor_msgs.msg import JointState

from closed_loop import start_nodes


def test_the_simulated_head_turns_to_a_talker_behind_it(graph):
    scene = {"duration_s": 30, "people": [{"name": "a", "azimuth_deg": 150, "distance": 1, "height": 0.3}]}
    states = start_nodes(graph, scene, {"attention.controller": "trajectory"})
    graph.until(lambda: states[-1].angles_deg == pytest.approx([150, -16.7], abs=4))


def test_the_simulated_head_does_not_start_beside_a_running_robot(graph):
    graph.publisher(JointState, "joint_states")
    head = graph.start("simulated_head", {"rig": "respeaker-usb-v2"})
    graph.until(lambda: head.poll() is not None)
    assert head.returncode == 1 and "already publishes /joint_states" in head.output
