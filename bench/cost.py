"""CPU cost: against its targets, as the job grows, and for each method and command."""

from collections import deque
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

import soundfile
import soxr

from av_localization.errors import InputError
from av_tracker.evaluation import evaluate
from av_tracker.methods import load_settings, method_names
from av_tracker.pipeline import BATCH_S, Pipeline
from av_tracker.recordings.opening import open_recording
from av_tracker.simulation.scene import ring
from bench.data import Data, Table, by_kind
from bench.measure import Cost, command, cost_of, duration_of, tracked

SCALING_S = 16
PAPERS_INPUT = {"asoh": "turntable", "gatica": "meeting-chat"}


def speed(data: Data) -> Table:
    """On `party`, or on the first `chat` of everyday scenes."""
    scene = by_kind(data.everyday).get("chat", [None])[0] or data.scene("party")
    yield [f"work on `{scene.name}`", "CPU s for 1 s", "ratio", "target"]
    sound = data.without_video(scene)
    works: list[tuple[str, Callable[[], Cost], float]] = [
        ("Locating and tracking sound", lambda: _locating(sound), 0.15),
        ("`avtrack track` on the sound", lambda: tracked(data, sound)[1], 0.3),
        ("`avtrack track` on the whole", lambda: tracked(data, scene)[1], 1.8),
    ]
    for name, work, target in works:
        costs = sorted((work() for _ in range(1 if data.quick else 5)), key=attrgetter("ratio"))
        middle = costs[len(costs) // 2]
        yield [name, f"{middle.seconds:.4f}", middle.ratio, target]


def _locating(folder: Path) -> Cost:
    """BlockAssembler, sound stage and filter, on sound that is in memory, without the voice detector."""
    settings = load_settings(overrides={"sound.voice_detector": False})
    recording = open_recording(folder, settings)
    inputs, pipeline = list(recording.inputs()), Pipeline(recording.rig, settings)
    return cost_of(lambda: deque(pipeline.run(inputs, BATCH_S), maxlen=0), recording.duration)


def scaling(data: Data) -> Table:
    yield ["job", "CPU s for 1 s", "ratio", "total"]
    for name, folder in _jobs(data):
        out, cost = tracked(data, folder)
        yield [name, f"{cost.seconds:.4f}", cost.ratio, evaluate(folder, out)["total"]]


def _jobs(data: Data) -> Iterator[tuple[str, Path]]:
    for count in data.some([2, 4, 8, 16]):
        yield f"{count} microphones", data.simulate(_conversation(2, rig={"array": _array(count)}))
    yield "8 microphones at 48 kHz", _at_48_khz(data, data.simulate(_conversation(2)))
    for count in data.some([1, 2, 4, 8, 12]):
        scene = _conversation(count, picture={"width": 640, "height": 480, "fps": 30})
        yield f"{count} {'people' if count > 1 else 'person'}, 640 x 480", data.simulate(scene)
    crowd = _conversation(12, spacing_deg=5.5, distance=2.2, picture={"width": 640, "height": 480, "fps": 30})
    yield "12 people, all in view", data.simulate(crowd)
    for width, height in data.some([(320, 240), (640, 480), (1280, 720), (1920, 1080)]):
        scene = _conversation(2, picture={"width": width, "height": height, "fps": 30})
        yield f"{width} x {height}, 2 people", data.simulate(scene)


def _array(count: int) -> object:
    """A ring or, of two microphones, a pair across the head."""
    return ring(count) if count > 2 else {"channels": [0, 1], "positions": [[0, 0.09, 0], [0, -0.09, 0]]}


def _conversation(
    count: int, spacing_deg: float = 25, distance: float = 1.2, **changes: object
) -> dict[str, Any]:
    """People in an arc, the middle ones in view, who take turns of 2 s."""
    people = [
        {
            "name": f"person{k}",
            "azimuth_deg": spacing_deg * (k - (count - 1) / 2),
            "distance": distance,
            "turns": [(start + 0.3, start + 2) for start in range(2 * k, SCALING_S, 2 * count)],
        }
        for k in range(count)
    ]
    return {"duration_s": SCALING_S, "picture": None, "people": people} | changes


def _at_48_khz(data: Data, recording: Path) -> Path:
    folder = data.without_video(recording)
    samples, rate = soundfile.read(folder / "audio.flac")
    (folder / "audio.flac").unlink()
    soundfile.write(folder / "audio.flac", soxr.resample(samples, rate, 48_000), 48_000)
    return folder


def methods(data: Data) -> Table:
    """The default runs on both papers' inputs. As in Asoh's table, `total` counts only frames in view."""
    yield ["method", "scene", "CPU s for 1 s", "ratio", "total in view", "head_px", "head_lost"]
    for paper, scene in PAPERS_INPUT.items():
        for method in (name for name in method_names() if name.startswith((paper, "default"))):
            out, cost = tracked(data, data.scene(scene), method)
            figures = evaluate(data.scene(scene), out, in_view=True)
            shown = [figures.get(name, "") for name in ("total", "head_px", "head_lost")]
            yield [f"`{method}`", scene, cost.seconds, cost.ratio, *shown]


def commands(data: Data) -> Table:
    yield ["command", "input (s)", "CPU s, with start-up", "peak MB"]
    scene, out = data.scene("turntable"), data.new_folder()
    runs: dict[str, list[object]] = {
        "track": [scene, "--out", out / "plain"],
        **{
            f"track --{extra}": [scene, "--out", out / extra]
            for extra in ("voices", "bag", "video", "report")
        },
        "evaluate": [scene, out / "plain"],
        "check": [scene],
        "calibrate": [scene, "--out", out / "rig.yaml"],
        "simulate --random 0": ["--out", out / "simulated"],
        "play --rate 100": [scene, "--wait-for"],
    }
    for name in data.some(list(runs)):
        try:
            seconds, peak = command(*name.split(), *runs[name])
        except InputError as error:
            yield [f"`{name}`", "", f"failed: {error}", ""]
        else:
            length = duration_of(out / "simulated" if name.startswith("simulate") else scene)
            yield [f"`{name}`", round(length), round(seconds, 1), round(peak)]
