"""The figures of `avtrack evaluate`, on the reference data and on scenes that nobody chose."""

from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

from av_localization.config.rig import load_rig
from av_localization.config.yaml_file import read_yaml
from av_localization.errors import InputError
from av_tracker.evaluation import Figures, evaluate
from av_tracker.methods import METHODS_FOLDER
from av_tracker.simulation.random_scenes import random_scene
from bench.data import Data, Table, by_kind
from bench.measure import tracked

FIGURES = [
    *("total", "e1", "e2", "found", "ghost", "azimuth_deg", "ids_per_person", "persons_per_id", "confused"),
    *("facing_wrong", "head_px", "head_lost", "cpu"),
]
DEMO = Path(__file__).parents[1] / "demo" / "recording"
RANDOM_SEEDS = range(3000, 3020)
"""Keep these for measuring, and tune on others."""
CUES: dict[str, dict[str, Any]] = {
    "all cues": {},
    "no lips": {"sight.lips": False},
    "no voice detector": {"sound.voice_detector": False},
    "no close look at sounds": {"sight.look_at_sounds": False},
    "no test for the robot's own noise": {"targets.own_noise": False},
}


def reference(data: Data) -> Table:
    yield ["recording", *FIGURES]
    for kind in ("scenes", "recordings"):
        results = []
        for folder in data.some(data.folders(kind)):
            results.append(_figures(data, folder))
            yield [folder.name, *_cells(results[-1])]
        if results and kind == "recordings":
            yield ["**mean of the recordings**", *_cells(_combined(results, fmean))]


def everyday(data: Data) -> Table:
    """Means over the seeds of each kind."""
    if not data.everyday:
        raise InputError("It needs a folder of everyday scenes, each named KIND-SEED. Give that as the data.")
    yield ["kind", "scenes", *FIGURES]
    for kind, scenes in by_kind(data.everyday).items():
        results = [_figures(data, folder) for folder in data.some(scenes)]
        yield [kind, len(results), *_cells(_combined(results, fmean))]


def random_scenes(data: Data) -> Table:
    yield ["seed", "microphones", "RT60 (s)", "people", "loudspeakers", *FIGURES]
    results = []
    for seed in data.some(RANDOM_SEEDS):
        scene = random_scene(seed)
        results.append(_figures(data, data.simulate(scene)))
        sounds = ", ".join(loudspeaker.sound for loudspeaker in scene.loudspeakers)
        room = [len(scene.array.channels), round(scene.room.rt60_s, 2), len(scene.people), sounds]
        yield [seed, *room, *_cells(results[-1])]
    worst = _combined(results, max) | {"found": _combined(results, min)["found"]}
    yield ["**median**", *[""] * 4, *_cells(_combined(results, median))]
    yield ["**worst**", *[""] * 4, *_cells(worst)]


def cues(data: Data) -> Table:
    """What is lost when one cue is taken away."""
    folders = [f for f in data.some(data.folders("scenes")) if load_rig(f / "rig.yaml").camera.pose]
    yield ["`total`", *(folder.name for folder in folders), "mean `ghost`", "mean `cpu`"]
    for name, overrides in CUES.items():
        results = [_figures(data, folder, **overrides) for folder in folders]
        mean = _combined(results, fmean)
        yield [name, *(figures["total"] for figures in results), mean["ghost"], mean["cpu"]]


def low_power(data: Data) -> Table:
    """On the demo recording and on the everyday scenes, if the data is those."""
    saving = read_yaml(METHODS_FOLDER.parent / "low-power.yaml")["/**"]["ros__parameters"]
    yield ["recordings", "`total`, default", "`total`, low power", "CPU, low power to default"]
    for name, folders in (("The demo", [DEMO]), ("Everyday scenes", data.some(data.everyday))):
        pairs = [(_figures(data, folder), _figures(data, folder, **saving)) for folder in folders]
        if pairs:
            usual, saved = (_combined(results, fmean) for results in zip(*pairs, strict=True))
            yield [name, usual["total"], saved["total"], round(saved["cpu"] / usual["cpu"], 2)]


def _figures(data: Data, folder: Path, **overrides: Any) -> Figures:
    runs = [tracked(data, folder, seed=seed, **overrides) for seed in range(data.seeds)]
    return _combined([evaluate(folder, out) | {"cpu": cost.ratio} for out, cost in runs], fmean)


def _combined(results: Sequence[Figures], how: Callable[[list[float]], float]) -> Figures:
    columns = {name: [figures[name] for figures in results if name in figures] for name in FIGURES}
    return {name: how(values) for name, values in columns.items() if values}


def _cells(figures: Figures) -> list[object]:
    return [figures.get(name, "") for name in FIGURES]
