"""The entry points of this package's executables."""

from av_localization.ros.process import run


def tracker() -> int:
    return run("av_tracker.ros.tracker_node:TrackerNode")


def all_in_one() -> int:
    return run("av_tracker.ros.all_in_one:make_nodes")


def view() -> int:
    return run("av_tracker.ros.view_node:ViewNode")


def record() -> int:
    return run("av_tracker.ros.record_node:RecordNode")


def voices() -> int:
    return run("av_tracker.ros.voice_node:VoiceNode")


def attention() -> int:
    return run("av_tracker.ros.attention_node:AttentionNode")


def hri_bridge() -> int:
    return run("av_tracker.ros.hri_node:HriNode")


def simulated_head() -> int:
    return run("av_tracker.ros.simulated_head_node:SimulatedHeadNode")


def print_tracks() -> int:
    return run("av_tracker.ros.print_node:PrintNode")
