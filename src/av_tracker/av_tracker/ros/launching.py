"""What the launch files share.

`ros2 launch` runs on the system's Python, which lacks our requirements, so this imports none of them.
"""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path, get_packages_with_prefixes
from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, LogInfo, Shutdown, TimerAction
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from av_localization.ros.transport import OWNER_VARIABLE
from av_tracker.ros.network import RANGES, reach

SHARE = get_package_share_path("av_tracker")
METHODS = SHARE / "config" / "methods"
START_S = 20
"""A node that fails this soon has refused its rig or settings, and would do so again."""
RESPAWN_S = 0.2
"""Long enough for a refusal to end the launch first."""
DRAIN_S = 2.0
TOPICS = {
    "audio_topic": "audio/audio_stamped",
    "audio_info_topic": "audio/audio_info",
    "playback_topic": "playback/audio_stamped",
    "image_topic": "image_raw",
    "camera_info_topic": "camera_info",
    "joint_states_topic": "joint_states",
}
OPTIONAL = {
    "record": ("record", "Save the inputs and the rig, ready for `avtrack track`"),
    "voices": ("voices", "Publish each person's voice"),
    "attention": ("attention", "Choose whom to face"),
    "hri": ("hri_bridge", "Publish ROS4HRI topics"),
    "capture": ("capture", "Capture the sound from a sound card"),
}
"""For each switch, its executable and what that does."""


def common_arguments(use_sim_time: bool, rviz: bool = False) -> list[DeclareLaunchArgument]:
    methods = sorted(path.stem for path in METHODS.glob("*.yaml"))
    return [
        argument("rig", "", "A rig file, or the name of a preset"),
        DeclareLaunchArgument("method", default_value="default", description="The method", choices=methods),
        argument("params_file", "", "A parameter file, applied on top of the method"),
        argument("namespace", "", "The namespace of all nodes and topics"),
        argument("use_sim_time", use_sim_time, "Follow /clock"),
        argument("rviz", rviz, "Start RViz"),
        argument("one_process", False, "Host the sound, vision and tracker nodes in one process"),
        DeclareLaunchArgument(
            "network", default_value=RANGES[0], description="Which machines can take part", choices=RANGES
        ),
        *(argument(name, topic, "Where this input is published") for name, topic in TOPICS.items()),
        *(argument(name, False, description) for name, (_, description) in OPTIONAL.items()),
        argument("record_folder", "recordings", "Where each recording gets a new folder"),
    ]


def why_no_rviz() -> str:
    """Empty if RViz can be started."""
    if "rviz2" not in get_packages_with_prefixes():
        return "RViz is not installed. Install ros-jazzy-rviz2"
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        return "there is no screen. Set DISPLAY"
    return ""


def argument(name: str, default: object, description: str) -> DeclareLaunchArgument:
    text = str(default).lower() if isinstance(default, bool) else str(default)
    return DeclareLaunchArgument(name, default_value=text, description=description)


class Graph:
    """Makes the nodes of one launch from its arguments."""

    def __init__(self, context: LaunchContext, domain: str = "") -> None:
        """With a `domain` of its own, the launch also ignores the user's peers and discovery server."""
        self._context, self._started = context, time.monotonic()
        self._remappings = [(old, self.text(name)) for name, old in TOPICS.items() if self.text(name) != old]
        # Given to each process, so that a launch file that includes ours keeps its own environment.
        self._environment, self._reach = reach(self.text("network"), alone=bool(domain))
        if domain:
            self._environment["ROS_DOMAIN_ID"] = domain
        self._environment[OWNER_VARIABLE] = str(os.getpid())
        self._awaited = {"play", "rviz"} if self.switch("rviz") else {"play"}
        """A replay ends when all of these have."""
        if self.switch("rviz") and (why := why_no_rviz()):
            raise RuntimeError(f"rviz: {why}, or leave out rviz:=true.")
        self.optional = [executable for name, (executable, _) in OPTIONAL.items() if self.switch(name)]
        self.files = [METHODS / f"{self.text('method')}.yaml"]
        if file := self.path("params_file"):
            self.files.append(file)
        self.rig: str | Path = self.text("rig")

    def text(self, name: str) -> str:
        return LaunchConfiguration(name).perform(self._context)

    def switch(self, name: str) -> bool:
        return evaluate_condition_expression(self._context, [LaunchConfiguration(name)])

    def path(self, name: str) -> Path | None:
        """Checked here, because launch_ros passes over a parameter file that it cannot find."""
        if not self.text(name):
            return None
        path = Path(self.text(name)).expanduser().absolute()
        if not path.exists():
            raise FileNotFoundError(f"{name}: there is no {path}")
        return path

    def tracking(self) -> list[Action]:
        """From sensors to tracks, their view, and the nodes that are switched on."""
        # `Settings.needs_pixels`, which cannot be imported here.
        if self.switch("one_process") or self._setting("filter") == "gatica-perez":
            nodes = [self.node("all_in_one")]
        else:
            nodes = [self.node(name) for name in ("sound", "vision", "tracker")]
        nodes += [self.node(name) for name in ("view", *self.optional)]
        return [LogInfo(msg=self._reach), *nodes, *([self._rviz()] if self.switch("rviz") else [])]

    def node(self, executable: str) -> Node:
        """One of our nodes, started again if it dies."""
        package = "av_localization" if executable in ("sound", "vision", "capture") else "av_tracker"
        parameters: dict[str, Any] = {"use_sim_time": self.switch("use_sim_time")}
        if executable == "record":
            parameters["folder"] = self.text("record_folder")
        if self.rig:
            parameters["rig"] = str(self.rig)
        respawn = {"respawn": True, "respawn_delay": RESPAWN_S, "on_exit": self._refusal}
        return self.program(package, executable, parameters=[*self.files, parameters], **respawn)

    def player(self, recording: Path, rate: str, loop: bool, listeners: Sequence[str] = ()) -> Node:
        """Starts when the nodes are ready. The launch ends when it has ended and RViz is closed."""
        self.refuse_capture()
        arguments = [str(recording), "--rig", str(Path(self.rig).expanduser()), "--rate", rate]
        arguments += ["--params-file", str(self.files[-1]), *(["--loop"] if loop else [])]
        arguments += ["--wait-for", "sound", "vision", "tracker", *self.optional, *listeners]

        def finish(event: Any, context: LaunchContext) -> Action | None:
            if event.returncode and not context.is_shutdown:
                raise RuntimeError("the recording cannot be played; the cause is above")
            return self._ended("play")

        return self.program("av_tracker", "play", arguments=arguments, on_exit=finish)

    def refuse_capture(self) -> None:
        if "capture" in self.optional:
            raise RuntimeError("capture: this launch brings its own sound. Leave out capture:=true.")

    def program(self, package: str, executable: str, **options: Any) -> Node:
        """Any node, in our namespace."""
        namespace = self.text("namespace") or None
        options |= {"namespace": namespace, "remappings": self._remappings, "output": "screen"}
        return Node(package=package, executable=executable, additional_env=self._environment, **options)

    def _rviz(self) -> Node:
        frame = self._setting("frames.tracking") or "base_link"
        return self.program(
            "rviz2",
            "rviz2",
            arguments=["--display-config", str(SHARE / "config" / "avtrack.rviz"), "--fixed-frame", frame],
            parameters=[{"use_sim_time": self.switch("use_sim_time")}],
            on_exit=lambda *_: self._ended("rviz"),
        )

    def _ended(self, name: str) -> Action | None:
        self._awaited.discard(name)
        if self._awaited or self._context.is_shutdown:
            return None
        return TimerAction(period=DRAIN_S, actions=[Shutdown(reason="the recording has ended")])

    def _refusal(self, event: Any, context: LaunchContext) -> None:
        if event.returncode == 1 and not context.is_shutdown and time.monotonic() < self._started + START_S:
            raise RuntimeError(f"{event.process_name} refused to start; the cause is above")

    def _setting(self, name: str) -> Any:
        """The last value that the parameter files give to any node, or None."""
        given = [pair for file in self.files for pair in _leaves(yaml.safe_load(file.read_bytes()))]
        values = [value for key, value in given if key.endswith(f".ros__parameters.{name}")]
        return values[-1] if values else None


def _leaves(tree: Any, key: str = "") -> list[tuple[str, Any]]:
    if not isinstance(tree, dict):
        return [(key, tree)]
    return [leaf for name, branch in tree.items() for leaf in _leaves(branch, f"{key}.{name}")]
