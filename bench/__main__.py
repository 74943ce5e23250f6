"""Prints Markdown tables of accuracy and CPU cost. `docs/benchmarks.md` gives the method."""

import argparse
import logging
import platform
import sys
import tempfile
from pathlib import Path

from av_localization.errors import InputError
from bench import accuracy, cost, endurance, extras, interruptions, visits, voices
from bench.baseline import baseline_cost
from bench.data import Data, print_table

USUAL = {
    "accuracy": accuracy.reference,
    "speed": cost.speed,
    "scaling": cost.scaling,
    "methods": cost.methods,
    "commands": cost.commands,
    "voices": voices.separation,
}
ON_REQUEST = {
    "everyday": accuracy.everyday,
    "cues": accuracy.cues,
    "low-power": accuracy.low_power,
    "extras": extras.real,
    "random": accuracy.random_scenes,
    "endurance": endurance.hour,
    "words": voices.words,
    "interruptions": interruptions.interruptions,
    "visits": visits.visits,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "data", nargs="?", default="", help="holds scenes/ and recordings/ (default: simulate)"
    )
    sections = USUAL | ON_REQUEST
    parser.add_argument(
        "--only", nargs="+", choices=sections, default=USUAL, help=f"default: all but {', '.join(ON_REQUEST)}"
    )
    parser.add_argument("--seeds", type=int, default=1, help="average the figures over this many seeds")
    parser.add_argument("--quick", action="store_true", help="a small sample of each section, to see it run")
    args = parser.parse_args()
    reference = Path(args.data) if args.data and Path(args.data).is_dir() else None
    logging.disable(logging.WARNING)

    source = f"the data in {reference}" if reference else "simulated scenes, for want of reference data"
    print(f"Python {platform.python_version()} on {platform.machine()}, with {source}.")
    print(f"The baseline takes {baseline_cost():.3f} CPU seconds for a second of sound.")
    status = 0
    with tempfile.TemporaryDirectory(prefix="avtrack-bench-") as scratch:
        data = Data(reference, Path(scratch), max(args.seeds, 1), args.quick)
        for name in args.only:
            print(f"\n## {name.capitalize()}\n")
            try:
                print_table(sections[name](data))
            except InputError as error:
                print(f"\nThis section failed. {error}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
