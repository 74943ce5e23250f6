"""`make demo`: the nodes, each in its own process, on the bundled recording. Results go to a folder.

`demo.launch.py` runs the same graph; this needs no `launch`, which the ROS wheels lack.
"""

import heapq
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix, get_package_share_path
from av_msgs.msg import Tracks

from av_localization.audio.assembler import BlockAssembler
from av_localization.core.inputs import AudioChunk, Frame
from av_localization.errors import InputError
from av_localization.ros.transport import OWNER_VARIABLE, THIS_MACHINE, connected
from av_tracker.core.estimates import Estimate
from av_tracker.methods import load_settings
from av_tracker.outputs.folder import staged
from av_tracker.outputs.maps import DirectionMaps
from av_tracker.outputs.tables import TrackTable
from av_tracker.outputs.video import AnnotatedVideo
from av_tracker.recordings.opening import open_recording
from av_tracker.recordings.protocol import EPOCH
from av_tracker.ros.messages import from_tracks
from av_tracker.ros.print_node import PrintNode
from av_tracker.tracking import PICTURE, TRACKS, VIDEO

RECORDING = get_package_share_path("av_tracker") / "demo" / "recording"
NODES = {"sound": "av_localization", "vision": "av_localization", "tracker": "av_tracker"}
ROS_ARGS = ["--log-level", "error", "-r", f"__ns:=/demo_{os.getpid()}"]
DRAIN_S = 1.0


def run_demo(out: Path) -> None:
    print("Starting the sound, vision and tracker nodes on a simulated recording.", flush=True)
    with tempfile.TemporaryDirectory() as logs:
        # Nothing leaves this machine, or meets a robot that is running on it.
        os.environ.update(THIS_MACHINE, ROS_DOMAIN_ID="97", ROS_LOG_DIR=logs)
        with connected(ROS_ARGS), ExitStack() as graph:
            rig = ["--ros-args", *ROS_ARGS, "-p", f"rig:={RECORDING / 'rig.yaml'}"]
            nodes = [graph.enter_context(_running(package, name, *rig)) for name, package in NODES.items()]
            play = [str(RECORDING), "--wait-for", *NODES, "print_tracks", "--ros-args", *ROS_ARGS]
            estimates = _listen(graph.enter_context(_running("av_tracker", "play", *play)), nodes)
    _save(estimates, out)


@contextmanager
def _running(package: str, executable: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    path = Path(get_package_prefix(package), "lib", package, executable)
    environment = os.environ | {OWNER_VARIABLE: str(os.getpid())}
    with subprocess.Popen([path, *arguments], env=environment, preexec_fn=_ignore_ctrl_c) as process:
        try:
            yield process
        finally:
            process.terminate()


def _listen(player: subprocess.Popen[bytes], nodes: list[subprocess.Popen[bytes]]) -> list[Estimate]:
    """Print and collect the tracks until the recording has ended."""
    node, estimates = PrintNode(), []
    node.create_subscription(
        Tracks, "tracks", lambda tracks: estimates.append(from_tracks(tracks, EPOCH)), 50
    )
    try:
        active, count = time.monotonic(), 0
        while time.monotonic() < active + DRAIN_S:
            rclpy.spin_once(node, timeout_sec=0.1)
            if player.poll() or any(process.poll() is not None for process in nodes):
                raise InputError("A node has stopped; its reason is above.")
            if player.returncode is None or len(estimates) > count:
                active, count = time.monotonic(), len(estimates)
    finally:
        node.destroy_node()
    if not estimates:
        raise InputError("No tracks came from the nodes. See docs/troubleshooting.md.")
    return estimates


def _save(estimates: list[Estimate], out: Path) -> None:
    """The live tracks, drawn on the recording."""
    settings = load_settings()
    recording = open_recording(RECORDING, settings)
    assert recording.rig.array
    assembler = BlockAssembler(recording.rig.array, settings)
    with (
        staged(out, [TRACKS, PICTURE, VIDEO], True, {"recording": "demo"}) as folder,
        closing(TrackTable(folder / TRACKS)) as table,
        closing(DirectionMaps(folder / PICTURE, 0.0)) as maps,
        closing(AnnotatedVideo(folder / VIDEO, 0.0)) as video,
    ):
        for item in heapq.merge(recording.inputs(), estimates, key=lambda item: item.time):
            blocks = assembler.push(item) if isinstance(item, AudioChunk) else []
            for product in [item] if isinstance(item, Frame | Estimate) else blocks:
                for output in (table, maps, video):
                    output.take(product)
    print(f"The picture is {out / PICTURE}, and the video {out / VIDEO}.")


def _ignore_ctrl_c() -> None:
    """The demo ends its nodes itself, so that one that is still loading shows no traceback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
