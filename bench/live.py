"""Plays a recording through the real nodes: `python -m bench.live RECORDING`.

The recording is played in real time as drivers would send it, with sound in chunks of 10 ms and plain
pictures. Each lap prints one row. Nothing leaves this machine unless ROS_STATIC_PEERS names a host.
"""

import argparse
import bisect
import math
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import takewhile
from pathlib import Path
from typing import Any

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.setdefault("ROS_DOMAIN_ID", "87")
os.environ["FASTDDS_BUILTIN_TRANSPORTS"] = "DEFAULT"  # Drivers and listeners lack our profile.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from av_msgs.msg import SpeechEvent
from rclpy.serialization import serialize_message

from av_localization.audio.block import STEP_S, Block
from av_localization.core.geometry import wrap
from av_localization.core.inputs import AudioChunk, Input
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.evaluation import MATCH_DEG, evaluate
from av_tracker.methods import load_settings
from av_tracker.outputs.tables import SpeakerTable, TrackTable
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.bag.encoder import Encoder
from av_tracker.recordings.folder.table import read_table
from av_tracker.recordings.opening import open_recording
from av_tracker.recordings.protocol import EPOCH, Recording, due
from av_tracker.ros.messages import from_tracks
from av_tracker.ros.player import Player, open_player
from bench.baseline import baseline_cost
from bench.live_processes import NODES, Processes

CHUNK_S = 0.01
OUTPUTS = {
    "sound": ("sound_evidence", "av_msgs/msg/SoundEvidence"),
    "vision": ("sight_evidence", "av_msgs/msg/SightEvidence"),
    "tracker": ("tracks", "av_msgs/msg/Tracks"),
    "events": ("speech_events", "av_msgs/msg/SpeechEvent"),
}
Figures = dict[str, float]


class Drivers:
    """The recording in small chunks, some of them lost, noting when each was sent."""

    def __init__(self, recording: Recording) -> None:
        self._recording, self._rng = recording, np.random.default_rng(0)
        self.rig, self.duration, self.epoch = recording.rig, recording.duration, recording.epoch
        self.sources = recording.sources
        self.loss, self.stopped = 0.0, False
        self._sent: list[tuple[float, float]] = []

    def inputs(self) -> Iterator[Input]:
        self._sent = []
        for item in takewhile(lambda _: not self.stopped, self._split()):
            if self._rng.random() >= self.loss:
                yield item
            if isinstance(item, AudioChunk):
                self._sent.append((due(item), time.time()))

    def sent(self, moment: float) -> float:
        """When the sound of that moment went out."""
        index = bisect.bisect_left(self._sent, (moment - 1e-4,))
        return self._sent[index][1] if index < len(self._sent) else math.nan

    def _split(self) -> Iterator[Input]:
        others: list[Input] = []
        for item in self._recording.inputs():
            if not isinstance(item, AudioChunk):
                others.append(item)
                continue
            size = round(CHUNK_S * item.rate)
            starts = range(0, len(item.samples), size)
            chunks = [
                AudioChunk(item.time + at / item.rate, item.samples[at : at + size], item.rate)
                for at in starts
            ]
            yield from sorted([*chunks, *others], key=due)
            others = []


class Bench:
    def __init__(
        self, args: argparse.Namespace, drivers: Drivers, player: Player, processes: Processes
    ) -> None:
        self._folder, self._drivers = args.recording, drivers
        self._player, self._processes = player, processes
        self._lag_s = filter_lag(drivers, load_settings(args.method, args.params_file))
        node = Node("bench", Settings)
        self._topics = {name: Topic(node, *output, depth=100_000) for name, output in OUTPUTS.items()}

    def lap(self, condition: AbstractContextManager[None] | None = None) -> Figures:
        cpu, seconds = self._processes.cpu_s(), self._drivers.duration
        with condition or nullcontext():
            self._player.play(1.0)
        costs = {name: (spent - cpu[name]) / seconds for name, spent in self._processes.cpu_s().items()}
        got = self._collect()

        estimates = [from_tracks(message, EPOCH) for message, _ in got["tracker"]]
        needed = [self._drivers.sent(estimate.time + STEP_S / 2 + self._lag_s) for estimate in estimates]
        late = np.subtract([arrival for _, arrival in got["tracker"]], needed)
        figures: dict[str, Any] = self._score(estimates) | {
            "cpu_ratio": sum(costs.values()) / baseline_cost(),
            **{f"{name}_cpu": cost for name, cost in costs.items()},
            "memory_mb": self._processes.memory_mb(),
            "track_p50_ms": 1000 * np.nanmedian(late),
            "track_p99_ms": 1000 * np.nanpercentile(late, 99),
            "speech_p50_ms": 1000 * np.median(self._speech_delays(got["events"]) or math.nan),
        }
        for name in ("sound", "vision"):
            size = sum(len(serialize_message(message)) for message, _ in got[name])
            figures |= {f"{name}_hz": len(got[name]) / seconds, f"{name}_kb_s": size / seconds / 1000}
        return figures

    def restarts(self) -> Figures:
        """Seconds from starting a killed node to its first output, and from starting all to tracks."""
        figures = {}
        for names in (*((name,) for name in self._processes.names), self._processes.names):
            self._drivers.stopped = False
            playing = threading.Thread(target=self._player.play, args=(1.0,))
            playing.start()
            self._processes.kill(names)
            time.sleep(0.5)
            output = self._topics.get(names[-1], self._topics["tracker"])
            output.take()
            began = time.monotonic()
            self._processes.start(names)
            while playing.is_alive() and not output.take():
                time.sleep(0.02)
            label = "first_result_s" if names is self._processes.names else f"{names[0]}_back_s"
            figures[label] = time.monotonic() - began if playing.is_alive() else math.nan
            self._drivers.stopped = True
            playing.join()
        return figures

    def _collect(self) -> dict[str, list[tuple[Any, float]]]:
        """Each output's messages and their arrivals, until the nodes have worked off any backlog."""
        got: dict[str, list[tuple[Any, float]]] = {name: [] for name in self._topics}
        before = -1
        while before < (count := sum(map(len, got.values()))):
            before = count
            time.sleep(1)
            for name, topic in self._topics.items():
                got[name] += topic.take_timed()
        return got

    def _score(self, estimates: list[Estimate]) -> Figures:
        with tempfile.TemporaryDirectory() as out:
            for table in (TrackTable(Path(out, "tracks.csv")), SpeakerTable(Path(out, "speaker.csv"))):
                with closing(table):
                    for estimate in estimates:
                        table.take(estimate)
            figures = evaluate(self._folder, Path(out))
        wanted = ("total", "e1", "e2", "azimuth_deg", "ids_per_person", "head_px", "head_lost")
        return {name: figures[name] for name in wanted if name in figures}

    def _speech_delays(self, events: list[tuple[SpeechEvent, float]]) -> list[float]:
        """From each true start of speech that is told within a second, to its event."""
        starts = [(event.track.azimuth, arrival) for event, arrival in events if event.type == event.START]
        delays = []
        for moment, azimuth in true_starts(self._folder):
            near = [
                arrival for told, arrival in starts if abs(wrap(told - azimuth)) < math.radians(MATCH_DEG)
            ]
            waits = (arrival - self._drivers.sent(moment) for arrival in near)
            delays += [wait for wait in waits if 0 < wait < 1][:1]
        return delays


def true_starts(folder: Path) -> Iterator[tuple[float, float]]:
    """Time and azimuth of each turn's start, taken as midway between two rows of the truth."""
    silent = set()
    for row in read_table(folder / "truth.csv", ("time_s", "target", "human", "sounding", "azimuth_deg")):
        target = row.cells["target"]
        if row.number("sounding") == 0:
            silent.add(target)
        elif row.number("sounding") == row.number("human") == 1 and target in silent:
            silent.remove(target)
            yield row.number("time_s") - STEP_S / 2, math.radians(row.number("azimuth_deg"))


def filter_lag(drivers: Drivers, settings: Settings) -> float:
    """How far the filter looks ahead."""
    heard = 0.0
    sound = (item for item in drivers.inputs() if isinstance(item, AudioChunk))
    for product in Pipeline(drivers.rig, settings).run(sound):
        if isinstance(product, Block):
            heard = product.time
        elif isinstance(product, Estimate):
            return heard - product.time
    return 0.0


def show(label: str, figures: Figures) -> None:
    print(
        f"{label:10}",
        *(f"{name}={value:.{3 if value < 10 else 0}f}" for name, value in figures.items()),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.live", description=__doc__)
    parser.add_argument("recording", type=Path, help="a folder with truth.csv")
    parser.add_argument("--method", default="default")
    parser.add_argument("--params-file", type=Path)
    parser.add_argument("--all-in-one", action="store_true", help="one process instead of three")
    parser.add_argument("--voices", action="store_true", help="the voice node too")
    parser.add_argument("--sim-time", action="store_true", help="the nodes follow /clock")
    parser.add_argument(
        "--minutes", type=float, default=0, help="loop this long: clean, lossy and starved laps"
    )
    parser.add_argument("--loss", type=float, default=0.05, help="share of messages lost in a lossy lap")
    parser.add_argument("--restarts", action="store_true", help="then kill and restart the nodes")
    parser.add_argument("--tracker-prefix", default="", help="such as 'ip netns exec NAME'")
    args = parser.parse_args()

    settings = load_settings(args.method, args.params_file)
    drivers = Drivers(open_recording(args.recording, settings))
    encoder = Encoder(drivers.rig, compressed=False, sample_format="S16LE")
    processes = Processes(args, one=args.all_in_one or settings.needs_pixels)
    show("baseline", {"cpu": baseline_cost()})
    with open_player(drivers, encoder, []) as player, closing(processes):
        bench = Bench(args, drivers, player, processes)
        processes.start(processes.names)
        player.wait_for_listeners((*NODES, *["voices"] * args.voices))
        end = time.monotonic() + 60 * args.minutes
        show("clean", bench.lap())
        while time.monotonic() < end:
            drivers.loss = args.loss
            show("lossy", bench.lap())
            drivers.loss = 0
            show("starved", bench.lap(processes.starved()))
            show("clean", bench.lap())
        if args.restarts:
            show("restarts", bench.restarts())


if __name__ == "__main__":
    main()
