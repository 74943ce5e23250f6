"""Track the bundled recording or, in a closed loop, turn a simulated head to whoever speaks."""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from av_tracker.ros.launching import SHARE, Graph, argument, common_arguments, why_no_rviz

RECORDING = SHARE / "demo" / "recording"
ON_SCREEN = not why_no_rviz()


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *common_arguments(use_sim_time=True, rviz=ON_SCREEN),
            argument("loop", ON_SCREEN, "Start the recording again at its end"),
            argument("closed_loop", False, "Run the simulated head and the attention node instead"),
            argument("domain", 97, "The demo's own ROS_DOMAIN_ID"),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context: LaunchContext) -> list[Action]:
    # Made-up sensors and commands must never reach a real robot.
    graph = Graph(context, domain=context.launch_configurations["domain"])
    graph.rig = graph.rig or RECORDING / "rig.yaml"
    if graph.switch("closed_loop"):
        graph.refuse_capture()
        graph.files.insert(1, SHARE / "config" / "closed_loop" / "settings.yaml")
        graph.optional = [*dict.fromkeys([*graph.optional, "attention"])]
        source = graph.node("simulated_head")
    else:
        source = graph.player(RECORDING, "1", graph.switch("loop"), ["print_tracks"])
    return [*graph.tracking(), graph.node("print_tracks"), source]
