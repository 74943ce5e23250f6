"""Opens a recording of any kind."""

from os import PathLike
from pathlib import Path
from pkgutil import resolve_name

from av_localization.config.presets import PRESETS
from av_localization.config.rig import RIG_FILE, load_rig
from av_localization.errors import InputError
from av_tracker.core.settings import Settings
from av_tracker.recordings.bag import BAG_METADATA, BAG_SUFFIXES
from av_tracker.recordings.folder.recording import FolderRecording
from av_tracker.recordings.protocol import Recording

# Named, so that a folder is opened without loading the bag libraries.
_BAG = "av_tracker.recordings.bag.recording:BagRecording"


def open_recording(
    path: str | PathLike[str], settings: Settings | None = None, rig_path: str | PathLike[str] | None = None
) -> Recording:
    """A folder, a sound file or a bag. The rig is `rig.yaml` in the folder unless `rig_path` is given."""
    path, settings = Path(path), settings or Settings()
    if not path.exists():
        raise InputError(f"There is no {path}. Give a recording folder or a bag.")
    if str(path).encode(errors="ignore") != bytes(path):
        raise InputError(f"The name {bytes(path)!r} is not UTF-8. Rename it.")
    path = path.parent if path.name == BAG_METADATA else path
    rig_path = Path(rig_path) if rig_path else (path if path.is_dir() else path.parent) / RIG_FILE
    if not rig_path.exists() and str(rig_path) not in PRESETS:
        raise InputError(f"There is no {rig_path}. Write that rig file, or name another with --rig.")
    rig = load_rig(rig_path)
    if _is_bag(path):
        return resolve_name(_BAG)(path, rig, rig_path, settings)
    return FolderRecording(path, rig, rig_path, settings)


def _is_bag(path: Path) -> bool:
    """A bag file that lies beside `audio.flac`, as the one that it was taken from may, does not count."""
    files = list(path.iterdir()) if path.is_dir() else [path]
    bags = {file for file in files if file.suffix in BAG_SUFFIXES}
    has_sound_file = any(file.stem.lower() == "audio" for file in files if file not in bags)
    return bool(bags) and ((path / BAG_METADATA).exists() or not has_sound_file)
