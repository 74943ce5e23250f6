"""Which discrete states of a track agree with a recording's truth."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from av_localization.core.geometry import Array, wrap
from av_tracker.evaluation import GHOST_DEG, MATCH_DEG, SETTLING_S
from av_tracker.filters.default import states as s
from av_tracker.filters.default.track import Bernoulli
from av_tracker.recordings.folder.table import read_table

_IN_LINE_DEG = 6.0
_REAL_IMPORTANCE = 8.0
"""Of recordings that give only directions. They are the real ones, of voices, and there are few."""
_NOTICED, _CHANCE = 1.0, (0.05, 0.5)
"""A track that has never had this strength may be clutter that chances to be at a person, or at a device.

The truth lists what is too faint to hear.
"""
_OTHER_SOUND = 0.15
"""Somebody who does not speak is mostly silent, but the truth does not tell of their footsteps."""
ANY = np.ones(len(s.STATES), bool)


@dataclass(frozen=True, eq=False)
class Target:
    """NaN stands for what is not known."""

    name: str
    azimuth_deg: float
    human: float
    sounding: float
    pixel: tuple[float, float]
    evident: bool
    """Whether it has been seen or heard yet."""


def read_truth(recording: Path) -> dict[int, list[Target]]:
    """By tenths of a second."""
    frames, evident = defaultdict(list), set()
    is_filmed = any(recording.glob("video.*"))
    numbers = "azimuth_deg", "human", "sounding", "u_px", "v_px"
    for row in read_table(recording / "truth.csv", ["time_s", "target", *numbers]):
        name, (azimuth, human, sounding, u, v) = row.cells["target"], map(row.number, numbers)
        if sounding != 0 or (human and is_filmed and not math.isnan(u)):
            evident.add(name)
        target = Target(name, azimuth, human, sounding, (u, v), name in evident)
        frames[round(10 * row.number("time_s"))].append(target)
    return frames


def degrees_apart(a: float, b: float) -> float:
    return abs(math.degrees(wrap(math.radians(a - b))))


def allowed_states(tracks: list[Bernoulli], azimuths: Array, targets: list[Target], time: float) -> Array:
    """(T, states) from 0 to 1. Each target goes to one track, and the other tracks do not exist."""
    costs = []
    for (row, track), (index, target) in product(enumerate(tracks), enumerate(targets)):
        error = degrees_apart(math.degrees(azimuths[row]), target.azimuth_deg)
        if error <= GHOST_DEG:
            # Of two tracks near a target, the one that is watched or believed in stands for it.
            is_watched = time - track.seen_at < 0.3 and target.human == 1 and not math.isnan(target.pixel[0])
            costs.append((error - 8 * is_watched - 8 * track.belief.exists, error, row, index))
    allowed, rows, taken = np.tile(np.float32(~s.EXISTS), (len(tracks), 1)), set(), set()
    for _, error, row, index in sorted(costs):
        if row not in rows and index not in taken:
            rows.add(row)
            taken.add(index)
            track, target = tracks[row], targets[index]
            allowed[row] = _states(target, targets) if error <= MATCH_DEG and target.evident else ANY
            if not track.has_face and max(track.levels.best, track.levels.steady) < _NOTICED:
                allowed[row] = np.maximum(allowed[row], s.CLUTTER * _CHANCE[target.human == 0])
    return allowed if targets and time >= SETTLING_S / 2 else np.ones_like(allowed)


def _states(target: Target, targets: list[Target]) -> Array:
    if math.isnan(target.human):
        return s.EXISTS & (s.SILENT | s.TALKING)
    if not target.human:
        return s.DEVICE & {1: s.SOUNDING, 0: s.SILENT}.get(target.sounding, ANY)
    behind = [
        t for t in targets if t.human == 0 and degrees_apart(t.azimuth_deg, target.azimuth_deg) < _IN_LINE_DEG
    ]
    if any(device.sounding != 0 for device in behind):
        return s.SHADOWED & {1: s.SPEECH, 0: ~s.SPEECH}.get(target.sounding, ANY)
    quiet = s.SILENT + _OTHER_SOUND * s.OTHER
    return (s.SHADOWED if behind else s.PERSON) * {1: s.SPEECH, 0: quiet}.get(target.sounding, ANY)


def importance(targets: list[Target]) -> float:
    """How much a step counts in the fit."""
    return _REAL_IMPORTANCE if any(math.isnan(target.human) for target in targets) else 1.0
