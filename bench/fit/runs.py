"""Runs the default filter on cached evidence, for its figures and for the features that it met."""

import tempfile
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from av_localization.core.geometry import Array
from av_tracker.core.estimates import Estimate
from av_tracker.core.filter import Scan
from av_tracker.core.settings import Settings
from av_tracker.evaluation import Figures, evaluate
from av_tracker.filters.default.filter import MultiBernoulliFilter
from av_tracker.filters.default.parameters import Parameters
from av_tracker.outputs.tables import SpeakerTable, TrackTable
from bench.fit.cache import cached_scans
from bench.fit.chain import Sequence
from bench.fit.strangers import with_other_faces
from bench.fit.truth import allowed_states, importance, read_truth


@dataclass(frozen=True, eq=False)
class Run:
    figures: Figures
    estimates: list[Estimate]
    sequences: list[Sequence]


def run(recording: Path, cache: Path, parameters: Parameters, seed: int = 0, learning: bool = False) -> Run:
    rig, scans = cached_scans(recording, cache)
    if learning:
        scans = with_other_faces(scans, np.random.default_rng([seed, *recording.name.encode()]))
    truth, steps = read_truth(recording) if learning else {}, defaultdict(list)

    class Watched(MultiBernoulliFilter):
        def update(self, scan: Scan, features: Array) -> None:
            if learning:
                targets = truth.get(round(10 * scan.time), [])
                allowed = allowed_states(
                    self.population.tracks, self.population.clouds.means[:, 0], targets, scan.time
                )
                for track, own, agreement in zip(self.population.tracks, features, allowed, strict=True):
                    steps[track].append((own.astype(np.float32), agreement, importance(targets)))
            super().update(scan, features)

    tracker = Watched(rig, Settings(), np.random.default_rng(seed), parameters)
    estimates = list(filter(None, [*map(tracker.step, scans), tracker.finish()]))
    with tempfile.TemporaryDirectory() as out:
        for table in TrackTable(Path(out, "tracks.csv")), SpeakerTable(Path(out, "speaker.csv")):
            with closing(table):
                for estimate in estimates:
                    table.take(estimate)
        figures = evaluate(recording, out)
    sequences = [tuple(map(np.array, zip(*each, strict=True))) for each in steps.values()]
    return Run(figures, estimates, sequences)
