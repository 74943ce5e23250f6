"""The options of every command that reads a recording."""

import argparse
from pathlib import Path
from typing import Any

from av_localization.errors import InputError
from av_tracker.core.settings import Settings
from av_tracker.methods import load_settings, method_names


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rig", type=Path, metavar="FILE", help="a rig file, an ODAS .cfg or a preset (default: rig.yaml)"
    )
    parser.add_argument("--method", default="default", metavar="NAME", help=", ".join(method_names()))
    parser.add_argument("--params-file", type=Path, metavar="FILE", help="settings, as ROS parameter YAML")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="one setting, such as bag.audio=/mics"
    )


def settings_from(args: argparse.Namespace, **overrides: Any) -> Settings:
    """The settings that the options ask for. An override of None is left out."""
    for pair in args.set:
        if "=" not in pair:
            raise InputError(f"--set {pair} gives no value. Write --set KEY=VALUE.")
    pairs = dict(pair.split("=", 1) for pair in args.set)
    return load_settings(
        args.method, args.params_file, pairs | {k: v for k, v in overrides.items() if v is not None}
    )
