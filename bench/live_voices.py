"""The voice node's lag and cost, in real time: `python -m bench.live_voices RECORDING`."""

import argparse
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np

from av_localization.ros.messages import from_stamp
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic
from av_tracker.core.settings import Settings
from av_tracker.outputs.hri import voice_id
from av_tracker.recordings.bag.encoder import Encoder
from av_tracker.recordings.opening import open_recording
from av_tracker.recordings.protocol import EPOCH
from av_tracker.ros.player import open_player
from bench.baseline import baseline_cost
from bench.live import Drivers, show
from bench.live_processes import Processes

MOST_TRACKS = 20
BURST_S = 0.03
"""Chunks that come this close together are a new voice catching up on its first syllables."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.live_voices", description=__doc__)
    parser.add_argument("recording", type=Path, help="a recording folder")
    parser.set_defaults(method="default", params_file=None, sim_time=False, tracker_prefix="", voices=True)
    args = parser.parse_args()
    drivers, processes = Drivers(open_recording(args.recording, Settings())), Processes(args, one=False)
    encoder = Encoder(drivers.rig, compressed=False, sample_format="S16LE")
    with open_player(drivers, encoder, []) as player, closing(processes):
        node, kind = Node("bench", Settings), "audio_common_msgs/msg/AudioDataStamped"
        topics = [
            Topic(node, f"voices/{voice_id(n)}/audio_stamped", kind, 10_000) for n in range(MOST_TRACKS)
        ]
        processes.start(processes.names)
        player.wait_for_listeners(processes.names)
        before = processes.cpu_s()["voices"]
        player.play(1.0)
        cost = (processes.cpu_s()["voices"] - before) / drivers.duration
        time.sleep(1)
        lags = []
        for chunks in (topic.take_timed() for topic in topics):
            for (chunk, arrival), (_, following) in pairwise(chunks):
                if following - arrival > BURST_S:
                    lags.append(arrival - drivers.sent(from_stamp(chunk.header.stamp) - EPOCH))
    middle, high = np.nanpercentile(lags, [50, 99])
    show("voices", {"lag_p50_s": middle, "lag_p99_s": high, "node_cpu_ratio": cost / baseline_cost()})


if __name__ == "__main__":
    main()
