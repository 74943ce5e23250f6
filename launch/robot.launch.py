"""Track speech from live sensors."""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from av_tracker.ros.launching import Graph, argument, common_arguments

TOPICS = {
    "audio_topic": "audio/audio_stamped",
    "audio_info_topic": "audio/audio_info",
    "image_topic": "image_raw",
    "camera_info_topic": "camera_info",
    "joint_states_topic": "joint_states",
}


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *common_arguments(use_sim_time=False),
            *(argument(name, topic, "Where this input is published") for name, topic in TOPICS.items()),
            argument("capture", False, "Capture the sound from a sound card"),
            argument("record", False, "Save the inputs and the rig, ready for `avtrack track`"),
            argument("record_folder", "recordings", "Where each recording gets a new folder"),
            argument("voices", False, "Publish each person's voice"),
            argument("attention", False, "Choose whom to face"),
            argument("hri", False, "Publish ROS4HRI topics"),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    topics = {topic: given[name] for name, topic in TOPICS.items() if given[name] != topic}
    graph = Graph(context, topics=topics)
    optional = {
        "capture": graph.node("capture", package="av_localization"),
        "record": graph.node("record", folder=graph.text("record_folder")),
        "voices": graph.node("voices"),
        "attention": graph.node("attention"),
        "hri": graph.node("hri_bridge"),
    }
    return [*graph.tracking(), *(node for name, node in optional.items() if graph.switch(name))]
