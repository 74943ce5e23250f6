"""`make demo`: the nodes, each in its own process, on the bundled recording. Results go to a folder.

`demo.launch.py` runs the same graph; this needs no `launch`, which the ROS wheels lack.
"""

import heapq
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix, get_package_share_path
from av_msgs.msg import Tracks
from rclpy.signals import SignalHandlerOptions

from av_localization.audio.intake import Intake
from av_localization.errors import InputError
from av_localization.inputs import AudioChunk
from av_tracker.estimates import Estimate
from av_tracker.methods import load_settings
from av_tracker.outputs.folder import staged
from av_tracker.outputs.maps import DirectionMaps
from av_tracker.outputs.tables import TrackTable
from av_tracker.outputs.video import AnnotatedVideo
from av_tracker.recordings.encoder import EPOCH
from av_tracker.recordings.recording import open_recording
from av_tracker.ros.messages import from_tracks
from av_tracker.ros.print_node import PrintNode
from av_tracker.tracking import PICTURE, TRACKS, VIDEO

RECORDING = get_package_share_path("av_tracker") / "demo" / "recording"
NODES = {"sound": "av_localization", "vision": "av_localization", "tracker": "av_tracker"}
NAMESPACE = f"/demo_{os.getpid()}"
DRAIN_S = 1.0


def main(out: Path) -> None:
    print("Starting the sound, vision and tracker nodes on a simulated recording.", flush=True)
    with tempfile.TemporaryDirectory() as logs:
        # Nothing leaves this machine, or meets a robot that is running on it.
        os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="97", ROS_LOG_DIR=logs)
        with ExitStack() as graph:
            rig = ["--ros-args", "-p", f"rig:={RECORDING / 'rig.yaml'}", "--log-level", "error"]
            nodes = [graph.enter_context(running(package, name, *rig)) for name, package in NODES.items()]
            play = [RECORDING, "--wait-for", *NODES, "print_tracks", "--ros-args", "--log-level", "error"]
            estimates = listen(graph.enter_context(running("av_tracker", "play", *play)), nodes)
    save(estimates, out)


@contextmanager
def running(package: str, executable: str, *arguments: str | Path) -> Iterator[subprocess.Popen[bytes]]:
    """`arguments` end in ROS arguments."""
    path = Path(get_package_prefix(package), "lib", package, executable)
    with subprocess.Popen(
        [path, *arguments, "-r", f"__ns:={NAMESPACE}"], preexec_fn=ignore_ctrl_c
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def listen(player: subprocess.Popen[bytes], nodes: list[subprocess.Popen[bytes]]) -> list[Estimate]:
    """Print and collect the tracks until the recording has ended."""

    rclpy.init(
        args=["--ros-args", "-r", f"__ns:={NAMESPACE}"], signal_handler_options=SignalHandlerOptions.NO
    )
    node, estimates = PrintNode(), []
    node.create_subscription(Tracks, "tracks", lambda tracks: estimates.append(from_tracks(tracks)), 50)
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
        rclpy.shutdown()
    if not estimates:
        raise InputError("No tracks came from the nodes. See docs/troubleshooting.md.")
    return estimates


def save(estimates: list[Estimate], out: Path) -> None:
    """The live tracks, drawn on the recording."""

    def rewound(estimate: Estimate) -> Estimate:
        heads = tuple(replace(head, time=head.time - EPOCH) for head in estimate.heads)
        return replace(estimate, time=estimate.time - EPOCH, heads=heads)

    settings = load_settings()
    recording = open_recording(RECORDING, settings)
    intake = Intake(recording.rig.array, settings)
    with (
        staged(out, [TRACKS, PICTURE, VIDEO], True, {"recording": "demo"}) as folder,
        closing(TrackTable(folder / TRACKS)) as table,
        closing(DirectionMaps(folder / PICTURE, 0.0)) as maps,
        closing(AnnotatedVideo(folder / VIDEO, 0.0)) as video,
    ):
        for item in heapq.merge(recording.inputs(), map(rewound, estimates), key=lambda item: item.time):
            for product in intake.push(item) if isinstance(item, AudioChunk) else [item]:
                for output in (table, maps, video):
                    output.take(product)
    print(f"The picture is {out / PICTURE}, and the video {out / VIDEO}.")


def ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def interrupt(*_: object) -> None:
    ignore_ctrl_c()
    sys.exit(130)


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, interrupt)
    try:
        main(Path(sys.argv[1]))
    except InputError as error:
        sys.exit(str(error))
