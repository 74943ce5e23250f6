"""Opens a recording of any kind."""

import shlex
from contextlib import suppress
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name

from av_localization.config.rig import RIG_FILE, RIG_SUFFIXES, load_rig
from av_localization.errors import InputError, listed
from av_tracker.core.settings import Settings
from av_tracker.recordings.bag import BAG_METADATA, BAG_SUFFIXES
from av_tracker.recordings.folder.names import files_in, of_kind
from av_tracker.recordings.folder.recording import FolderRecording
from av_tracker.recordings.protocol import Recording

# Named, so that a folder is opened without loading the bag libraries.
_BAG = "av_tracker.recordings.bag.recording:BagRecording"
_MOST_TRIED = 50


def open_recording(
    path: str | PathLike[str], settings: Settings | None = None, rig_path: str | PathLike[str] | None = None
) -> Recording:
    """A folder, a sound file, a video or a bag. The rig is in the folder unless `rig_path` is given."""
    path, settings = Path(path), settings or Settings()
    if not path.exists():
        raise InputError(f"There is no {path}. Give a recording's file or folder.")
    if str(path).encode(errors="ignore") != bytes(path):
        raise InputError(f"The name {bytes(path)!r} is not UTF-8. Rename it.")
    path = path.parent if path.name == BAG_METADATA else path
    rig_path = Path(rig_path) if rig_path else _find_rig(path if path.is_dir() else path.parent)
    rig = load_rig(rig_path)
    if _is_bag(path) and not (path.is_dir() and settings.files.audio):
        return resolve_name(_BAG)(path, rig, rig_path, settings)
    return FolderRecording(path, rig, rig_path, settings)


def files_of(recording: Recording, path: Path) -> list[Path]:
    """The files that are read of a recording that was opened from `path`."""
    if isinstance(recording, FolderRecording):
        return recording.files
    folder = path.parent if path.name == BAG_METADATA else path
    if folder.is_file():
        return [folder]
    return [file for file in folder.iterdir() if file.suffix in BAG_SUFFIXES or file.name == BAG_METADATA]


def _find_rig(folder: Path) -> Path:
    """`rig.yaml`, or else the one file that describes an array."""
    if (folder / RIG_FILE).exists():
        return folder / RIG_FILE
    found = []
    for file in of_kind(files_in(folder), set(RIG_SUFFIXES))[:_MOST_TRIED]:
        with suppress(InputError):
            if file.stem.lower() == "rig" or load_rig(file).array:
                found.append(file)
    if len(found) > 1:
        raise InputError(
            f"The rig in {folder} could be any of {listed(file.name for file in found)}. "
            f"Choose one, as in --rig {shlex.quote(str(found[0]))}."
        )
    if not found:
        raise InputError(
            f"There is no {folder / RIG_FILE}. Write that rig file, or name another or a preset, "
            "as in --rig respeaker-usb-v2."
        )
    return found[0]


def _is_bag(path: Path) -> bool:
    """A bag file that lies beside `audio.flac`, as the one that it was taken from may, does not count."""
    files = list(path.iterdir()) if path.is_dir() else [path]
    bags = {file for file in files if file.suffix in BAG_SUFFIXES}
    has_sound_file = any(file.stem.lower() == "audio" for file in files if file not in bags)
    return bool(bags) and ((path / BAG_METADATA).exists() or not has_sound_file)
