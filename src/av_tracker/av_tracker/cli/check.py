"""`avtrack check`: what a recording or live topics deliver, what is wrong with it, and how to mend it."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from av_localization.errors import InputError
from av_tracker.cli.options import add_input_options, settings_from
from av_tracker.core.settings import Settings
from av_tracker.inspection.faults import collected_faults
from av_tracker.inspection.recording import inspect_recording

LISTEN_S = 2, 600


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recording", type=Path, nargs="?", help="a folder or a bag (default: the live topics)"
    )
    add_input_options(parser)
    parser.add_argument("--seconds", type=float, default=6, help="how long to listen live (default: 6)")
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help="a namespace or remappings")


def run(args: argparse.Namespace) -> int:
    """The exit status is 1 if anything is wrong."""
    settings = settings_from(args)
    with collected_faults(quietly=True) as faults:
        inputs = (
            inspect_recording(args.recording, settings, args.rig) if args.recording else _live(args, settings)
        )
    for name, line in inputs.items():
        print(f"{name:<14}{line}")
    print(f"\n{len(faults)} to mend:" if faults else "\nNothing is wrong.")
    for fault in faults:
        print(f"- {fault}")
    return int(bool(faults))


def _live(args: argparse.Namespace, settings: Settings) -> dict[str, str]:
    if not find_spec("rclpy"):
        raise InputError("Checking live topics needs ROS 2. Source it, or name a recording.")
    if not args.rig:
        raise InputError("Checking live topics needs a rig. Give --rig with a rig file or a preset's name.")
    if not LISTEN_S[0] <= args.seconds <= LISTEN_S[1]:
        raise InputError(f"--seconds is {args.seconds:g}. Give {LISTEN_S[0]} to {LISTEN_S[1]}.")
    from av_tracker.ros.check import inspect_topics

    return inspect_topics(args.rig, settings, args.seconds, args.ros_args)
