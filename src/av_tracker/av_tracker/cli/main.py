"""Reads the command line and hands over to one command's module.

A command's module has `add_arguments(parser)` and `run(args) -> int`, its exit status.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from av_localization.errors import InputError

COMMANDS = {
    "track": "track the speech in recordings",
    "check": "say what a recording or live topics deliver, and what is wrong with it",
    "calibrate": "learn the rig from a recording of someone talking",
    "evaluate": "score an output folder against a recording's truth",
    "simulate": "render a scene with exact truth",
    "play": "publish a recording on ROS topics",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Our products are too small to gain from threads, and idle BLAS threads spin. Set before NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    parser = argparse.ArgumentParser(prog="avtrack", description="Who is speaking, where and when.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name in argv[:1]:
            module = import_module(f"av_tracker.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    try:
        return args.run(args)
    except (InputError, OSError) as error:
        print(f"avtrack {args.command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
