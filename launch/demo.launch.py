"""Track the bundled recording or, in a closed loop, turn a simulated head to whoever speaks."""

import os

from ament_index_python import get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction, SetEnvironmentVariable
from launch.substitutions import LaunchConfiguration

from av_tracker.ros.launching import SHARE, Graph, argument, common_arguments

RECORDING = SHARE / "demo" / "recording"
ON_SCREEN = "rviz2" in get_packages_with_prefixes() and "DISPLAY" in os.environ


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *common_arguments(use_sim_time=True, rviz=ON_SCREEN),
            argument("loop", ON_SCREEN, "Start the recording again at its end"),
            argument("closed_loop", False, "Run the simulated head and the attention node instead"),
            argument("domain", 97, "The demo's own ROS_DOMAIN_ID"),
            # Made-up sensors and commands must never reach a real robot.
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
            SetEnvironmentVariable("ROS_DOMAIN_ID", LaunchConfiguration("domain")),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context: LaunchContext) -> list[Action]:
    graph = Graph(context)
    graph.rig = graph.rig or RECORDING / "rig.yaml"
    if graph.switch("closed_loop"):
        graph.files.insert(1, SHARE / "config" / "closed_loop" / "settings.yaml")
        source = [graph.node("simulated_head"), graph.node("attention")]
    else:
        source = [graph.player(RECORDING, "1", graph.switch("loop"), ["print_tracks"])]
    return [*graph.tracking(), graph.node("print_tracks"), *source]
