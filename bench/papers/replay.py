"""Runs the stages over a recording once, so that filters can be run on it many times."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np
import yaml

from av_localization.geometry import Array
from av_localization.rig import Rig
from av_tracker.estimates import Estimate
from av_tracker.evaluation import Figures, evaluate
from av_tracker.filters.interface import Moment
from av_tracker.outputs.tables import SpeakerTable, TrackTable
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.recording import open_recording
from av_tracker.settings import Settings
from bench.data import Data

SCENES = yaml.safe_load(Path(__file__).with_name("scenes.yaml").read_bytes())


class _Recorder(list[Moment]):
    """Stands where the filter does."""

    def step(self, moment: Moment) -> None:
        self.append(moment)

    def finish(self) -> None:
        pass


def moments_of(folder: Path, settings: Settings, rig: Rig | None = None) -> tuple[Rig, list[Moment]]:
    recording = open_recording(folder, settings)
    rig, moments = rig or recording.rig, _Recorder()
    pipeline = Pipeline(rig, settings)
    pipeline.scheduler.filter = moments
    for _ in pipeline.run(recording.inputs()):
        pass
    return rig, moments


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
