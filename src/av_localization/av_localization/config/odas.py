"""Reads the array out of an ODAS configuration file."""

import re
from pathlib import Path
from typing import Any

from av_localization.config.yaml_file import read_small_file
from av_localization.errors import InputError

_COMMENT = re.compile(r'"[^"\n]*"|/\*.*?(?:\*/|\Z)|(?:#|//)[^\n]*', re.DOTALL)


def read_odas(path: Path) -> dict[str, Any]:
    """The content of a rig file. ODAS counts channels from 1, and uses `map` and `mu` for nothing else."""
    text = _uncommented(path)
    maps, positions = _lists("map", text), _lists("mu", text)
    if len(maps) != 1 or not positions:
        raise InputError(f"{path} lacks `mapping.map` or `general.mics[].mu`. Give a whole ODAS .cfg file.")
    if not all(number.isdecimal() and len(number) < 4 and int(number) for number in maps[0]):
        raise InputError(f"{path}: mapping.map is not a list of channels. Count them from 1.")
    return {"array": {"channels": [int(number) - 1 for number in maps[0]], "positions": positions}}


def read_odas_format(path: Path) -> dict[str, Any]:
    """What `raw` says of the samples, under the names of the `audio` settings."""
    block = re.search(r"\braw\s*[=:]\s*\{((?:[^{}]|\{[^{}]*\})*)\}", _uncommented(path))
    raw = dict(re.findall(r"\b(\w+)\s*[=:]\s*(\d{1,9})\b", block[1] if block else ""))
    if not {"fS", "nBits", "nChannels"} <= raw.keys():
        return {}
    sample_format = "S8" if raw["nBits"] == "8" else f"S{raw['nBits']}LE"
    return {"channels": int(raw["nChannels"]), "rate": int(raw["fS"]), "sample_format": sample_format}


def _uncommented(path: Path) -> str:
    return _COMMENT.sub(" ", read_small_file(path).decode(errors="replace"))


def _lists(name: str, text: str) -> list[list[str]]:
    found = re.findall(rf"\b{name}\s*[=:]\s*[(\[]([^()\[\]]*)[)\]]", text)
    return [items.replace(",", " ").split() for items in found]
