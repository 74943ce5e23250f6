"""People who talk over the robot: how soon that is told, and how intelligible their utterances are."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from scipy import ndimage

from av_localization.audio.block import RATE, STEP_S, Block
from av_localization.config.rig import load_rig
from av_localization.core.geometry import Array
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.core.speech_events import SpeechEvents
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.opening import open_recording
from av_tracker.voices.separator import Separator
from av_tracker.voices.utterances import Utterance, Utterances
from bench.data import Data, Table
from bench.voices import first_microphone, intelligibility

_TICK = RATE // 100


def interruptions(data: Data) -> Table:
    """On the scenes that have one talker and a playback channel. A missed one counts with a STOI of 0."""
    yield [
        "scene",
        "at (s)",
        "told after (s)",
        "STOI, one microphone",
        "STOI, ours",
        "gain",
        "false utterances",
    ]
    rigs = sorted(data.reference.glob("**/rig.yaml")) if data.reference else []
    scenes = [rig.parent for rig in rigs if any(rig.parent.glob("dry-*")) and _has_playback(rig.parent)]
    rows, false = [], 0
    for scene in scenes or [data.simulate(_scene(seed), f"interrupt-{seed}") for seed in data.some(range(4))]:
        dry, microphone = soundfile.read(next(scene.glob("dry-*")))[0], first_microphone(scene)
        told, utterances, playing = _listen(scene)
        voice, turns = np.zeros(len(dry) + 3 * RATE), list(_turns(dry))
        for utterance in utterances:
            samples = utterance.audio.samples
            voice[max(round(utterance.audio.time * RATE), 0) :][: len(samples)] = samples
            false += not any(a < utterance.speech.end and utterance.speech.start < b for a, b in turns)
        for start, end in (turn for turn in turns if round(turn[0] / STEP_S) in playing):
            span = slice(round(start * RATE), round(end * RATE))
            plain, ours = (intelligibility(dry[span], heard[span]) for heard in (microphone, voice))
            delay = min((time - start for time in told if start <= time <= end + 0.5), default=math.inf)
            rows.append([delay, plain, ours, ours - plain])
            yield [scene.name, start, *rows[-1], ""]
    delays, *scores = np.transpose(rows)
    yield ["**median, means, sum**", "", np.median(delays), *np.mean(scores, axis=1), false]


def _has_playback(scene: Path) -> bool:
    array = load_rig(scene / "rig.yaml").array
    return bool(array and array.playback_channels) and len(list(scene.glob("dry-*"))) == 1


def _listen(scene: Path) -> tuple[list[float], list[Utterance], set[int]]:
    """How far the sound had come at each START, the utterances, and the steps in which the robot plays."""
    settings = Settings()
    recording = open_recording(scene, settings)
    assert recording.rig.array
    separator, cutter = Separator(recording.rig.array, settings.voices), Utterances(settings.voices)
    events, now = SpeechEvents(settings.voices.pause_s), 0.0
    told, utterances, playing = [], [], set()
    for product in Pipeline(recording.rig, settings).run(recording.inputs()):
        if isinstance(product, Block):
            now = product.time + STEP_S / 2
            separator.hear(product)
            playing |= {round(product.time / STEP_S)} if product.playing else set()
        elif isinstance(product, Estimate):
            told += [now for event in events.push(product) if not event.ended]
            utterances += cutter.push(product, separator.follow(product))
    return told, utterances + cutter.finish(), playing


def _turns(dry: Array) -> Iterator[tuple[float, float]]:
    """From the first to the last 10 ms that are within 20 dB of the loud ones, across pauses of up to 2 s."""
    level = dry[: len(dry) // _TICK * _TICK].reshape(-1, _TICK).std(axis=1)
    loud = level > 0.1 * np.quantile(level[level > 0], 0.9)
    for (ticks,) in ndimage.find_objects(ndimage.label(ndimage.grey_closing(loud, 200, mode="constant"))[0]):
        yield ticks.start * _TICK / RATE, ticks.stop * _TICK / RATE


def _scene(seed: int) -> dict[str, object]:
    """The robot is about 12 dB louder at a ReSpeaker than the person is."""
    robot = {"sound": "speech", "on_head": True, "distance": 0.08, "height": -0.2, "level_db": -2}
    return {
        "duration_s": 16,
        "seed": seed,
        "rig": {"array": {"preset": "respeaker-usb-v2"}},
        "robot": {"yaw_deg": {5: 0, 6: 20, 10: 20, 11: -5}},
        "people": [{"name": "visitor", "azimuth_deg": 10, "voice": seed, "turns": [[3.5, 6], [11, 14]]}],
        "loudspeakers": [{"name": "robot", "voice": 5 - seed, "turns": [[0.5, 16]], **robot}],
    }
