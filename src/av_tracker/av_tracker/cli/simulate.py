"""`avtrack simulate`: render a scene with exact truth."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from av_localization.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("scene", nargs="?", type=Path, help="a scene file (YAML)")
    source.add_argument("--random", type=_seed, metavar="SEED", help="make up a scene instead")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the new recording's folder")
    parser.add_argument(
        "--bag", action="store_true", help="write a ROS 2 bag instead of sound and video files"
    )


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("a seed is a whole number from 0 up")
    return int(text)


def run(args: argparse.Namespace) -> int:
    if not find_spec("pyroomacoustics"):
        raise InputError("The simulator needs pyroomacoustics. Run `pip install pyroomacoustics`.")
    from av_tracker.simulation.random_scenes import random_scene
    from av_tracker.simulation.scene import load_scene

    scene = load_scene(args.scene) if args.scene else random_scene(args.random)

    from av_tracker.simulation.render import render

    render(scene, args.out, args.bag)
    print(f"Wrote {scene.duration_s:g} s to {args.out}")
    return 0
