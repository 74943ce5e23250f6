"""The filter's input for a recording, computed once. The stages cost ten times as much as the filter."""

import pickle
from dataclasses import replace
from pathlib import Path

from av_localization.config.rig import Rig
from av_localization.core.inputs import Frame
from av_tracker.core.filter import Scan
from av_tracker.methods import load_settings
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.opening import open_recording

_scans: list[Scan] = []


class ScanRecorder:
    """A filter that only keeps its input."""

    def __init__(self, *_: object) -> None:
        _scans.clear()

    def step(self, scan: Scan) -> None:
        _scans.append(scan)

    def finish(self) -> None:
        """No estimate is owed."""


def cached_scans(recording: Path, cache: Path) -> tuple[Rig, list[Scan]]:
    """Delete `cache`/sound or `cache`/sight after a change to that stage."""
    rig, heard = _cached(recording, cache, "sound")
    _, seen = _cached(recording, cache, "sight")
    views = {round(scan.time, 3): scan for scan in seen}
    return rig, [replace(views.get(round(scan.time, 3), scan), sound=scan.sound) for scan in heard]


def _cached(recording: Path, cache: Path, sense: str) -> tuple[Rig, list[Scan]]:
    path = cache / sense / f"{recording.parent.name}-{recording.name}.pickle"
    if not path.exists():
        settings = load_settings(overrides={"filter": f"{__name__}:ScanRecorder"})
        opened = open_recording(recording, settings)
        inputs = (item for item in opened.inputs() if sense == "sight" or not isinstance(item, Frame))
        for _ in Pipeline(opened.rig, settings).run(inputs):
            pass
        scans = [scan if sense == "sound" else replace(scan, sound=None) for scan in _scans]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(pickle.dumps((opened.rig, scans)))
        path.with_suffix(".part").replace(path)
    return pickle.loads(path.read_bytes())
