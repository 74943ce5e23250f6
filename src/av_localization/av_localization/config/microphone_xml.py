"""Reads microphone positions out of Acoular's and HARK's XML files."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from av_localization.config.yaml_file import read_small_file
from av_localization.errors import InputError


def read_microphone_xml(path: Path) -> dict[str, Any]:
    """The content of a rig file. The channels are Acoular's `pos` in order, or HARK's `position` by id."""
    try:
        root = ElementTree.fromstring(read_small_file(path).lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path} is not XML: {error}. Mend it there.") from None
    microphones = list(root.iter("pos")) or _hark_microphones(root, path)
    if not microphones:
        raise InputError(
            f"{path} lists no microphones. Give Acoular's <MicArray>, or HARK's <positions "
            'type="microphone">, which is microphones.xml in a transfer function\'s zip file.'
        )
    positions = [[microphone.get(axis) for axis in "xyz"] for microphone in microphones]
    if any(None in position for position in positions):
        raise InputError(f"{path}: a microphone lacks x, y or z. Give Cartesian coordinates in metres.")
    return {"array": {"channels": list(range(len(positions))), "positions": positions}}


def _hark_microphones(root: ElementTree.Element, path: Path) -> list[ElementTree.Element]:
    lists = [found for found in root.iter("positions") if found.get("type") == "microphone"]
    if len(lists) > 1 or any(found.get("coordinate", "cartesian") != "cartesian" for found in lists):
        raise InputError(
            f'{path} must have one list of microphones, with coordinate="cartesian". Export it so.'
        )
    try:
        return sorted(lists[0].iter("position"), key=lambda one: int(one.get("id", 0))) if lists else []
    except ValueError:
        raise InputError(
            f"{path}: a microphone's id is not a number. Number them in channel order."
        ) from None
