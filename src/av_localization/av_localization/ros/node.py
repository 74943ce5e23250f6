"""What every node of the suite has: settings, a rig, diagnostics, and timers that outlast a paused clock."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Generic

import rclpy.node
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.timer import Timer

from av_localization.config.rig import Rig, load_rig
from av_localization.errors import InputError
from av_localization.ros.diagnostics import Diagnostics
from av_localization.ros.parameters import Kind, Parameters

REPORT_S = 1.0
JOB_PERIOD_S = 0.25
CLOCK_START_S = 10.0
"""How long a player or simulator may take to load."""


def is_remapped(node: rclpy.node.Node, topic: str) -> bool:
    return node.resolve_topic_name(topic) != node.resolve_topic_name(topic, only_expand=True)


class Node(rclpy.node.Node, Generic[Kind]):
    uses: tuple[str, ...] | None = None
    """The settings, or whole sections, that become parameters; None for all."""

    def __init__(self, name: str, kind: type[Kind], **options: Any) -> None:
        """`kind` declares the settings. `options` are rclpy's."""
        super().__init__(name, **options)
        self.parameters = Parameters(self, kind, self.uses)
        self.diagnostics = Diagnostics(self)
        self.every(REPORT_S, self.diagnostics.publish)
        self.periodic_jobs: list[Callable[[], object]] = []
        """Small jobs that share one timer, because each wake-up costs more than they do."""
        self.every(JOB_PERIOD_S, lambda: [job() for job in self.periodic_jobs])
        self.paused = False
        """Whether simulated time stands still: the recording is yet to start, is paused or has ended."""
        self._started, self._paused_s = time.monotonic(), 0.0
        self._last_look = self._started, self.now()
        if self.get_parameter("use_sim_time").value:
            self.periodic_jobs.append(self._watch_clock)

    @property
    def settings(self) -> Kind:
        """As they are now: a `live` setting may have changed since the last look."""
        return self.parameters.settings

    @cached_property
    def rig(self) -> Rig:
        if not (path := self.declare_path("rig", "", "The rig file, or the name of a preset")):
            raise InputError("No rig is given. Pass rig:=FILE to the launch file, or -p rig:=FILE to a node.")
        return load_rig(Path(path).expanduser())

    def declare_path(self, name: str, default: str, description: str) -> str:
        """A read-only parameter, as text even if it looks like a number."""
        given = self._parameter_overrides.get(name)
        path = str(given.value) if given else default
        about = ParameterDescriptor(description=description, read_only=True)
        self.declare_parameter(name, path, about, ignore_override=True)
        return path

    def now(self) -> float:
        """The ROS time in seconds."""
        return self.get_clock().now().nanoseconds / 1e9

    def running_s(self) -> float:
        """Seconds since the start on the machine's clock, less those in which the node was `paused`."""
        return time.monotonic() - self._started - self._paused_s

    def _watch_clock(self) -> None:
        (then, before), self._last_look = self._last_look, (time.monotonic(), self.now())
        # Time that has never run, and that nobody offers, is a wrong use_sim_time.
        expected = before > 0 or then < self._started + CLOCK_START_S or self.count_publishers("/clock") > 0
        self.paused = expected and self._last_look[1] == before
        if self.paused:
            self._paused_s += self._last_look[0] - then

    def is_remapped(self, topic: str) -> bool:
        return is_remapped(self, topic)

    def every(self, period_s: float, callback: Callable[[], object]) -> Timer:
        """Call back on the machine's own clock, which runs on while simulated time stands still."""
        return self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))
