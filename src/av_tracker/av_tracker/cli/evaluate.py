"""`avtrack evaluate`: the figures of an output folder."""

import argparse
import json
from pathlib import Path

from av_tracker.evaluation import evaluate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recording", type=Path, metavar="RECORDING", help="a folder with truth.csv")
    parser.add_argument("output", type=Path, metavar="OUTPUT", help="what `avtrack track` made of it")
    parser.add_argument("--in-view", action="store_true", help="skip the times when a target is out of sight")
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")


def run(args: argparse.Namespace) -> int:
    figures = evaluate(args.recording, args.output, in_view=args.in_view)
    if args.json:
        print(json.dumps(figures))
    else:
        print(*(f"{name}={value}" for name, value in figures.items()), sep="  ")
    return 0
