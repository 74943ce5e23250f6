"""Visitors who come and go, one at a time: how soon that is told, and whether they are known again."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from av_localization.errors import InputError
from av_tracker.core.estimates import Estimate
from av_tracker.core.presence import PersonEvent, Presence
from av_tracker.core.settings import Settings
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.opening import open_recording
from bench.data import Data, Table
from bench.fit.truth import read_truth

_LATEST_S = 5.0


def visits(data: Data) -> Table:
    """From a head's entering or leaving the picture to its event, in the folders `door-SEED`."""
    scenes = sorted(data.reference.glob("door-*")) if data.reference else []
    if not scenes:
        raise InputError("It needs a folder of everyday scenes, with some named door-SEED.")
    delays: dict[str, list[float]] = {"arrived": [], "returned": [], "left": []}
    for scene in data.some(scenes):
        events = _events(scene)
        for kind, time in _moments(scene):
            told = (event.time - time for event in events if event.type == kind)
            delays[kind].append(min((wait for wait in told if -1 < wait < _LATEST_S), default=math.inf))
    yield ["event", "due", "told", "median delay (s)", "within 1 s", "within 2 s"]
    for kind, waits in delays.items():
        counts = [sum(wait < limit + 0.05 for wait in waits) for limit in (_LATEST_S, 1, 2)]
        yield [f"`{kind.upper()}`", len(waits), counts[0], np.median(waits), *counts[1:]]


def _events(scene: Path) -> list[PersonEvent]:
    settings = Settings()
    recording, presence = open_recording(scene, settings), Presence(settings)
    products = Pipeline(recording.rig, settings).run(recording.inputs())
    return [event for each in products if isinstance(each, Estimate) for event in presence.push(each)]


def _moments(scene: Path) -> Iterator[tuple[str, float]]:
    known: set[str] = set()
    shown: set[str] = set()
    for step, targets in sorted(read_truth(scene).items()):
        before, shown = shown, {target.name for target in targets if not math.isnan(target.pixel[0])}
        yield from (("returned" if name in known else "arrived", step / 10) for name in shown - before)
        yield from (("left", step / 10) for _ in before - shown)
        known |= shown
