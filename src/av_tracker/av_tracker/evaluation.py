"""Scores an output folder against a recording's truth. `docs/command.md` defines the figures."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import MISSING, dataclass, fields
from itertools import groupby, product
from operator import attrgetter
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any, Generic, TypeVar

from av_localization.errors import InputError
from av_tracker.core.estimates import YES
from av_tracker.recordings.folder.table import read_table

TRUTH = "truth.csv"
SETTLING_S = 1.0
SAME_TIME_S = 0.06
MATCH_DEG = 10.0
GHOST_DEG = 15.0
HANDOVER_S = 0.5
HEAD_LOST_PX = 20.0

Figures = dict[str, float]
_Samples = defaultdict[str, list[float]]


@dataclass(frozen=True)
class _Target:
    """A row of `truth.csv`. NaN stands for an empty cell."""

    time_s: float
    target: str
    human: float
    sounding: float
    azimuth_deg: float
    u_px: float
    v_px: float
    facing: float = math.nan

    @property
    def in_view(self) -> bool:
        return not math.isnan(self.u_px)


@dataclass(frozen=True)
class _Track:
    time_s: float
    track_id: str
    azimuth_deg: float
    p_exists: float
    p_speech: float
    p_facing: float | None = None
    """None if the table has no such column. An empty cell is a no."""


@dataclass(frozen=True)
class _Head:
    time_s: float
    u_px: float
    v_px: float


Row = TypeVar("Row", _Target, _Track, _Head)


class _Table(Generic[Row]):
    """The rows of a file, in order of time."""

    def __init__(self, path: Path, kind: type[Row]) -> None:
        self._rows: list[Row] = sorted(_read(path, kind), key=attrgetter("time_s"))
        self._times = [row.time_s for row in self._rows]

    def frames(self) -> Iterator[tuple[float, list[Row]]]:
        return ((time, list(rows)) for time, rows in groupby(self._rows, attrgetter("time_s")))

    def around(self, time: float) -> list[Row]:
        """The rows that can stand for `time`, the nearest last."""
        span = slice(
            bisect_left(self._times, time - SAME_TIME_S), bisect_right(self._times, time + SAME_TIME_S)
        )
        return sorted(self._rows[span], key=lambda row: abs(row.time_s - time), reverse=True)


def evaluate(recording: str | PathLike[str], output: str | PathLike[str], in_view: bool = False) -> Figures:
    """The figures, to three decimals. One that the truth gives no ground for is left out.

    `in_view` scores the tracks only while no target is out of the picture.
    """
    recording, output = Path(recording), Path(output)
    truth = _Table(recording / TRUTH, _Target)
    samples = _track_samples(truth, _Table(output / "tracks.csv", _Track), in_view)
    if (output / "speaker.csv").exists():
        for error in _head_errors(truth, _Table(output / "speaker.csv", _Head)):
            samples["head_lost"].append(error > HEAD_LOST_PX)
            samples["head_px"] += [error] if error <= HEAD_LOST_PX else []
    return {name: round(fmean(samples[name]), 3) for name in sorted(samples) if samples[name]}


def _read(path: Path, kind: type[Row]) -> Iterator[Row]:
    if not path.is_file():
        raise InputError(f"There is no {path}. Give a recording that has truth, then the output of `track`.")
    columns = {field.name: field.type for field in fields(kind)}
    for row in read_table(path, [field.name for field in fields(kind) if field.default is MISSING]):
        if math.isnan(row.number("time_s")):
            raise InputError(f"{row.place} has no time_s. Fill it in, or remove the row.")
        if blank := [name for name, held in columns.items() if held is str and not row.cells[name]]:
            raise InputError(f"{row.place} has no {blank[0]}. Fill it in, or remove the row.")
        cells: dict[str, Any] = {
            name: row.cells[name] if held is str else row.number(name)
            for name, held in columns.items()
            if name in row.cells
        }
        yield kind(**cells)


def _track_samples(truth: _Table[_Target], tracks: _Table[_Track], in_view: bool) -> _Samples:
    samples: _Samples = defaultdict(list)
    credited: Counter[tuple[str, str]] = Counter()
    for time, targets in truth.frames():
        if time < SETTLING_S or (in_view and not all(target.in_view for target in targets)):
            continue
        nearest = {track.track_id: track for track in tracks.around(time)}
        existing = [track for track in nearest.values() if track.p_exists >= YES]
        errors = _match(targets, existing, MATCH_DEG).values()
        samples["azimuth_deg"] += errors
        samples["found"] += [rank < len(errors) for rank in range(len(targets))]
        samples["ghost"].append(len(_match(targets, existing, GHOST_DEG)) < len(existing))

        if any(math.isnan(t.human) or (t.human and math.isnan(t.sounding)) for t in targets):
            continue
        talkers = [target for target in targets if target.human and target.sounding]
        reported = [track for track in existing if track.p_speech >= YES]
        right = _match(talkers, reported, MATCH_DEG)
        samples["e1"] += [rank >= len(right) for rank in range(len(talkers))]
        samples["e2"] += [] if talkers else [bool(reported)]
        samples["total"].append(len(right) < max(len(talkers), len(reported)))
        for talker, track in ((talkers[i], reported[j]) for i, j in right):
            credited[talker.target, track.track_id] += 1
            if track.p_facing is not None and not math.isnan(talker.facing):
                samples["facing_wrong"].append((track.p_facing >= YES) != bool(talker.facing))
    if credited:
        persons, ids = map(set, zip(*credited, strict=True))
        samples["ids_per_person"] = [len(credited) / len(persons)]
        samples["persons_per_id"] = [len(credited) / len(ids)]
        samples["confused"] = [_confused(credited)]
    return samples


def _confused(frames: Counter[tuple[str, str]]) -> float:
    """Of the frames of each (person, id), the share outside a one-to-one match that takes the most first."""
    left, wrong = frames.most_common(), frames.total()
    while left:
        (person, track_id), count = left[0]
        wrong -= count
        left = [(pair, n) for pair, n in left if pair[0] != person and pair[1] != track_id]
    return wrong / frames.total()


def _match(targets: Sequence[_Target], tracks: Sequence[_Track], gate: float) -> dict[tuple[int, int], float]:
    """The azimuth error of each (target, track) index pair, chosen one to one and nearest first."""
    candidates = sorted(
        (abs((target.azimuth_deg - track.azimuth_deg + 180) % 360 - 180), i, j)
        for (i, target), (j, track) in product(enumerate(targets), enumerate(tracks))
        if not math.isnan(target.azimuth_deg + track.azimuth_deg)
    )
    pairs: dict[tuple[int, int], float] = {}
    for error, i, j in candidates:
        if error <= gate and all(i != a and j != b for a, b in pairs):
            pairs[i, j] = error
    return pairs


def _head_errors(truth: _Table[_Target], heads: _Table[_Head]) -> Iterator[float]:
    """Pixels from the outline to whoever spoke last, for each frame in which that head should be known."""
    speaker, since = "", 0.0
    for time, targets in truth.frames():
        people = {target.target: target for target in targets if target.human == 1}
        talkers = [name for name, person in people.items() if person.sounding == 1]
        if talkers and speaker not in talkers:
            speaker, since = talkers[0], time
        person = people.get(speaker)
        if not (person and person.in_view):
            speaker = ""
        elif time - since >= HANDOVER_S and not any(math.isnan(p.sounding) for p in people.values()):
            near = heads.around(time)
            yield math.hypot(near[-1].u_px - person.u_px, near[-1].v_px - person.v_px) if near else math.inf
