"""Prints who said what, using Whisper on the separated voices.

pip install torch transformers soundfile
avtrack track RECORDING --out DIR --voices
python examples/who_said_what.py DIR
"""

import argparse
from pathlib import Path

import soundfile
from transformers import pipeline

RATE = 16_000
MARGIN_S = 0.3


def transcribe(whisper, samples, language=None):
    options = {"language": language} if language else {}
    # Whisper needs time stamps to find its way through more than 30 s.
    long = len(samples) > 30 * RATE
    return whisper(samples, return_timestamps=long, generate_kwargs=options)["text"].strip()


def utterances(output):
    """The start, the track id and the sound of each."""
    for line in (output / "speech.rttm").read_text(encoding="utf-8").splitlines():
        _, _, _, start, length, _, _, track_id, *_ = line.split()
        first, last = max(float(start) - MARGIN_S, 0), float(start) + float(length) + MARGIN_S
        voice = output / "voices" / f"{track_id}.wav"
        samples, _ = soundfile.read(voice, start=int(first * RATE), stop=int(last * RATE), dtype="float32")
        yield float(start), track_id, samples


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("output", type=Path, metavar="DIR")
    parser.add_argument("--model", default="openai/whisper-small", help="a name on Hugging Face, or a folder")
    parser.add_argument("--language", help="such as en (default: guessed for each utterance)")
    args = parser.parse_args()
    if not (args.output / "voices").is_dir():
        parser.error(
            f"{args.output} has no voices. Track a recording in which somebody speaks, with --voices."
        )
    whisper = pipeline("automatic-speech-recognition", args.model)
    for start, track_id, samples in utterances(args.output):
        print(f"{start:6.1f} s  person {track_id}: {transcribe(whisper, samples, args.language)}", flush=True)
