"""What each source emits, before the room."""

import csv
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import ndimage

from av_localization.audio.block import RATE
from av_localization.core.geometry import Array
from av_localization.errors import InputError
from av_tracker.simulation import sounds
from av_tracker.simulation.scene import LOOKS, Loudspeaker, Person, Scene

VOICE_LEVEL = 0.02
"""The root mean square of an ordinary voice at 1 m."""

_SENTENCES = Path(__file__).parent / "sentences"
_SPEEDS = (1.0, 0.9)
"""Each spoken voice also serves slower, and so deeper."""
_BREATH = round(0.12 * RATE)
_TICK_S = 0.01
_LONGEST_PAUSE_S = 0.35
_EDGE_S = 0.1


@dataclass(frozen=True)
class Sentence:
    start: float
    end: float
    text: str


@dataclass(frozen=True, eq=False)
class Dry:
    samples: Array
    """float32 at `RATE`, as heard from 1 m."""
    sentences: tuple[Sentence, ...] = ()
    coughs: tuple[float, ...] = ()

    @cached_property
    def _loudness(self) -> Array:
        """For each tick, against the loud ticks."""
        ticks = self.samples[: len(self.samples) // round(RATE * _TICK_S) * round(RATE * _TICK_S)]
        level = ticks.reshape(-1, round(RATE * _TICK_S)).std(axis=1)
        return level / np.quantile(level[level > 0], 0.9) if level.any() else level

    @cached_property
    def _in_turn(self) -> Array:
        return ndimage.grey_closing(self._loudness > 0.03, round(_LONGEST_PAUSE_S / _TICK_S), mode="constant")

    @cached_property
    def _openings(self) -> Array:
        return ndimage.gaussian_filter1d(np.minimum(self._loudness, 1), 0.025 / _TICK_S)

    def sounding(self, time: float) -> bool | None:
        """None near the start and end of a turn, and around a cough."""
        if any(-_EDGE_S <= time - cough <= 0.25 + _EDGE_S for cough in self.coughs):
            return None
        near = self._in_turn[max(round((time - _EDGE_S) / _TICK_S), 0) : round((time + _EDGE_S) / _TICK_S)]
        return bool(near.any()) if near.all() or not near.any() else None

    def mouth(self, time: float) -> float:
        """How far a mouth that makes this sound is open, from 0 to 1. Lips lead the sound a little."""
        return float(self._openings[np.clip(round((time + 0.02) / _TICK_S), 0, len(self._openings) - 1)])


def dry_sounds(scene: Scene) -> dict[str, Dry]:
    """The sound of each source, by name."""
    return {source.name: _dry(source, number, scene) for number, source in enumerate(scene.sources)}


def _dry(source: Person | Loudspeaker, number: int, scene: Scene) -> Dry:
    rng = np.random.default_rng([scene.seed, number])
    samples = np.zeros(round(scene.duration_s * RATE), np.float32)
    turns = [(0.0, scene.duration_s)] if source.turns is None else source.turns
    spans = [slice(round(start * RATE), round(min(end, scene.duration_s) * RATE)) for start, end in turns]
    spans = [span for span in spans if span.stop > span.start]
    sound = source.sound if isinstance(source, Loudspeaker) else "speech"
    sentences: list[Sentence] = []
    if source.file is None and sound == "speech":
        sentences = _speak(samples, spans, number % LOOKS if source.voice is None else source.voice, rng)
    elif spans:
        count = sum(span.stop - span.start for span in spans)
        whole = _read(source.file, count) if source.file else sounds.GENERATORS[sound](max(count, RATE), rng)
        samples[np.r_[tuple(spans)]] = whole[:count] / max(whole.std(), 1e-9)
    coughs = source.coughs if isinstance(source, Person) else ()
    for time in coughs:
        sounds.add(samples, round(time * RATE), 1.5 * sounds.cough(rng))
    return Dry(samples * np.float32(VOICE_LEVEL * 10 ** (source.level_db / 20)), tuple(sentences), coughs)


def _speak(samples: Array, spans: list[slice], voice: int, rng: np.random.Generator) -> list[Sentence]:
    """Fill each span with whole sentences, as far as they fit, and repeat none before the others are used."""
    library = _sentences(voice)
    # Short remarks come last, so that they are left for the ends of turns.
    queue = sorted(rng.permutation(list(library)), key=lambda text: len(library[text]) < 1.2 * RATE)
    spoken = []
    for span in spans:
        start = span.start
        while text := next((text for text in queue if start + len(library[text]) <= span.stop), None):
            queue.append(queue.pop(queue.index(text)))
            sounds.add(samples, start, library[text])
            spoken.append(Sentence(start / RATE, (start + len(library[text])) / RATE, str(text)))
            start += len(library[text]) + _BREATH
        if start == span.start:
            samples[span] = library[queue[0]][: span.stop - start]
    return spoken


@cache
def _sentences(voice: int) -> dict[str, Array]:
    """One voice's sentences by their text, each with unit power."""
    with (_SENTENCES / "index.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    names = list(dict.fromkeys(row["voice"] for row in rows))
    name, speed = names[voice % len(names)], _SPEEDS[voice // len(names)]
    whole = soundfile.read(_SENTENCES / f"{name}.ogg", dtype="float32")[0]
    clips = {row["text"]: whole[int(row["start"]) : int(row["stop"])] for row in rows if row["voice"] == name}
    return {text: soxr.resample(clip / clip.std(), RATE * speed, RATE) for text, clip in clips.items()}


def _read(path: Path, count: int) -> Array:
    """`count` samples of a user's file, as one channel, repeated if it is too short."""
    try:
        with soundfile.SoundFile(path) as file:
            sound = file.read(count * file.samplerate // RATE + 1, "float32", always_2d=True).mean(axis=1)
            return np.resize(soxr.resample(sound, file.samplerate, RATE), count)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} is missing or is not sound. Name a WAV, FLAC, Ogg or MP3 file.") from error
