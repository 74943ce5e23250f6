"""Installed executables as real processes, on a ROS domain that nothing else uses."""

import fcntl
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import rclpy
import yaml
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from av_localization.ros.transport import PROFILE_VARIABLE, use_our_profile
from av_tracker.methods import METHODS_FOLDER

WORKSPACE = Path(__file__).parents[2] / ".venv" / "ros"
"""Where `make setup` builds the stand-ins for other people's messages."""
PACKAGES = ("av_localization", "av_tracker")
PATIENCE_S = 90
"""Only a failing test waits this long."""


def qos(reliable=True, latched=False, depth=1000):
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


class Process(subprocess.Popen):
    def __init__(self, command, log, environment):
        self.log = log
        with log.open("w") as file:
            super().__init__(command, stdout=file, stderr=file, env=environment, start_new_session=True)

    @property
    def output(self):
        return self.log.read_text()

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole group."""
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGINT)


class Graph:
    """`node` is the test's own node. Its callbacks run only inside `until`."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self._lock, domain = _free_domain()
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        use_our_profile()
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": str(folder)}
        self.environment.pop(PROFILE_VARIABLE, None)  # Each process must choose it for itself.
        self._context = rclpy.Context()
        self._context.init(args=[], domain_id=domain, initialize_logging=False)
        self.node = rclpy.create_node(
            "test", context=self._context, start_parameter_services=False, enable_rosout=False
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.diagnostics = {}
        """The newest status under each name, such as `sound: audio`."""
        self.reporters = set()
        """The nodes that have sent one."""
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._note, 100)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        running = [process for process in self.processes if process.poll() is None]
        try:
            for process in running:
                process.interrupt()
            statuses = [process.wait(PATIENCE_S) for process in running]
        finally:
            for process in running:
                process.kill()
            self._executor.shutdown()
            self.node.destroy_node()
            self._context.shutdown()
            self._lock.close()
        if not failure:
            assert set(statuses) <= {0, 130} and "Traceback" not in self.logs, self.logs

    @property
    def logs(self):
        return "\n".join(f"--- {process.log.stem}\n{process.output}" for process in self.processes)

    def start(self, executable, parameters=None, method=None, namespace="", remap=None, environment=None):
        """An executable of either package. `parameters` maps names such as `frames.tracking` to values."""
        paths = (Path(get_package_prefix(name), "lib", name, executable) for name in PACKAGES)
        (path,) = filter(Path.exists, paths)
        command = [sys.executable, path, "--ros-args", "-r", f"__ns:=/{namespace}"]
        if method:
            command += ["--params-file", METHODS_FOLDER / f"{method}.yaml"]
        if parameters:
            file = self.folder / f"{len(self.processes)}.yaml"
            plain = {
                name: str(value) if isinstance(value, Path) else value for name, value in parameters.items()
            }
            file.write_text(yaml.safe_dump({"/**": {"ros__parameters": plain}}))
            command += ["--params-file", file]
        for old, new in (remap or {}).items():
            command += ["-r", f"{old}:={new}"]
        return self.run(executable, command, environment)

    def run(self, name, command, environment=None):
        """Any command, on this domain."""
        log = self.folder / f"{len(self.processes)}-{name}.log"
        self.processes.append(Process(command, log, self.environment | (environment or {})))
        return self.processes[-1]

    def until(self, condition, meanwhile=None, patience_s=PATIENCE_S):
        """Take in messages until `condition()` is true, and return it. `meanwhile` runs at 10 Hz."""
        deadline, due = time.monotonic() + patience_s, 0.0
        while not (result := condition()):
            crashed = any(process.poll() and "Traceback" in process.output for process in self.processes)
            assert time.monotonic() < deadline and not crashed, f"{self.logs}\n{self.diagnostics}"
            if meanwhile and time.monotonic() >= due:
                due = time.monotonic() + 0.1
                meanwhile()
            self._executor.spin_once(timeout_sec=0.02)
        return result

    def listen(self, kind, topic, **options):
        """A list that grows by each message on the topic. `options` are those of `qos`."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos(**options))
        return messages

    def publisher(self, kind, topic, **options):
        return self.node.create_publisher(kind, topic, qos(**options))

    def complaint(self, name, *words, meanwhile=None):
        """Wait for a diagnostic of this name that is not OK and holds all the words; return its message."""

        def found():
            status = self.diagnostics.get(name, DiagnosticStatus())
            return (
                status.level != status.OK and all(word in status.message for word in words) and status.message
            )

        return self.until(found, meanwhile)

    def values(self, name):
        """Those of the newest diagnostic of this name, as text."""
        return {pair.key: pair.value for pair in self.diagnostics.get(name, DiagnosticStatus()).values}

    def set_parameter(self, node, name, value):
        """The `SetParametersResult` of a change at run time."""
        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]

    def parameters(self, node):
        """The descriptor of each parameter, by name."""
        names = self.call(ListParameters, f"{node}/list_parameters", ListParameters.Request()).result.names
        request = DescribeParameters.Request(names=names)
        reply = self.call(DescribeParameters, f"{node}/describe_parameters", request)
        return dict(zip(names, reply.descriptors, strict=True))

    def call(self, kind, service, request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        # A reply is lost if the node has not yet discovered this client, so the request is repeated.
        replies = []
        reply = self.until(
            lambda: next((future.result() for future in replies if future.done()), None),
            lambda: replies.append(client.call_async(request)),
        )
        self.node.destroy_client(client)
        return reply

    def _note(self, message):
        self.diagnostics |= {status.name: status for status in message.status}
        self.reporters |= {status.name.partition(":")[0] for status in message.status}


def _free_domain():
    for domain in range(215, 233):
        # The file of another user cannot be opened, and that domain is left to them.
        with suppress(BlockingIOError, PermissionError), ExitStack() as unless_locked:
            path = Path(tempfile.gettempdir()) / f"avtrack-test-domain-{domain}"
            lock = unless_locked.enter_context(path.open("w"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return unless_locked.pop_all(), domain
    raise RuntimeError("every test domain is in use")
