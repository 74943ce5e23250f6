"""Finds the class that a setting names: one of ours, or `module:Class` from any installed package."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from av_localization.config.yaml_file import suggestion
from av_localization.errors import InputError


def load_class(setting: str, name: str, built_in: Mapping[str, str]) -> Any:
    """`built_in` holds names, not classes, so that a process loads only the libraries that it uses."""
    if name in built_in:
        return resolve_name(built_in[name])
    if ":" not in name:
        raise InputError(
            f"{setting}: there is no `{name}`. {suggestion(name, built_in)} Name your own as module:Class."
        )
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{setting}: `{name}` cannot be loaded ({error}). Install its package, or source its workspace."
        ) from None
