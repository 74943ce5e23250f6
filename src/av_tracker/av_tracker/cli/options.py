"""The options of every command that reads a recording."""

import argparse
from pathlib import Path
from typing import Any, get_origin

from av_localization.config.yaml_file import parse_yaml
from av_localization.errors import InputError
from av_tracker.core.settings import Settings
from av_tracker.methods import load_settings, method_names


def add_input_options(parser: argparse.ArgumentParser, method: bool = True) -> None:
    parser.add_argument(
        "--rig",
        type=Path,
        metavar="FILE",
        help="a rig file, a preset, stereo:METRES, an ODAS .cfg, or Acoular or HARK XML (default: rig.yaml)",
    )
    if method:
        parser.add_argument("--method", default="default", metavar="NAME", help=", ".join(method_names()))
    parser.add_argument("--params-file", type=Path, metavar="FILE", help="settings, as ROS parameter YAML")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="one setting, such as bag.audio=/mics"
    )


def settings_from(
    args: argparse.Namespace, method: str | Path | None = None, /, **overrides: Any
) -> Settings:
    """The settings that the options ask for, unless a method is given. An override of None is left out."""
    for pair in args.set:
        if "=" not in pair:
            raise InputError(f"--set {pair} gives no value. Write --set KEY=VALUE.")
    pairs = {key.strip(): _value(key.strip(), text) for key, text in (p.split("=", 1) for p in args.set)}
    return load_settings(
        method or args.method, args.params_file, pairs | {k: v for k, v in overrides.items() if v is not None}
    )


def _value(key: str, text: str) -> Any:
    """A list is `[1, 2]` or `1,2`. Anything else stays text, which its setting converts."""
    declared: Any = Settings
    for part in key.split("."):
        field = getattr(declared, "model_fields", {}).get(part)
        declared = field and field.annotation
    if text.lstrip().startswith("[") and declared is not str:
        return parse_yaml(text.encode(errors="replace"), f"--set {key}")
    if get_origin(declared) is tuple:
        return [item.strip() for item in text.split(",") if item.strip()]
    return text
