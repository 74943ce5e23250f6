"""Runs a scene with a head that obeys the attention, in this process or on real nodes."""

from typing import NamedTuple

import numpy as np
import yaml

from av_localization.config.rig import save_rig
from av_tracker.methods import METHODS_FOLDER, load_settings
from av_tracker.recordings.protocol import EPOCH
from av_tracker.simulation.closed_loop import close_the_loop
from av_tracker.simulation.head import SimulatedHead
from av_tracker.simulation.scene import Scene

SETTINGS = METHODS_FOLDER.parent / "closed_loop" / "settings.yaml"


class State(NamedTuple):
    time: float
    angles_deg: np.ndarray


class Trace:
    def __init__(self, states):
        self.times, self.pans_deg = np.transpose([(state.time, state.angles_deg[0]) for state in states])

    def between(self, start, end=np.inf):
        return self.pans_deg[(start <= self.times) & (self.times <= end)]

    def arrival(self, azimuth_deg, start, end=np.inf):
        """Seconds from `start` after which the head stays within 5°, until `end`."""
        away = self.times[(abs(self.pans_deg - azimuth_deg) > 5) & (self.times <= end)]
        return away.max(initial=start) - start


def in_process(scene, changes):
    head = SimulatedHead(Scene.model_validate(scene))
    steps = close_the_loop(head, load_settings("default", SETTINGS, changes))
    return Trace(State(head.time, np.degrees(head.angles)) for _ in steps)


def start_nodes(graph, scene, changes, others=()):
    """Gives a list that grows by each state of the head. `others` are more nodes to start before it."""
    from sensor_msgs.msg import JointState

    from av_localization.ros.messages import from_stamp

    rig, scene_file = graph.folder / "rig.yaml", graph.folder / "scene.yaml"
    save_rig(Scene.model_validate(scene).recorded_rig, rig)
    scene_file.write_text(yaml.safe_dump(scene))
    common = {"rig": rig, "use_sim_time": True}
    for node in ("sound", "vision", "tracker", *others):
        graph.start(node, common)
    graph.start(
        "attention", common | yaml.safe_load(SETTINGS.read_text())["/**"]["ros__parameters"] | changes
    )
    graph.until(lambda: len(graph.reporters) == 4 + len(others))
    states = []

    def note(state):
        states.append(State(from_stamp(state.header.stamp) - EPOCH, np.degrees(state.position)))

    graph.node.create_subscription(JointState, "joint_states", note, 1000)
    graph.start("simulated_head", {"rig": rig, "scene": scene_file})
    return graph.until(lambda: states)
