"""`avtrack play`: a recording on the topics that drivers would use."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from av_localization.errors import InputError
from av_tracker.cli.options import add_input_options, settings_from
from av_tracker.recordings.bag.encoder import Encoder
from av_tracker.recordings.opening import open_recording

RATES = 0.01, 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recording", type=Path, help="a recording folder or a bag")
    add_input_options(parser)
    parser.add_argument("--rate", type=float, default=1.0, help="speed against real time (default: 1)")
    parser.add_argument("--loop", action="store_true", help="start again at the end, until Ctrl-C")
    parser.add_argument("--compressed", action="store_true", help="send pictures as JPEG")
    parser.add_argument(
        "--wait-for",
        nargs="*",
        metavar="NODE",
        help="start once these avtrack nodes run; with no names, at once (default: once somebody subscribes)",
    )
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[], help="a namespace or remappings")


def run(args: argparse.Namespace) -> int:
    if not RATES[0] <= args.rate <= RATES[1]:
        raise InputError(f"A rate of {args.rate:g} cannot be played. Give {RATES[0]} to {RATES[1]}.")
    settings = settings_from(args)
    # The nodes correct for late sound themselves, so it is played as late as it was recorded.
    settings = settings.model_copy(update={"audio": settings.audio.model_copy(update={"delay_s": 0.0})})
    recording = open_recording(args.recording, settings, args.rig)
    if not find_spec("rclpy"):
        raise InputError("Playing needs ROS 2. Source it, or use `avtrack track`, which needs none.")
    from av_tracker.ros.player import open_player

    encoder = Encoder(recording.rig, settings.frames, compressed=args.compressed)
    with open_player(recording, encoder, args.ros_args) as player:
        player.wait_for_listeners(args.wait_for)
        player.play(args.rate)
        while args.loop:
            player.play(args.rate)
    return 0
