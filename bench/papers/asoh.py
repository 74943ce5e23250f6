"""Asoh et al.: the posterior maps of Figs. 2 and 3, and the error rates of Table 1."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from av_localization.audio.asoh import DIRECTIONS
from av_localization.core.geometry import Array
from av_tracker.filters.asoh.filter import JointFilter
from av_tracker.methods import load_settings
from bench.data import Data, Table
from bench.papers.replay import SCENES, figures_of, moments_of, truth_of

PUBLISHED = {
    "binary": "0.225, 0.08, 0.144",
    "multiple": "0.15, 0.14, 0.144",
    "estimated": "0.125, 0.18, 0.156",
}
MOST_RUNS = 5


def error_rates(data: Data, out: Path) -> Table:
    yield ["γ model", "E1", "E2", "total", "the paper's"]
    folder = data.simulate(SCENES["turntable"])
    rig, scans = moments_of(folder, load_settings("asoh-estimated"))
    maps = {}
    for model, published in PUBLISHED.items():
        runs = []
        for seed in range(min(data.seeds, MOST_RUNS)):
            tracker = JointFilter(rig, load_settings(f"asoh-{model}"), np.random.default_rng(seed))
            steps = [(tracker.step(scan), tracker.posterior) for scan in scans]
            maps.setdefault(model, np.array([posterior for _, posterior in steps]))
            runs.append(figures_of(data, folder, (estimate for estimate, _ in steps), in_view=True))
        yield [model, *(np.mean([run[name] for run in runs]) for name in ("e1", "e2", "total")), published]
    _plot(maps, truth_of(folder), scans[-1].time).savefig(out / "asoh-posteriors.png", dpi=80)


def _plot(maps: dict[str, Array], truth: Array, duration: float) -> Figure:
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
