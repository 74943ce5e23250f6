"""What the launch files share.

`ros2 launch` runs on the system's Python, which lacks our requirements, so this imports none of them.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path
from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, Shutdown, TimerAction
from launch.conditions import evaluate_condition_expression
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

SHARE = get_package_share_path("av_tracker")
METHODS = SHARE / "config" / "methods"
START_S = 20
"""A node that fails this soon has refused its rig or settings, and would do so again."""
RESPAWN_S = 0.2
"""Long enough for a refusal to end the launch first."""
DRAIN_S = 2.0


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
    ]


def argument(name: str, default: object, description: str) -> DeclareLaunchArgument:
    text = str(default).lower() if isinstance(default, bool) else str(default)
    return DeclareLaunchArgument(name, default_value=text, description=description)


class Graph:
    """Makes the nodes of one launch from its arguments. `topics` are remappings."""

    def __init__(self, context: LaunchContext, topics: dict[str, str] | None = None) -> None:
        self._context, self._started = context, time.monotonic()
        self._remappings = list((topics or {}).items())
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
        """From sensors to tracks, and their view."""
        # `Settings.needs_pixels`, which cannot be imported here.
        if self.switch("one_process") or self._setting("filter") == "gatica-perez":
            nodes = [self.node("all_in_one")]
        else:
            stages = [self.node(name, package="av_localization") for name in ("sound", "vision")]
            nodes = [*stages, self.node("tracker")]
        return [*nodes, self.node("view"), *([self._rviz()] if self.switch("rviz") else [])]

    def node(self, executable: str, package: str = "av_tracker", **parameters: Any) -> Node:
        """One of our nodes, started again if it dies."""
        parameters["use_sim_time"] = self.switch("use_sim_time")
        if self.rig:
            parameters["rig"] = str(self.rig)
        revival = {"respawn": True, "respawn_delay": RESPAWN_S, "on_exit": self._refusal}
        return self.program(package, executable, parameters=[*self.files, parameters], **revival)

    def player(self, recording: Path, rate: str, loop: bool, listeners: Sequence[str] = ()) -> Node:
        """Starts when the nodes are ready. Its end is the end of the launch, unless RViz is open."""
        arguments = [str(recording), "--rig", str(Path(self.rig).expanduser()), "--rate", rate]
        arguments += ["--params-file", str(self.files[-1]), *(["--loop"] if loop else [])]
        arguments += ["--wait-for", "sound", "vision", "tracker", *listeners]

        def finish(event: Any, context: LaunchContext) -> Action | None:
            if event.returncode and not context.is_shutdown:
                raise RuntimeError("the recording cannot be played; the cause is above")
            if context.is_shutdown or self.switch("rviz"):
                return None
            return TimerAction(period=DRAIN_S, actions=[Shutdown(reason="the recording has ended")])

        return self.program("av_tracker", "play", arguments=arguments, on_exit=finish)

    def program(self, package: str, executable: str, **options: Any) -> Node:
        """Any node, in our namespace."""
        namespace = self.text("namespace") or None
        options |= {"namespace": namespace, "remappings": self._remappings, "output": "screen"}
        return Node(package=package, executable=executable, **options)

    def _rviz(self) -> Node:
        frame = self._setting("frames.tracking") or "base_link"
        return self.program(
            "rviz2",
            "rviz2",
            arguments=["--display-config", str(SHARE / "config" / "avtrack.rviz"), "--fixed-frame", frame],
            parameters=[{"use_sim_time": self.switch("use_sim_time")}],
        )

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
