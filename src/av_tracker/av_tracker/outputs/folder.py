"""The output folder, which gets all of a run's files or none, and loses nothing unasked."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from av_localization.config.yaml_file import read_yaml
from av_localization.errors import InputError
from av_tracker import __version__
from av_tracker.outputs.privacy import restrict, scratch_folder
from av_tracker.recordings.bag import BAG_METADATA

MANIFEST = "avtrack.json"
"""Says how the results were made, and which files they are."""
TRACKS, SPEAKER, SPEECH, PICTURE = "tracks.csv", "speaker.csv", "speech.rttm", "tracks.png"
VIDEO, VOICES, REPORT, BAG = "annotated.mp4", "voices", "report.html", "bag"
BAG_FILES = f"{BAG}/{BAG_METADATA}", f"{BAG}/{BAG}.mcap"
COMPARISON_TABLE, COMPARISON_PICTURE = "comparison.csv", "comparison.png"

_NAMES = (TRACKS, SPEAKER, SPEECH, PICTURE, VIDEO, REPORT, *BAG_FILES, COMPARISON_TABLE, COMPARISON_PICTURE)
_OUR_KINDS = re.compile("|".join([*map(re.escape, (*_NAMES, MANIFEST)), rf"{VOICES}/[0-9]+\.wav"]))


@contextmanager
def staged(
    out: Path, patterns: Sequence[str], overwrite: bool, about: dict[str, Any], read: Collection[Path] = ()
) -> Iterator[Path]:
    """A scratch folder. If all goes well, those of its files that match the globs move to `out`.

    The files that are `read` stay as they are, and the results are no more readable than they.
    """
    patterns = [*patterns, MANIFEST]
    _check(out, patterns, overwrite, read)
    with scratch_folder(out) as folder:
        yield folder
        files = [path.relative_to(folder).as_posix() for path in _matches(folder, patterns)]
        manifest = {"version": __version__, "files": files} | about
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
        restrict([folder / file for file in (*files, MANIFEST)], read)
        _check(out, patterns, overwrite, read)
        stale = {p for p in _earlier_results(out) if not _is_among(p, read)} - {out / file for file in files}
        for parent in {(out / file).parent for file in files}:
            parent.mkdir(parents=True, exist_ok=True)
        for file in [*files, MANIFEST]:
            (folder / file).replace(out / file)
    for path in stale:
        path.unlink()
        with suppress(OSError):  # It stays unless it is empty.
            path.parent.rmdir()


def _matches(folder: Path, patterns: Sequence[str]) -> list[Path]:
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return [path for path in found if _OUR_KINDS.fullmatch(path.relative_to(folder).as_posix())]


def _check(out: Path, patterns: Sequence[str], overwrite: bool, read: Collection[Path]) -> None:
    for folder in {(out / pattern).parent for pattern in patterns}:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, where a folder is needed. Choose another --out.")
    in_the_way = _matches(out, patterns)
    for path in in_the_way:
        if path.is_dir():
            raise InputError(f"{path} is a folder, where a file is to go. Choose another --out.")
        if _is_among(path, read):
            raise InputError(f"{path} is an input, where a result is to go. Choose another --out.")
    if BAG_FILES[0] in patterns and any((out / BAG).glob("*")) and not _is_bag_of_tracks(out / BAG):
        raise InputError(f"{out / BAG} holds something other than earlier results. Choose another --out.")
    if in_the_way and not overwrite:
        raise InputError(
            f"{in_the_way[0]} exists already. Choose another --out, or replace it with --overwrite."
        )


def _is_among(path: Path, files: Collection[Path]) -> bool:
    return path.exists() and any(file.exists() and path.samefile(file) for file in files)


def _is_bag_of_tracks(folder: Path) -> bool:
    """`bag` is also what people call their recordings."""
    with suppress(InputError, LookupError, TypeError):
        about = read_yaml(folder / BAG_METADATA)["rosbag2_bagfile_information"]
        topics = {entry["topic_metadata"]["name"] for entry in about["topics_with_message_count"]}
        return topics <= {"/tracks", "/markers"} and about["relative_file_paths"] == [f"{BAG}.mcap"]
    return False


def _earlier_results(out: Path) -> set[Path]:
    """What the last run's manifest lists, as far as it is of our kinds and still within the folder."""
    try:
        names = set(filter(_OUR_KINDS.fullmatch, json.loads((out / MANIFEST).read_bytes())["files"]))
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return set()
    names -= {MANIFEST, *(() if _is_bag_of_tracks(out / BAG) else BAG_FILES)}
    paths = {out / name for name in names}
    return {path for path in paths if path.is_file() and path.resolve().is_relative_to(out.resolve())}
