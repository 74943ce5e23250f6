"""The separated voices against one microphone: intelligibility, words, and cost."""

import re
from pathlib import Path

import numpy as np
import soundfile
from pystoi import stoi
from scipy.signal import correlate

from av_localization.audio.block import RATE, STEP_S, Block
from av_localization.config.rig import load_rig
from av_localization.core.geometry import Array
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.folder.table import read_table
from av_tracker.recordings.opening import open_recording
from av_tracker.tracking import Extras
from av_tracker.voices.separator import Separator
from bench.data import Data, Table
from bench.measure import cost_of, tracked

LONGEST_FLIGHT = 400
"""Samples by which a voice at the array may be later than the dry one."""
WHISPER = "openai/whisper-tiny"
# What the loudspeaker plays, at which azimuth, and the room's RT60.
RIVALS = [
    ("speech", -25, 0.5),
    ("song", -60, 0.5),
    ("speech", -20, 0.3),
    ("music", 100, 0.6),
    ("fan", -90, 0.4),
    ("clatter", 60, 0.5),
]


def separation(data: Data) -> Table:
    yield ["scene", "talker", "STOI, one microphone", "STOI, ours", "gain", "CPU ratio for a talker"]
    for scene in data.some([folder for folder in data.folders("scenes") if any(folder.glob("dry-*"))]):
        out, _ = tracked(data, scene, extras=Extras(voices=True))
        microphone, ratio = first_microphone(scene), _ratio(scene)
        voices = [soundfile.read(path)[0] for path in out.glob("voices/*.wav")]
        for path in sorted(scene.glob("dry-*")):
            dry = soundfile.read(path)[0]
            # One file has to hold all of a talker's speech, so a change of id counts against us.
            plain, ours = (
                intelligibility(dry, microphone),
                max((intelligibility(dry, voice) for voice in voices), default=0.0),
            )
            yield [scene.name, path.stem.removeprefix("dry-"), plain, ours, ours - plain, ratio]


def first_microphone(scene: Path) -> Array:
    array = load_rig(scene / "rig.yaml").array
    assert array
    return soundfile.read(next(scene.glob("audio.*")), dtype="float32")[0][:, array.channels[0]]


def intelligibility(dry: Array, heard: Array) -> float:
    count = min(len(dry), len(heard))
    flight = np.abs(correlate(heard[:count], dry[:count])[count - 1 :][:LONGEST_FLIGHT]).argmax()
    return float(stoi(dry[: count - flight], heard[flight:count], RATE))


def _ratio(scene: Path) -> float:
    """All of the separator's cost, for each second of voice that it delivers."""
    settings = Settings()
    recording = open_recording(scene, settings)
    products = [
        p
        for p in Pipeline(recording.rig, settings).run(recording.inputs())
        if isinstance(p, Block | Estimate)
    ]

    def separate() -> float:
        assert recording.rig.array
        separator, chunks = Separator(recording.rig.array, settings.voices), 0
        for product in products:
            if isinstance(product, Block):
                separator.hear(product)
            else:
                chunks += len(separator.follow(product))
        return max(chunks, 1) * STEP_S

    delivered = separate()
    return float(np.median([cost_of(separate, delivered).ratio for _ in range(3)]))


def words(data: Data) -> Table:
    """Word error rates, capped at 1 for each scene. It needs torch, transformers and jiwer."""
    import jiwer
    from examples.who_said_what import MARGIN_S, transcribe, utterances
    from transformers import pipeline

    yield ["loudspeaker at 0 dB", "RT60 (s)", "words", "errors, one microphone", "errors, ours"]
    whisper, results = pipeline("automatic-speech-recognition", WHISPER), []
    for number, (sound, azimuth_deg, rt60_s) in data.some(list(enumerate(RIVALS))):
        scene = data.simulate(_reading(number, sound, azimuth_deg, rt60_s))
        out, _ = tracked(data, scene, extras=Extras(voices=True))
        sentences = list(read_table(scene / "sentences.csv", ["start_s", "end_s", "text"]))
        # The microphone is given the true times of the speech.
        microphone = first_microphone(scene)
        spoken = np.zeros(len(microphone), bool)
        for row in sentences:
            spoken[
                int((row.number("start_s") - MARGIN_S) * RATE) : int((row.number("end_s") + MARGIN_S) * RATE)
            ] = True
        said = _plain(" ".join(row.cells["text"] for row in sentences))
        clips = [[microphone[spoken]], [samples for _, _, samples in utterances(out)]]
        heard = [_plain(" ".join(transcribe(whisper, clip, "en") for clip in each)) for each in clips]
        results.append([len(said.split()), *(min(jiwer.wer(said, text), 1.0) for text in heard)])
        yield [sound, rt60_s, *results[-1]]
    counts, *rates = np.transpose(results)
    yield ["**all**", "", counts.sum(), *np.average(rates, axis=1, weights=counts)]


def _plain(text: str) -> str:
    return " ".join(re.findall("[a-z']+", text.lower()))


def _reading(number: int, sound: str, azimuth_deg: float, rt60_s: float) -> dict[str, object]:
    turns = [(2, 8), (9.5, 15.5), (17, 23.5)]
    return {
        "duration_s": 24,
        "seed": number,
        "room": {"rt60_s": rt60_s},
        "picture": {"width": 640, "height": 480},
        "robot": {"yaw_deg": {4: -10, 10: 25, 16: 25, 22: 0}},
        "people": [{"name": "talker", "azimuth_deg": 15, "voice": number, "face": number, "turns": turns}],
        "loudspeakers": [{"name": "rival", "sound": sound, "azimuth_deg": azimuth_deg}],
    }
