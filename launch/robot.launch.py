"""Track speech from live sensors."""

from launch import LaunchDescription
from launch.actions import OpaqueFunction

from av_tracker.ros.launching import Graph, common_arguments


def generate_launch_description() -> LaunchDescription:
    nodes = OpaqueFunction(function=lambda context: Graph(context).tracking())
    return LaunchDescription([*common_arguments(use_sim_time=False), nodes])
