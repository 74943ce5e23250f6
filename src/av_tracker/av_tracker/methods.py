"""Methods are named settings files in `config/methods`. A user's own file and single values go on top."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from av_localization.config.yaml_file import read_yaml, suggestion, validated
from av_localization.errors import InputError
from av_tracker.core.settings import Settings

METHODS_FOLDER = Path(__file__).parent / "config" / "methods"

_ROS_KEY = "ros__parameters"
_NODES_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service", "rig", "method")
"""Parameters that a file may hold for the nodes, and that are not settings."""


def method_names() -> list[str]:
    return sorted(path.stem for path in METHODS_FOLDER.glob("*.yaml"))


def load_settings(
    method: str | Path = "default",
    params_file: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Settings:
    """The method's settings, then the file's, then the overrides. Keys may be nested or dotted.

    A method of one's own is given as the `Path` of its parameter file.
    """
    if isinstance(method, str) and method not in method_names():
        raise InputError(f"There is no method `{method}`. {suggestion(method, method_names())}")
    files = [
        method if isinstance(method, Path) else METHODS_FOLDER / f"{method}.yaml",
        *([Path(params_file)] if params_file else []),
    ]
    layers = [(str(path), _parameters(read_yaml(path))) for path in files]
    merged: dict[str, Any] = {}
    for source, layer in [*layers, ("Settings", overrides or {})]:
        _merge(merged, layer)
        settings = validated(Settings, merged, source)
    return settings


def _parameters(keys: dict[Any, Any]) -> dict[str, Any]:
    """A bare mapping as it is; of a ROS parameter file, the parameters of all its nodes together."""
    merged: dict[str, Any] = {}
    for block in _ros_blocks(keys) or [keys]:
        _merge(merged, block)
    return {key: value for key, value in merged.items() if key not in _NODES_OWN}


def _ros_blocks(keys: Any) -> list[dict[Any, Any]]:
    if not isinstance(keys, dict):
        return []
    if isinstance(keys.get(_ROS_KEY, 0), dict | None):
        return [keys[_ROS_KEY] or {}]
    return [block for inner in keys.values() for block in _ros_blocks(inner)]


def _merge(into: dict[str, Any], layer: Mapping[Any, Any]) -> None:
    for dotted, value in layer.items():
        key, _, rest = str(dotted).partition(".")
        if rest or isinstance(value, Mapping):
            if not isinstance(into.get(key), dict):
                into[key] = {}
            _merge(into[key], {rest: value} if rest else value)
        elif value is not None:
            into[key] = value
