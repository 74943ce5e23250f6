"""Gatica-Perez et al.: the head errors of Fig. 4, by modality and by the number of particles."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from av_localization.config.rig import Rig
from av_localization.core.evidence import DelayEvidence
from av_localization.core.geometry import Array
from av_tracker.calibration.camera import learn_camera
from av_tracker.calibration.observations import observe
from av_tracker.core.filter import Scan
from av_tracker.core.settings import Settings
from av_tracker.filters.gatica_perez.filter import FRAME_S, HeadParticles, ImportanceFilter
from av_tracker.filters.gatica_perez.importance import ImportanceFunction, NearestNeighbourMap
from av_tracker.methods import load_settings
from av_tracker.recordings.opening import open_recording
from av_tracker.simulation.render import render
from av_tracker.simulation.scene import Scene
from bench.data import Data, Table
from bench.papers.replay import SCENES, figures_of, scans_of, spread, truth_of

COUNTS = (25, 50, 100, 200, 500)
PUBLISHED = {"audio": ("18.9", "11.5"), "video": ("2.3", "2.0"), "audio-visual": ("2.8", "2.3")}
Points = Iterator[tuple[float, float, float]]
"""Time, u and v."""
Run = tuple[Array, Array]
"""Times, and the errors in pixels."""


def audio_only(rig: Rig, scans: list[Scan], settings: Settings, truth: Array) -> Points:
    """The mean of the importance function, for the most likely audio frame of each video frame."""
    assert rig.sound_map
    own = settings.gatica_perez
    sound_map = NearestNeighbourMap(rig.sound_map, own.neighbours, own.sound_std)
    lens = rig.camera.lens(*rig.sound_map.picture_size)
    sounds = [sound for scan in scans if (sound := scan.sound_of(DelayEvidence)) and len(sound.position)]
    frames = np.rint(np.concatenate([sound.time + sound.position_offset for sound in sounds]) / FRAME_S)
    positions = np.concatenate([sound.position for sound in sounds])
    scores = np.concatenate([sound.position_score for sound in sounds])
    for frame in np.unique(frames):
        best = np.where(frames == frame, scores, -np.inf).argmax()
        if importance := sound_map.importance(positions[best], lens):
            yield frame * FRAME_S, *importance.mean[:2]


def video_only(rig: Rig, scans: list[Scan], settings: Settings, truth: Array) -> Points:
    """Started at the true head, where the paper starts it by hand."""
    assert rig.sound_map
    head = np.array([truth["u_px"][0], truth["v_px"][0], np.mean(rig.sound_map.heads, axis=0)[2]])
    start = ImportanceFunction(head, np.array([1.0, 1.0, 2.0]))
    particles = HeadParticles(start, settings.gatica_perez, np.random.default_rng(settings.seed))
    for sight in (view.sight for scan in scans for view in scan.views):
        if sight.image is not None and sight.time >= truth["time_s"][0]:
            yield sight.time, *particles.update(sight.image, 1, None)[:2]


def audio_visual(rig: Rig, scans: list[Scan], settings: Settings, truth: Array) -> Points:
    tracker = ImportanceFilter(rig, settings, np.random.default_rng(settings.seed))
    for scan in scans:
        yield from ((head.time, head.u, head.v) for head in tracker.step(scan).heads)


MODALITIES = {"audio": audio_only, "video": video_only, "audio-visual": audio_visual}


def simulated_rig(data: Data) -> Rig:
    """Learnt from a whole walk, even in a quick run."""
    folder = data.new_folder() / "calibration"
    render(Scene.model_validate(SCENES["calibration"]), folder)
    return _calibrated(folder)


def walking(data: Data, rig: Rig, out: Path) -> Table:
    yield ["modality", "mean error (px)", "median error (px)", "the paper's mean", "the paper's median"]
    runs: dict[str, dict[int, list[Run]]] = {name: defaultdict(list) for name in MODALITIES}
    for seed in range(data.seeds):
        # Each run has its own recording: noise in the video decides the contour as much as the particles do.
        walk = data.simulate(SCENES["walk"] | {"seed": seed})
        scans, truth = scans_of(walk, load_settings("gatica-perez"), rig)[1], truth_of(walk)
        truth = truth[np.isfinite(truth["u_px"])]
        for (name, modality), count in product(MODALITIES.items(), data.some(COUNTS)):
            settings = load_settings("gatica-perez", None, {"seed": seed, "gatica_perez.particles": count})
            times, u, v = np.array(list(modality(rig, scans, settings, truth))).T
            true_u, true_v = (np.interp(times, truth["time_s"], truth[axis]) for axis in ("u_px", "v_px"))
            runs[name][count].append((times, np.hypot(u - true_u, v - true_v)))
    for name, published in PUBLISHED.items():
        each = [error for _, error in runs[name][COUNTS[-1]]]
        yield [name, *(spread([average(e) for e in each], 1) for average in (np.mean, np.median)), *published]
    _plot(runs).savefig(out / "gatica-perez-errors.png", dpi=80)


def sequences(data: Data, rig: Rig) -> Table:
    yield ["sequence", "`head_px`", "`head_lost`"]
    settings = load_settings("gatica-perez")
    cases = {
        f"simulated {name}": (data.simulate(SCENES[name]), rig) for name in ("clutter", "chat", "brisk walk")
    }
    if data.reference:
        learnt = _calibrated(data.scene("meeting-calibration"))
        for name in ("walk", "clutter", "chat", "occlusion"):
            cases[f"reference {name}"] = data.scene(f"meeting-{name}"), learnt
    for name, (folder, own_rig) in data.some(list(cases.items())):
        scans = scans_of(folder, settings, own_rig)[1]
        trackers = (ImportanceFilter(own_rig, settings, np.random.default_rng(k)) for k in range(data.seeds))
        runs = [figures_of(data, folder, map(tracker.step, scans)) for tracker in trackers]
        yield [
            name,
            spread([run["head_px"] for run in runs], 1),
            spread([run["head_lost"] for run in runs], 2),
        ]


def _calibrated(folder: Path) -> Rig:
    settings = load_settings("gatica-perez")
    return learn_camera(observe(open_recording(folder, settings), settings))


def _plot(runs: dict[str, dict[int, list[Run]]]) -> Figure:
    """Every run is drawn, because an average would hide that they fall into two modes."""
    figure = Figure((11, 3.8), layout="constrained")
    by_time, by_count = figure.subplots(1, 2, sharey=True)
    for index, (name, by_particles) in enumerate(runs.items()):
        colour, counts = f"C{index}", list(by_particles)
        medians = np.array([[np.median(error) for _, error in each] for each in by_particles.values()])
        if name == "audio":
            by_time.plot(*by_particles[COUNTS[-1]][0], "x", color=colour, markersize=4)
            by_count.axhline(medians.mean(), color=colour, label=name)
            continue
        for run in by_particles[COUNTS[-1]]:
            by_time.plot(*run, color=colour, linewidth=0.6, alpha=0.4)
        beside = np.array(counts) * 1.08 ** (index - 1.5)
        by_count.plot(beside, medians, ".", color=colour, alpha=0.5)
        by_count.plot(beside, medians.mean(axis=1), color=colour, label=name)
    by_time.set(
        xlabel="time (s)",
        ylabel="error (px; logarithmic above 10)",
        title=f"Each run with {COUNTS[-1]} particles",
    )
    by_count.set(xlabel="particles", ylabel="median error (px)", title="Each run, and their mean")
    by_count.set_xscale("log")
    by_count.set_yscale("symlog", linthresh=10, linscale=3)
    by_count.set_ylim(0, 1.5 * by_count.get_ylim()[1])
    by_count.minorticks_off()
    by_count.set_xticks(counts, map(str, counts))
    by_count.yaxis.set_major_locator(FixedLocator([0, 2, 4, 6, 8, 10, 30, 100]))
    by_count.tick_params(labelleft=True)
    by_count.yaxis.set_major_formatter("{x:g}")
    figure.legend(loc="outside lower center", ncols=3)
    return figure
