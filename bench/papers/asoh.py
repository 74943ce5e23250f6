"""Asoh et al.: the posterior maps of Figs. 2 and 3, and the error rates of Table 1."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from av_localization.audio.asoh import DIRECTIONS
from av_localization.core.geometry import Array
from av_tracker.evaluation import Figures
from av_tracker.filters.asoh.filter import JointFilter
from av_tracker.methods import load_settings
from bench.data import Data, Table
from bench.papers.replay import SCENES, figures_of, scans_of, spread, truth_of

PUBLISHED = {
    "binary": (0.225, 0.08, 0.144),
    "multiple": (0.15, 0.14, 0.144),
    "estimated": (0.125, 0.18, 0.156),
}
NAMES = {"binary": "0/1", "multiple": "multiple", "estimated": "estimated"}
"""The paper's name for each value of `asoh.gamma`."""


def error_rates(data: Data, out: Path) -> Table:
    yield ["recording", "γ model", "E1", "E2", "total"]
    for model, rates in PUBLISHED.items():
        yield ["the paper's", NAMES[model], *rates]
    simulated = data.simulate(SCENES["turntable"])
    folders = {"simulated": simulated} | ({"reference": data.scene("turntable")} if data.reference else {})
    for name, folder in folders.items():
        for model, runs in _runs(data, folder).items():
            rates = (spread([run[rate] for run in runs], 3) for rate in ("e1", "e2", "total"))
            yield [name, NAMES[model], *rates]
    _plot(*_posteriors(simulated), truth_of(simulated)).savefig(out / "asoh-posteriors.png", dpi=80)


def other_conditions(data: Data) -> Table:
    yield ["condition", *(f"total, {name} γ" for name in NAMES.values())]
    for name, scene in data.some(list(SCENES["conditions"].items())):
        models = _runs(data, data.simulate(scene)).values()
        yield [name, *(spread([run["total"] for run in runs], 2) for runs in models)]


def _runs(data: Data, folder: Path) -> dict[str, list[Figures]]:
    """The figures of each γ model and seed. The models differ only in the filter."""
    rig, scans = scans_of(folder, load_settings("asoh-estimated"))

    def run(model: str, seed: int) -> Figures:
        tracker = JointFilter(rig, load_settings(f"asoh-{model}"), np.random.default_rng(seed))
        return figures_of(data, folder, map(tracker.step, scans), in_view=True)

    return {model: [run(model, seed) for seed in range(data.seeds)] for model in NAMES}


def _posteriors(folder: Path) -> tuple[dict[str, Array], float]:
    """The first run's `posterior_maps` (steps, 4, DIRECTIONS) for each γ model, and the duration."""
    rig, scans = scans_of(folder, load_settings("asoh-estimated"))
    maps = {}
    for model, name in NAMES.items():
        tracker = JointFilter(rig, load_settings(f"asoh-{model}"), np.random.default_rng(0))
        maps[name] = np.array([tracker.posterior for _ in map(tracker.step, scans)])
    return maps, scans[-1].time


def _plot(maps: dict[str, Array], duration: float, truth: Array) -> Figure:
    figure = Figure((11, 7), layout="constrained")
    axes = figure.subplots(3, 2, sharex=True, sharey=True)
    panels = [
        ("A target (estimated γ)", maps["estimated"][:, 0]),
        ("Sound (estimated γ)", maps["estimated"][:, 1]),
    ]
    panels += [(f"Human speech ({model} γ)", maps[model][:, 3]) for model in maps]
    for axis, (title, values) in zip(axes.flat, panels, strict=False):
        centred = np.roll(values, DIRECTIONS // 2, axis=1).T
        axis.imshow(
            centred,
            "Greys",
            vmin=0,
            vmax=0.4,
            aspect="auto",
            origin="lower",
            extent=(0, duration, -181.5, 178.5),
        )
        axis.set(title=title, ylim=(-60, 60))
    speech, hidden = truth[truth["human"] * truth["sounding"] == 1], truth[np.isnan(truth["u_px"])]
    last = axes.flat[-1]
    last.plot(speech["time_s"], speech["azimuth_deg"], "ks", markersize=2, label="human speech")
    last.plot(hidden["time_s"], hidden["azimuth_deg"], "C1s", markersize=2, label="loudspeaker out of view")
    last.set_title("Truth")
    last.legend(ncols=2, loc="upper right")
    figure.supxlabel("time (s)")
    figure.supylabel("azimuth (°)")
    return figure
