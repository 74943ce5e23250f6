"""Keeps what was set at run time for a node's successor, so that a crash undoes no pause."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rclpy.logging import get_logging_directory
from rclpy.node import Node


class ParameterStore:
    """A successor has the same name and the same parent process, such as a launch."""

    def __init__(self, node: Node, given: dict[str, Any]) -> None:
        """A change is dropped if its parameter is `given` another value now than it was then."""
        self._logger = node.get_logger()
        self._given = {name: repr(value) for name, value in given.items()}
        identity = _parent(), node.context.get_domain_id(), node.get_fully_qualified_name()
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        self._path = Path(get_logging_directory(), f"{node.get_name()}-parameters-{digest}.json")
        before, changes = json.loads(self._path.read_text()) if self._path.exists() else ({}, {})
        self.changes = {name: changes[name] for name in changes if before.get(name) == self._given.get(name)}
        if self.changes:
            self._logger.info(f"Keeping what was set before the restart: {json.dumps(self.changes)}")

    def save(self, changes: dict[str, Any], never_kept: Mapping[str, Any]) -> None:
        """A parameter that changes to its value in `never_kept` is forgotten instead."""
        merged = self.changes | changes
        self.changes = {name: value for name, value in merged.items() if never_kept.get(name) != value}
        draft = self._path.with_suffix(".new")
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(json.dumps([self._given, self.changes]))
            draft.replace(self._path)
        except OSError as error:
            self._logger.warning(f"A restart would undo this change: {error}. Check ROS_LOG_DIR.")


def _parent() -> tuple[str, int, str]:
    """The boot, and the parent's id and start time (field 22 in proc_pid_stat(5)), since ids are reused."""
    status = Path(f"/proc/{os.getppid()}/stat")
    # A parent outside the container, or hidden by `hidepid`, has no entry.
    started = status.read_text().rpartition(")")[2].split()[19] if status.exists() else ""
    return Path("/proc/sys/kernel/random/boot_id").read_text(), os.getppid(), started
