"""`avtrack track`: recordings in, output folders out."""

import argparse
from contextlib import closing
from pathlib import Path

from av_tracker.methods import load_settings
from av_tracker.outputs.tables import SpeakerTable, TrackTable
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.recording import open_recording


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recording", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--rig", type=Path)
    parser.add_argument("--method", default="default")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--overwrite", action="store_true")


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.method).model_copy(update={"seed": args.seed})
    recording = open_recording(args.recording, settings, args.rig)
    args.out.mkdir(parents=True, exist_ok=True)
    with (
        closing(TrackTable(args.out / "tracks.csv")) as tracks,
        closing(SpeakerTable(args.out / "speaker.csv")) as speaker,
    ):
        for product in Pipeline(recording.rig, settings).run(recording.inputs()):
            tracks.take(product)
            speaker.take(product)
    return 0
