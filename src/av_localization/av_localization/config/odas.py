"""Reads the array out of an ODAS configuration file."""

import re
from pathlib import Path
from typing import Any

from av_localization.config.yaml_file import read_small_file
from av_localization.errors import InputError

_COMMENT = re.compile(r'"[^"\n]*"|/\*.*?(?:\*/|\Z)|(?:#|//)[^\n]*', re.DOTALL)


def read_odas(path: Path) -> dict[str, Any]:
    """The content of a rig file. ODAS counts channels from 1, and uses `map` and `mu` for nothing else."""
    text = _COMMENT.sub(" ", read_small_file(path).decode(errors="replace"))
    maps, positions = _lists("map", text), _lists("mu", text)
    if len(maps) != 1 or not positions:
        raise InputError(f"{path} lacks `mapping.map` or `general.mics[].mu`. Give a whole ODAS .cfg file.")
    if not all(number.isdecimal() and len(number) < 4 and int(number) for number in maps[0]):
        raise InputError(f"{path}: mapping.map is not a list of channels. Count them from 1.")
    return {"array": {"channels": [int(number) - 1 for number in maps[0]], "positions": positions}}


def _lists(name: str, text: str) -> list[list[str]]:
    found = re.findall(rf"\b{name}\s*[=:]\s*[(\[]([^()\[\]]*)[)\]]", text)
    return [items.replace(",", " ").split() for items in found]
