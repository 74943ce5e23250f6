"""Which machines can reach the nodes. Nothing here leaves the loopback interface."""

import os
from pathlib import Path

import pytest

from av_localization.ros.transport import RANGE_VARIABLE, THIS_MACHINE
from av_tracker.ros.network import reach

SOURCED = {RANGE_VARIABLE: "SUBNET", "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp"}


@pytest.mark.parametrize(
    ("network", "environment", "variables", "words"),
    [
        ("localhost", {}, THIS_MACHINE, "this machine only. Pass network:=subnet"),
        ("localhost", {"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"}, THIS_MACHINE, "unless another names it"),
        ("localhost", {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}, THIS_MACHINE, "unless another names it"),
        ("localhost", {"ROS_STATIC_PEERS": "laptop"}, {RANGE_VARIABLE: "LOCALHOST"}, "static peers laptop"),
        ("localhost", {"ROS_DISCOVERY_SERVER": "base:11811"}, {}, "server base:11811"),
        ("localhost", {"RMW_IMPLEMENTATION": "rmw_zenoh_cpp"}, {}, "no effect under Zenoh"),
        ("subnet", {RANGE_VARIABLE: "LOCALHOST"}, {RANGE_VARIABLE: "SUBNET"}, "open to the subnet"),
    ],
)
def test_a_launch_reaches_only_what_is_asked_for_and_says_so(
    monkeypatch, network, environment, variables, words
):
    monkeypatch.setattr(os, "environ", SOURCED | environment)
    given, line = reach(network)
    assert given == variables and words in line


def test_the_demo_ignores_the_robots_peers_and_server(monkeypatch):
    monkeypatch.setattr(
        os, "environ", SOURCED | {"ROS_STATIC_PEERS": "robot", "ROS_DISCOVERY_SERVER": "robot"}
    )
    assert reach("localhost", alone=True)[0] == THIS_MACHINE


def test_a_node_that_stays_on_this_machine_has_no_socket_on_another_interface(graph):
    node = graph.start("attention")
    graph.complaint("attention: tracks", "Nothing publishes", "network:=subnet")
    files = {os.path.realpath(link).rpartition("/")[2] for link in Path(f"/proc/{node.pid}/fd").iterdir()}
    sockets = [line.split() for line in Path(f"/proc/{node.pid}/net/udp").read_text().splitlines()[1:]]
    addresses = {fields[1].partition(":")[0] for fields in sockets if f"socket:[{fields[9]}]" in files}
    assert addresses == {"0100007F"}
