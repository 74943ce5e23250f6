"""A recording of any kind, opened for reading."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from av_localization.errors import InputError
from av_localization.inputs import AudioChunk, Input
from av_localization.presets import PRESETS
from av_localization.rig import RIG_FILE, Rig, load_rig
from av_tracker.settings import Settings

BAG_SUFFIXES = (".mcap", ".db3", ".bag", ".active", ".zstd")
BAG_METADATA = "metadata.yaml"


class Recording(Protocol):
    rig: Rig
    duration: float
    epoch: float
    """The ROS stamp of time zero."""
    sources: dict[str, str]
    """The file or topic of `Sound` and of `Camera`, for those that it has."""

    def inputs(self) -> Iterator[Input]:
        """A fresh pass over everything, in the order of `due`. Times count from the first audio sample."""


def due(item: Input) -> float:
    """When a sensor could deliver the input at the earliest: for sound, at its last sample."""
    return item.time + len(item.samples) / item.rate if isinstance(item, AudioChunk) else item.time


def open_recording(path: Path, settings: Settings, rig_path: Path | None = None) -> Recording:
    """A folder, a sound file or a bag. The rig is `rig.yaml` in the folder unless `rig_path` is given."""
    if not path.exists():
        raise InputError(f"There is no {path}. Give a recording folder or a bag.")
    if str(path).encode(errors="ignore") != bytes(path):
        raise InputError(f"The name {bytes(path)!r} is not UTF-8. Rename it.")
    path = path.parent if path.name == BAG_METADATA else path
    rig_path = rig_path or (path if path.is_dir() else path.parent) / RIG_FILE
    if not rig_path.exists() and str(rig_path) not in PRESETS:
        raise InputError(f"There is no {rig_path}. Write that rig file, or name another with --rig.")
    rig = load_rig(rig_path)
    if _is_bag(path):
        from av_tracker.recordings.bag import BagRecording

        return BagRecording(path, rig, rig_path, settings)
    from av_tracker.recordings.folder import FolderRecording

    return FolderRecording(path, rig, rig_path, settings)


def _is_bag(path: Path) -> bool:
    """A bag file that lies beside `audio.flac`, as the one that it was taken from may, does not count."""
    files = list(path.iterdir()) if path.is_dir() else [path]
    bags = {file for file in files if file.suffix in BAG_SUFFIXES}
    has_sound_file = any(file.stem.lower() == "audio" for file in files if file not in bags)
    return bool(bags) and ((path / BAG_METADATA).exists() or not has_sound_file)
