"""The nodes under measurement, as processes."""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from av_tracker.methods import METHODS_FOLDER

EXECUTABLES = Path(__file__).parents[1] / ".venv" / "ros" / "install" / "lib"
NODES = ("sound", "vision", "tracker")
STARVED_RUN_S, STARVED_WAIT_S = 0.01, 0.24


class Processes:
    def __init__(self, args: argparse.Namespace, one: bool) -> None:
        self.names = (*["voices"] * args.voices, *(["all_in_one"] if one else NODES))
        self._prefixes = {"tracker": shlex.split(args.tracker_prefix)}
        self._arguments = ["--ros-args", "--log-level", "error", "-p", f"rig:={args.recording / 'rig.yaml'}"]
        self._arguments += ["-p", f"use_sim_time:={args.sim_time}"]
        for file in filter(None, (METHODS_FOLDER / f"{args.method}.yaml", args.params_file)):
            self._arguments += ["--params-file", str(file)]
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, names: Sequence[str]) -> None:
        environment = os.environ.copy()
        environment.pop("FASTDDS_BUILTIN_TRANSPORTS", None)
        for name in names:
            (path,) = EXECUTABLES.glob(f"av_*/{name}")
            command = [*self._prefixes.get(name, ()), sys.executable, str(path), *self._arguments]
            self._running[name] = subprocess.Popen(command, env=environment)

    def kill(self, names: Sequence[str]) -> None:
        for name in names:
            self._running[name].kill()
            self._running[name].wait()

    def close(self) -> None:
        self._signal(signal.SIGINT)
        for process in self._running.values():
            process.wait()

    def cpu_s(self) -> dict[str, float]:
        """Of all threads, those of DDS included."""
        ticks = {name: self._read(name, "stat").rpartition(")")[2].split()[11:13] for name in self.names}
        return {name: sum(map(int, pair)) / os.sysconf("SC_CLK_TCK") for name, pair in ticks.items()}

    def memory_mb(self) -> float:
        """Resident memory, with shared libraries counted once for each process."""
        return (
            sum(int(re.findall(r"VmRSS:\s*(\d+)", self._read(name, "status"))[0]) for name in self.names)
            / 1000
        )

    @contextmanager
    def starved(self) -> Iterator[None]:
        """The nodes run for a twenty-fifth of the time."""
        over = threading.Event()

        def throttle() -> None:
            while not over.wait(STARVED_RUN_S):
                self._signal(signal.SIGSTOP)
                time.sleep(STARVED_WAIT_S)
                self._signal(signal.SIGCONT)

        thread = threading.Thread(target=throttle)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def _signal(self, number: int) -> None:
        for process in self._running.values():
            process.send_signal(number)

    def _read(self, name: str, file: str) -> str:
        return Path(f"/proc/{self._running[name].pid}/{file}").read_text()
