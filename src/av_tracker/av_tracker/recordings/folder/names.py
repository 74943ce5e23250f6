"""What the names of a folder's files say: their kind, and which of them are numbered as a series."""

import json
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import soundfile

from av_localization.errors import InputError, listed
from av_tracker.recordings.folder.sound import RAW_SUFFIXES

VIDEO_SUFFIXES = {".mp4", ".mkv", ".avi", ".mov", ".webm", ".mpg", ".mpeg", ".m4v"}
VIDEO_SUFFIXES |= {".mts", ".m2ts", ".ts", ".mxf", ".wmv", ".flv", ".ogv", ".3gp"}
SOUND_SUFFIXES = RAW_SUFFIXES | {
    f".{name.lower()}"
    for name in (
        *soundfile.available_formats(),
        *["aif", "aifc", "oga", "opus", "snd", "sph", "wave", "bwf", "m4a", "mka", "aac", "wv"],
    )
}


def files_in(folder: Path) -> list[Path]:
    """In the order of their names and numbers. Hidden files, such as macOS's `._*`, are left out."""
    files = (file for file in folder.iterdir() if not file.name.startswith(".") and file.is_file())
    return sorted(files, key=_by_number)


def of_kind(files: Iterable[Path], suffixes: set[str]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in suffixes]


def called(files: Iterable[Path], stem: str) -> list[Path]:
    return [file for file in files if file.stem.lower() == stem.lower()]


def matching(folder: Path, patterns: Iterable[str], setting: str) -> list[Path]:
    """The files that a setting names, relative to the folder or else to the working directory."""
    found = []
    for pattern in patterns:
        for path in (folder / pattern, Path(pattern)):
            beside = files_in(path.parent) if path.parent.is_dir() else []
            if matches := [path] if path.is_file() else [f for f in beside if fnmatchcase(f.name, path.name)]:
                found += matches
                break
        else:
            there = listed(file.name for file in files_in(folder))
            raise InputError(f"{setting}: there is no {pattern} in {folder}. Choose from: {there}.")
    return found


def series(files: Sequence[Path]) -> dict[str, dict[int, Path]]:
    """Files whose names differ in one number, by that number, under their name with `*` for it.

    Where several numbers vary, as in `take2_ch1.wav`, the last one counts.
    """
    readings = {
        file: [
            (f"{file.stem[: m.start()]}*{file.stem[m.end() :]}{file.suffix}", int(m[0]))
            for m in re.finditer(r"\d+", file.stem)
        ]
        for file in files
    }
    counts = Counter(pattern for options in readings.values() for pattern, _ in options)
    groups: dict[str, dict[int, Path]] = defaultdict(dict)
    for file, options in readings.items():
        for pattern, number in [option for option in options if counts[option[0]] > 1][-1:]:
            groups[pattern][number] = file
    return {pattern: group for pattern, group in groups.items() if len(group) > 1}


def option(key: str, *names: str) -> str:
    """The option that sets `files.<key>`, as it is typed in a shell."""
    awkward = key == "audio" and any("," in name or name.startswith("[") for name in names)
    return "--set " + shlex.quote(
        f"files.{key}={json.dumps(names, ensure_ascii=False) if awkward else ','.join(names)}"
    )


def _by_number(file: Path) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", file.name.lower())]
