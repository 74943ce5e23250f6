"""Speaks the simulator's sentences anew, after `index.csv` has been edited.

    python tools/make_sentences.py FOLDER

Needs `piper-tts`. FOLDER holds the .onnx and .onnx.json file of each voice, from the `rhasspy/piper-voices`
models. Those voices were trained on public-domain recordings.
"""

import csv
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile
import soxr
from piper import PiperVoice

RATE = 16_000
SENTENCES = Path(__file__).parents[1] / "src/av_tracker/av_tracker/simulation/sentences"


def speak(voice: PiperVoice, text: str) -> np.ndarray:
    """The sentence without the silence around it."""
    sound = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
    sound = soxr.resample(sound, voice.config.sample_rate, RATE)
    audible = np.flatnonzero(abs(sound) > 0.03 * abs(sound).max())
    sound = sound[max(audible[0] - 160, 0) : audible[-1] + 320]
    return 0.08 * sound / sound.std()


def main(models: Path) -> None:
    with (SENTENCES / "index.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    for name, group in groupby(rows, lambda row: row["voice"]):
        voice = PiperVoice.load(models / f"{name}.onnx")
        with soundfile.SoundFile(SENTENCES / f"{name}.ogg", "w", RATE, 1, "OPUS") as out:
            for row in group:
                row["start"] = out.frames
                out.write(speak(voice, row["text"]))
                row["stop"] = out.frames
    with (SENTENCES / "index.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
