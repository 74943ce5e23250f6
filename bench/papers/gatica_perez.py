"""Gatica-Perez et al.: the head errors of Fig. 4, by modality and by the number of particles."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from av_localization.config.rig import Rig
from av_localization.core.geometry import Array
from av_tracker.calibration.camera import learn_camera
from av_tracker.calibration.observations import observe
from av_tracker.core.filter import Scan
from av_tracker.core.settings import Settings
from av_tracker.filters.gatica_perez.filter import HeadParticles, ImportanceFilter
from av_tracker.filters.gatica_perez.importance import ImportanceFunction, NearestNeighbourMap
from av_tracker.methods import load_settings
from av_tracker.recordings.opening import open_recording
from av_tracker.simulation.render import render
from av_tracker.simulation.scene import Scene
from bench.data import Data, Table
from bench.papers.replay import SCENES, figures_of, moments_of, truth_of

COUNTS = (25, 50, 100, 200, 500)
PUBLISHED = {"sound only": "18.9, 11.5", "sight only": "2.3, 2.0", "fused": "2.8, 2.3"}
Points = Iterator[tuple[float, float, float]]
"""Time, u and v."""


def sound_only(rig: Rig, scans: list[Scan], settings: Settings, truth: Array) -> Points:
    """The mean of the importance function, for the best audio frame of each step."""
    assert rig.sound_map
    own = settings.gatica_perez
    sound_map = NearestNeighbourMap(rig.sound_map, own.neighbours, own.sound_std)
    lens = rig.camera.lens(*rig.sound_map.picture_size)
    for sound in (scan.sound for scan in scans if scan.sound and len(scan.sound.position)):
        best = sound.position_score.argmax()
        if importance := sound_map.importance(sound.position[best], lens):
            yield sound.time + sound.position_offset[best], *importance.mean[:2]


def sight_only(rig: Rig, scans: list[Scan], settings: Settings, truth: Array) -> Points:
    """Started at the true head, where the paper starts it by hand."""
    assert rig.sound_map
    head = np.array([truth["u_px"][0], truth["v_px"][0], np.mean(rig.sound_map.heads, axis=0)[2]])
    start = ImportanceFunction(head, np.array([1.0, 1.0, 2.0]))
    particles = HeadParticles(start, settings.gatica_perez, np.random.default_rng(settings.seed))
    for sight in (view.sight for scan in scans for view in scan.views):
        if sight.image is not None and sight.time >= truth["time_s"][0]:
            yield sight.time, *particles.update(sight.image, 1, None)[:2]


def fused(rig: Rig, scans: list[Scan], settings: Settings, truth: Array) -> Points:
    tracker = ImportanceFilter(rig, settings, np.random.default_rng(settings.seed))
    for scan in scans:
        yield from ((head.time, head.u, head.v) for head in tracker.step(scan).heads)


MODALITIES = {"sound only": sound_only, "sight only": sight_only, "fused": fused}


def head_errors(data: Data, out: Path) -> Table:
    yield ["scene", "modality", "mean (px)", "median (px)", "lost", "the paper's mean, median"]
    settings, calibration = load_settings("gatica-perez"), data.new_folder() / "calibration"
    render(Scene.model_validate(SCENES["calibration"]), calibration)
    rig = learn_camera(observe(open_recording(calibration, settings), settings))
    walk = data.simulate(SCENES["walk"])
    scans, truth = moments_of(walk, settings, rig)[1], truth_of(walk)
    truth = truth[np.isfinite(truth["u_px"])]

    def errors(name: str, particles: int, seed: int) -> tuple[Array, Array]:
        own = load_settings("gatica-perez", None, {"seed": seed, "gatica_perez.particles": particles})
        times, u, v = np.array(list(MODALITIES[name](rig, scans, own, truth))).T
        true_u, true_v = (np.interp(times, truth["time_s"], truth[axis]) for axis in ("u_px", "v_px"))
        return times, np.hypot(u - true_u, v - true_v)

    figure = Figure((11, 3.6), layout="constrained")
    by_time, by_count = figure.subplots(1, 2)
    counts = data.some(COUNTS)
    for name, published in PUBLISHED.items():
        times, error = errors(name, settings.gatica_perez.particles, 0)
        by_time.plot(times, error, "x" if name == "sound only" else "-", label=name)
        yield ["walk", name, error.mean(), np.median(error), np.mean(error > 20), published]
        runs = [[np.median(errors(name, count, seed)[1]) for seed in range(data.seeds)] for count in counts]
        low, middle, high = np.percentile(runs, [25, 50, 75], axis=1)
        by_count.errorbar(counts, middle, [middle - low, high - middle], marker="o", capsize=3)
        for count, median in zip(counts, middle, strict=True) if name != "sound only" else ():
            yield [f"walk, {count} particles", name, "", median, "", ""]
    by_time.set(xlabel="time (s)", ylabel="error (px)", title="Walking, 500 particles")
    by_time.legend()
    by_count.set(xlabel="particles", ylabel="median error (px)", xscale="log", ylim=(0, 8))
    by_count.minorticks_off()
    by_count.set_xticks(counts, map(str, counts))
    by_count.set_title(f"Median and quartiles of {data.seeds} runs")
    figure.savefig(out / "gatica-perez-errors.png", dpi=80)

    for name in ("clutter", "chat"):
        folder, tracker = (
            data.simulate(SCENES[name]),
            ImportanceFilter(rig, settings, np.random.default_rng(0)),
        )
        figures = figures_of(data, folder, map(tracker.step, moments_of(folder, settings, rig)[1]))
        yield [name, "fused", figures.get("head_px", ""), "", figures["head_lost"], ""]
