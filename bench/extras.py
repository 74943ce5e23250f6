"""The default method on real material that has only partial truth."""

import csv
import math
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import h5py
import numpy as np
import scipy.io
import soundfile
import yaml
from scipy.signal import fftconvolve

from av_localization.audio.block import RATE
from av_localization.audio.steering import SOUND_SPEED
from av_localization.core.evidence import FaceEvidence
from av_localization.core.geometry import Array, unit_vectors
from av_localization.errors import InputError
from av_tracker.core.settings import Settings
from av_tracker.evaluation import evaluate
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.opening import open_recording
from av_tracker.simulation.scene import ring
from av_tracker.tracking import track
from bench.data import Data, Table

NAO_AZIMUTHS_DEG = np.arange(-175.0, 181, 5)


def real(data: Data) -> Table:
    if not data.reference:
        raise InputError("It needs the reference data.")
    extras = data.reference / "extras"
    yield ["material", "figure", "value"]
    for sound in sorted(extras.glob("room-noise/*.flac")):
        turns = track(_folder(data, sound, ring(4, 0.0575 / math.sqrt(2)).offsets), data.new_folder())
        yield [f"A hall with nobody speaking, `{sound.stem}`", "turns of speech", len(turns)]
    for sound in sorted(extras.glob("av163-seq11/*.flac")):
        turns = track(_folder(data, sound, -ring(8, 0.1).offsets), data.new_folder())
        name = f"AV16.3 seq11, a walker and a steady noise, `{sound.stem}`"
        yield [name, "ids that speak", len({turn.track_id for turn in turns})]
        yield [name, "first speech (s)", min(turn.start for turn in turns)]
    for person, share in _faces_found(data, extras / "av163-seq30").items():
        yield [f"AV16.3 seq30, person {person}", "share of pictures with that face found", share]
    for name, figures in _nao(data, extras / "nao-head" / "responses.mat").items():
        for figure in ("found", "ghost", "azimuth_deg"):
            values = [each[figure] for each in figures if figure in each]
            yield [f"A NAO head, {name}", f"`{figure}`", fmean(values)]


def _folder(data: Data, media: Path, positions: Array | None, **more: str) -> Path:
    """A recording of one sound file or, without `positions`, of one video."""
    folder = data.new_folder()
    (folder / ("video" if positions is None else "audio")).with_suffix(media.suffix).symlink_to(
        media.resolve()
    )
    rig: dict[str, object] = {"camera": {"position": [0, 0, 0], "horizontal_fov_deg": 60}}
    if positions is not None:
        rig = {"array": {"channels": list(range(len(positions))), "positions": positions.tolist(), **more}}
    (folder / "rig.yaml").write_text(yaml.safe_dump(rig))
    return folder


def _faces_found(data: Data, folder: Path) -> dict[str, float]:
    """Of the examined pictures with a person's mouth inside them, also when the person faces away."""
    mouths = defaultdict(dict)
    with (folder / "mouths.csv").open() as file:
        for row in (row for row in csv.DictReader(file) if row["in_image"] == "1"):
            mouths[int(row["frame"])][row["person"]] = float(row["u"]), float(row["v"])
    recording, found = open_recording(_folder(data, folder / "cam1.avi", None), Settings()), defaultdict(list)
    for sight in Pipeline(recording.rig, Settings()).run(recording.inputs()):
        if isinstance(sight, FaceEvidence):
            for person, mouth in mouths[round(sight.time * 25)].items():
                near = (math.dist(mouth, (f.u, f.v + 0.45 * f.width)) < f.width for f in sight.faces)
                found[person].append(any(near))
    return {person: fmean(hits) for person, hits in sorted(found.items())}


def _nao(data: Data, path: Path) -> dict[str, list[dict[str, float]]]:
    """Pairs of talkers heard through the responses, with as much reverberation as direct sound."""
    responses = next(value for value in scipy.io.loadmat(path).values() if np.ndim(value) == 3).T
    sofa = data.new_folder() / "head.sofa"
    with h5py.File(sofa, "w") as file:
        file["Data.IR"], file["Data.SamplingRate"], file["Data.Delay"] = responses, [RATE], np.zeros((1, 4))
        file["SourcePosition"] = unit_vectors(np.radians(NAO_AZIMUTHS_DEG))
        file["SourcePosition"].attrs["Type"] = np.bytes_("cartesian")
    voices, rng = sorted(path.parents[2].glob("media/speech/*")), np.random.default_rng(0)
    positions, results = _best_positions(responses), defaultdict(list)
    for first in data.some(range(1, 72, 6)):
        places, sound = [first, (first + rng.integers(12, 60)) % 72], data.new_folder() / "audio.wav"
        mixed = sum(_heard(soundfile.read(rng.choice(voices))[0], responses, place, rng) for place in places)
        soundfile.write(sound, 0.05 * mixed / np.std(mixed) + rng.normal(0, 0.002, np.shape(mixed)), RATE)
        rows = (f"{t / 10},{p},,,{NAO_AZIMUTHS_DEG[p]},0,," for t in range(1, 59) for p in places)
        truth = "\n".join(["time_s,target,human,sounding,azimuth_deg,elevation_deg,u_px,v_px", *rows])
        for name, more in {"best free-field positions": {}, "SOFA file": {"responses": str(sofa)}}.items():
            folder, out = _folder(data, sound, positions, **more), data.new_folder()
            (folder / "truth.csv").write_text(truth)
            track(folder, out)
            results[name].append(evaluate(folder, out))
    return results


def _heard(voice: Array, responses: Array, place: int, rng: np.random.Generator) -> Array:
    """Six seconds (n, M) in a room whose RT60 is 0.4 s."""
    length = round(0.4 * RATE)
    tails = (
        rng.normal(size=(len(responses), 1, length)) * np.logspace(0, -3, length) * (np.arange(length) > 80)
    )
    room = fftconvolve(tails, responses, axes=2).sum(axis=0)
    room *= np.sqrt(np.sum(responses**2) / len(responses) / np.sum(room**2))
    room[:, : responses.shape[-1]] += responses[place]
    return fftconvolve(voice[None, RATE : 7 * RATE] / voice.std(), room, axes=1).T[: 6 * RATE]


def _best_positions(responses: Array) -> Array:
    """The level positions (M, 3) whose delays fit those of the responses best."""
    spectra, finer = np.fft.rfft(responses, 512)[..., :130], 16
    phases = np.exp(1j * np.angle(spectra * spectra[:, :1].conj()))
    lags = np.fft.fftshift(np.fft.irfft(phases, 512 * finer), axes=-1).argmax(axis=-1) / finer - 256
    directions = unit_vectors(np.radians(NAO_AZIMUTHS_DEG))
    return np.linalg.lstsq(directions, -lags / RATE * SOUND_SPEED, rcond=None)[0].T
