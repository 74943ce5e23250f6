"""What a node says about its inputs, on `/diagnostics` and in its log."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


@dataclass(frozen=True)
class Status:
    """Unless all is well, the message is one line: the cause, then the remedy."""

    level: bytes = OK
    message: str = "OK"
    values: dict[str, object] = field(default_factory=dict)

    def with_faults(self, level: bytes, faults: Iterable[str]) -> Status:
        """The faults at that level, unless there are none or something else is wrong already."""
        message = " ".join(faults)
        return Status(level, message, self.values) if message and self.level == OK else self


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._watched: dict[str, Callable[[], Status]] = {}
        self._logged: dict[str, Status] = {}

    def watch(self, name: str, status: Callable[[], Status]) -> None:
        self._watched[name] = status

    def forget(self, name: str) -> None:
        del self._watched[name]

    def publish(self) -> None:
        owner = self._node.get_fully_qualified_name().lstrip("/")
        message = DiagnosticArray(header=Header(stamp=self._node.get_clock().now().to_msg()))
        for name, ask in self._watched.items():
            status = ask()
            self._log(name, status)
            message.status.append(
                DiagnosticStatus(
                    level=status.level,
                    name=f"{owner}: {name}",
                    message=status.message,
                    hardware_id=self._node.get_namespace(),
                    values=[KeyValue(key=key, value=str(value)) for key, value in status.values.items()],
                )
            )
        self._publisher.publish(message)

    def _log(self, name: str, status: Status) -> None:
        """Each fault once, and its end. Figures in a message may change without its being a new fault."""
        before = self._logged.get(name, Status())
        self._logged[name] = status
        if status.level == OK:
            if before.level != OK:
                self._node.get_logger().info(f"{name}: {status.message}")
        elif list(filter(str.isalpha, status.message)) != list(filter(str.isalpha, before.message)):
            self._node.get_logger().warning(f"{name}: {status.message}")
