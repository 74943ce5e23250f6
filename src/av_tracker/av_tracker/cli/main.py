"""Reads the command line and hands over to one command's module.

A command's module has `add_arguments(parser)` and `run(args) -> int`, its exit status.
"""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from av_localization.errors import InputError
from av_tracker import __version__

COMMANDS = {
    "track": "track the speech in recordings",
    "check": "say what a recording or live topics deliver, and what is wrong with it",
    "calibrate": "learn the rig from a recording of someone talking",
    "evaluate": "score an output folder against a recording's truth",
    "compare": "run several methods on a recording, and give a table and a picture",
    "simulate": "render a scene with exact truth",
    "play": "publish a recording on ROS topics",
}


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="avtrack", description="Who is speaking, where and when.")
    parser.add_argument("--version", action="version", version=f"avtrack {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in argv[:1]:
            module = import_module(f"av_tracker.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Our products are too small to gain from threads, and idle BLAS threads spin. Set before NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        args = _parse(argv)
        logging.basicConfig(format=f"avtrack {args.command}: %(message)s")
        return args.run(args)
    except (InputError, OSError) as error:
        print(f"avtrack {argv[0]}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def play() -> int:
    """The `play` executable of the ROS package."""
    return main(["play", *sys.argv[1:]])
