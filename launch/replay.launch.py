"""Track speech in a recording that is played on ROS topics."""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from av_tracker.ros.launching import Graph, argument, common_arguments


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *common_arguments(use_sim_time=True),
            argument("recording", "", "A folder or bag; empty to play one with `ros2 bag play --clock`"),
            argument("rate", 1.0, "Speed against real time"),
            argument("loop", False, "Start again at the end"),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context: LaunchContext) -> list[Action]:
    graph = Graph(context)
    if not (recording := graph.path("recording")):
        return graph.tracking()
    if not graph.rig:
        graph.rig = rig = (recording if recording.is_dir() else recording.parent) / "rig.yaml"
        if not rig.exists():
            raise FileNotFoundError(f"rig: there is no {rig}. Pass rig:=FILE, or the name of a preset.")
    return [*graph.tracking(), graph.player(recording, graph.text("rate"), graph.switch("loop"))]
