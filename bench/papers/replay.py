"""Runs the stages over a recording once, so that filters can be run on it many times."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import yaml

from av_localization.config.rig import Rig
from av_localization.core.geometry import Array
from av_tracker.core.estimates import Estimate
from av_tracker.core.filter import Scan
from av_tracker.core.settings import Settings
from av_tracker.evaluation import Figures, evaluate
from av_tracker.outputs.tables import SpeakerTable, TrackTable
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.opening import open_recording
from bench.data import Data

SCENES = yaml.safe_load(Path(__file__).with_name("scenes.yaml").read_bytes())


class _Recorder(list[Scan]):
    """Takes the filter's place in the pipeline, and keeps its inputs."""

    def step(self, scan: Scan) -> None:
        self.append(scan)

    def finish(self) -> None:
        pass


def scans_of(folder: Path, settings: Settings, rig: Rig | None = None) -> tuple[Rig, list[Scan]]:
    recording = open_recording(folder, settings)
    rig, scans = rig or recording.rig, _Recorder()
    pipeline = Pipeline(rig, settings)
    pipeline.scheduler.filter = scans
    for _ in pipeline.run(recording.inputs()):
        pass
    return rig, scans


def figures_of(data: Data, folder: Path, estimates: Iterable[Estimate], in_view: bool = False) -> Figures:
    out = data.new_folder()
    with (
        closing(TrackTable(out / "tracks.csv")) as tracks,
        closing(SpeakerTable(out / "speaker.csv")) as heads,
    ):
        for estimate in estimates:
            tracks.take(estimate)
            heads.take(estimate)
    return evaluate(folder, out, in_view)


def truth_of(folder: Path) -> Array:
    """The numeric columns of `truth.csv` by name; NaN for an empty cell."""
    return np.genfromtxt(folder / "truth.csv", delimiter=",", names=True)


def spread(runs: Sequence[float], decimals: int) -> str:
    """The mean and the range. Runs fall into distinct modes, which a standard deviation would hide."""
    mean, low, high = (f"{value:.{decimals}f}" for value in (np.mean(runs), min(runs), max(runs)))
    return mean if low == high else f"{mean} ({low} to {high})"
