"""A real recording without truth: do the two arrays of AV16.3 hear the talker at one place?"""

from pathlib import Path

import numpy as np
import soundfile
from matplotlib.figure import Figure

from av_localization.audio.assembler import BlockAssembler
from av_localization.audio.gatica_perez import GccPhat, RoomSearch, room_grid
from av_localization.audio.stft import Stft
from av_localization.config.rig import MicrophoneArray
from av_localization.core.geometry import Array, angle_between, lengths, normalised, unit_vectors
from av_localization.core.inputs import AudioChunk
from av_tracker.core.settings import Settings
from bench.data import Table

CENTRES = np.array([[0, 0.4, 0], [0, -0.4, 0]])
RING = 0.1 * unit_vectors(np.radians(180 + 45 * np.arange(8)))
MICROPHONES = (CENTRES[:, None] + RING).reshape(-1, 3)
PAIRS = np.column_stack(np.triu_indices(8, 1))


def closest_approach(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """For rays (N, 3) from the two centres: the midpoint, the gap, and whether they meet ahead of both."""
    rays = np.stack([first, -second], axis=-1)
    ranges = np.linalg.pinv(rays) @ (CENTRES[1] - CENTRES[0])
    ends = CENTRES[0] + ranges[:, :1] * first, CENTRES[1] + ranges[:, 1:] * second
    return (ends[0] + ends[1]) / 2, lengths(ends[0] - ends[1]), (ranges > 0).all(axis=1)


def agreement(folder: Path, out: Path) -> Table:
    """`folder` holds `array1.flac` and `array2.flac`."""
    settings = Settings()
    own, stft = settings.gatica_perez_stages, Stft(512, 256)
    (first, rate), (second, _) = (soundfile.read(folder / f"array{k}.flac", dtype="float32") for k in (1, 2))
    assembler = BlockAssembler(
        MicrophoneArray(channels=tuple(range(16)), positions=MICROPHONES.tolist()), settings
    )
    grid, pairs = room_grid(MICROPHONES, 3.0, own.room_height, own.grid_step), np.vstack([PAIRS, PAIRS + 8])
    alone, together = (
        RoomSearch(RING, PAIRS, grid, own.delay_std),
        RoomSearch(MICROPHONES, pairs, grid, own.delay_std),
    )
    band = stft.band(own.low_hz, own.high_hz)
    gcc = GccPhat(stft.frequencies[band], together.longest.max())

    rows, frames = [], 0
    for spectra in map(stft.push, assembler.push(AudioChunk(0.0, np.hstack([first, second]), rate))):
        values = spectra.values[:, spectra.whole, band].swapaxes(0, 1)
        delays = gcc.delays(values[:, pairs[:, 0]], values[:, pairs[:, 1]], together.longest)
        (one, one_score), (two, two_score) = map(alone.locate, np.hsplit(delays, 2))
        row = np.column_stack([spectra.times[spectra.whole], one, two, together.locate(delays)[0]])
        rows.append(row[(one_score > 0) & (two_score > 0)])
        frames += len(delays)
    times, one, two, path = np.hsplit(np.concatenate(rows), [1, 4, 7])

    middle, gaps, ahead = closest_approach(normalised(one), normalised(two))
    off = np.degrees(
        np.maximum(
            *(
                angle_between(normalised(middle - c), normalised(ray))
                for c, ray in zip(CENTRES, (one, two), strict=True)
            )
        )
    )
    yield ["figure", "value"]
    yield ["Frames that both arrays locate", f"{len(times)} of {frames}"]
    yield ["Of those, with rays that meet ahead of both arrays", f"{ahead.mean():.0%}"]
    yield [
        "Gap between those rays",
        "median {:.2f} m; 90% within {:.2f} m".format(*np.percentile(gaps[ahead], [50, 90])),
    ]
    yield [
        "Larger angle from a ray to the gap's middle",
        "median {:.1f}°; 90% within {:.1f}°".format(*np.percentile(off[ahead], [50, 90])),
    ]
    _plot(times[:, 0], path).savefig(out / "gatica-perez-two-arrays.png", dpi=80)


def _plot(times: Array, path: Array) -> Figure:
    figure = Figure((11, 4.5), layout="constrained")
    above, by_time = figure.subplots(1, 2, width_ratios=(1, 2))
    dots = above.scatter(*path[:, :2].T, c=times, s=10)
    above.plot(*MICROPHONES[:, :2].T, "k.", markersize=3)
    above.set(xlabel="x (m)", ylabel="y (m)", aspect="equal", title="The path, from above")
    figure.colorbar(dots, label="time (s)")
    by_time.plot(times, path, ".", markersize=3, label=list("xyz"))
    by_time.set(xlabel="time (s)", ylabel="m")
    by_time.legend(ncols=3)
    return figure
