"""Fits `Parameters.same_person`: a logistic regression on pairs of looks within each recording."""

import math
from collections import defaultdict
from functools import reduce
from itertools import starmap
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from av_localization.core.evidence import FaceEvidence
from av_localization.core.geometry import Array
from av_tracker.filters.default.cues.appearance import Appearance, features
from bench.fit.cache import cached_scans
from bench.fit.truth import read_truth

Look = list[Array]
_PAIRS, _RELIT_SHARE = 100, 0.3
_LIGHT = 0.35, 0.06
"""The spread of a change of light that is added to some pairs: of its log gain, and of each colour's."""


def same_person(recordings: list[Path], cache: Path) -> tuple[float, ...] | None:
    """None if no recording shows two people."""
    rng = np.random.default_rng(0)
    pairs = [pair for recording in recordings for pair in _pairs(_looks(recording, cache), rng)]
    if len({same for same, _ in pairs}) < 2:
        return None
    same, rows = map(np.array, zip(*pairs, strict=True))
    signs = 2 * same - 1
    weights = minimize(
        lambda w: np.logaddexp(0, -signs * (rows @ w)).sum() + w @ w, np.zeros(rows.shape[1])
    ).x
    # Without the prior odds of this sample, it is a likelihood ratio.
    weights[0] -= math.log(same.mean() / (1 - same.mean()))
    return tuple(weights.round(2).tolist())


def _looks(recording: Path, cache: Path) -> list[list[Look]]:
    """Each person's, step by step."""
    truth, seen = read_truth(recording), defaultdict(list)
    for scan in cached_scans(recording, cache)[1]:
        for view in scan.views_of(FaceEvidence):
            for face, *look in zip(view.sight.faces, view.sight.colours, view.sight.textures, strict=False):
                for target in truth.get(round(10 * view.sight.time), []):
                    if target.human == 1 and math.dist(target.pixel, (face.u, face.v)) < 0.6 * face.width:
                        seen[target.name].append(look)
    return [looks for looks in seen.values() if len(looks) > 45]


def _pairs(people: list[list[Look]], rng: np.random.Generator) -> list[tuple[bool, list[float]]]:
    """A short look against a long one from another time."""
    pairs = []
    for _ in range(_PAIRS if len(people) > 1 else 0):
        first, second = (people[index] for index in rng.integers(len(people), size=2))
        start, other_start = rng.integers(len(first)), rng.integers(len(second))
        light = (rng.random() < _RELIT_SHARE) * (rng.normal(0, _LIGHT[0]) + rng.normal(0, _LIGHT[1], 3))
        short = _mean(
            [
                [colours + light, textures]
                for colours, textures in first[start : start + rng.choice([1, 3, 9, 20])]
            ]
        )
        found = features(short, _mean(second[other_start : other_start + 40]))
        if found is not None and (first is not second or not -20 < start - other_start < 40):
            pairs.append((first is second, found))
    return pairs


def _mean(looks: list[Look]) -> Appearance:
    return reduce(Appearance.with_look, starmap(Appearance.of, looks))
