"""Runs the product and takes its CPU time, its memory and its figures."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from time import process_time

from av_localization.config.rig import load_rig
from av_localization.errors import InputError
from av_tracker.core.settings import Settings
from av_tracker.methods import load_settings
from av_tracker.recordings.opening import open_recording
from av_tracker.tracking import Extras, track
from bench.baseline import baseline_cost
from bench.data import Data

_PRIVATE_ROS = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": "97"}
# The kernel's own count for a child starts at the size of its parent, so the child reports for itself.
_COMMAND = """
import sys
from av_tracker.cli.main import main
status = main(sys.argv[1:])
print("\\npeak", open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
sys.exit(status)
"""


@dataclass(frozen=True)
class Cost:
    """CPU seconds for a second of input, and the baseline's at about the same moment."""

    seconds: float
    baseline: float

    @property
    def ratio(self) -> float:
        return round(self.seconds / self.baseline, 2)


def cost_of(work: Callable[[], object], duration: float) -> Cost:
    """The baseline is taken before and after, because a shared machine's speed drifts."""
    before, started = baseline_cost(passes=1, seconds=1), process_time()
    work()
    spent = process_time() - started
    return Cost(spent / duration, (before + baseline_cost(passes=1, seconds=1)) / 2)


def duration_of(recording: Path) -> float:
    return open_recording(recording, Settings()).duration


def tracked(
    data: Data, recording: Path, method: str = "default", extras: Extras | None = None, **overrides: object
) -> tuple[Path, Cost]:
    """The output folder of `avtrack track`, and its cost without start-up."""
    _warm_up(data, method)
    settings, out, rig = (
        load_settings(method, None, overrides),
        data.new_folder(),
        rig_for(data, recording),
    )
    return out, cost_of(lambda: track(recording, out, settings, rig, extras), duration_of(recording))


@cache
def _warm_up(data: Data, method: str) -> None:
    """Import the method's libraries and fetch its models."""
    scene = data.simulate({"duration_s": 2, "people": [{"name": "talker", "distance": 1}]})
    track(scene, data.new_folder(), load_settings(method))


def rig_for(data: Data, recording: Path) -> Path | None:
    """A scene `ROOM-NAME` whose camera has no pose is calibrated from `ROOM-calibration`, if there is one."""
    room = f"{recording.name.partition('-')[0]}-calibration"
    if load_rig(recording / "rig.yaml").camera.pose or not data.has_scene(room):
        return None
    return _calibrated(data, room)


@cache
def _calibrated(data: Data, scene: str) -> Path | None:
    rig = data.new_folder() / "rig.yaml"
    try:
        command("calibrate", data.scene(scene), "--out", rig)
    except InputError as error:
        print(f"Going on without calibration. {error}", file=sys.stderr)
        return None
    return rig


def command(*words: object) -> tuple[float, float]:
    """CPU seconds, start-up included, and peak MB of an `avtrack` command in a process of its own."""
    before = getrusage(RUSAGE_CHILDREN)
    line = [sys.executable, "-c", _COMMAND, *map(str, words)]
    done = subprocess.run(line, capture_output=True, text=True, env=os.environ | _PRIVATE_ROS)
    after = getrusage(RUSAGE_CHILDREN)
    if done.returncode:
        raise InputError((done.stdout + done.stderr).strip().splitlines()[-1])
    spent = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return spent, int(done.stdout.split()[-1]) / 1024
