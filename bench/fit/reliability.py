"""Whether the probabilities mean what they say: in each fifth of their range, the share that is true."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from av_localization.core.geometry import Array
from av_tracker.core.estimates import YES, Estimate
from av_tracker.evaluation import GHOST_DEG, MATCH_DEG, SETTLING_S
from bench.data import Table
from bench.fit.truth import Target, degrees_apart

NAMES = ("p_exists", "p_human", "p_speech")
Outcome = tuple[str, float, bool]


def outcomes(estimates: list[Estimate], truth: dict[int, list[Target]]) -> Iterator[Outcome]:
    """Each stated probability, and whether it came true. Each target stands for one track at most."""
    for estimate in estimates:
        targets = truth.get(round(10 * estimate.time), []) if estimate.time >= SETTLING_S else []
        matched: dict[int, tuple[float, Target]] = {}
        errors = {
            (track, target): degrees_apart(math.degrees(track.azimuth), target.azimuth_deg)
            for track, target in product(estimate.tracks, targets)
        }
        # Of a person and a loudspeaker in one direction, the person is the one who is tracked.
        for track, target in sorted(errors, key=lambda pair: errors[pair] - 3 * (pair[1].human == 1)):
            is_free = track.id not in matched and all(target is not other for _, other in matched.values())
            if is_free and errors[track, target] <= GHOST_DEG:
                matched[track.id] = errors[track, target], target
        for track in estimate.tracks if targets else ():
            error, target = matched.get(track.id, (math.inf, None))
            yield "p_exists", track.p_exists, target is not None
            if target and error <= MATCH_DEG and track.p_exists >= YES and not math.isnan(target.human):
                yield "p_human", track.p_human, target.human == 1
            if target is None or error > MATCH_DEG or target.human == 0:
                yield "p_speech", track.p_speech, False
            elif target.human == 1 and not math.isnan(target.sounding):
                yield "p_speech", track.p_speech, target.sounding == 1


def _stated_and_true(found: list[Outcome], name: str) -> Array:
    return np.reshape([pair for each, *pair in found if each == name], (-1, 2)).T


def rescaled(found: list[Outcome], name: str, scale: tuple[float, ...]) -> tuple[float, ...]:
    """The scale for `report.calibrated` that would have been right, where `scale` was in use."""
    stated, true = _stated_and_true(found, name)
    # The few who are wrong and sure, such as a radio that was never seen, would flatten all the rest.
    unsure = np.abs(stated - 0.5) < 0.47
    log_odds, signs = logit(stated[unsure]), 2 * true[unsure] - 1
    slope, offset = minimize(lambda w: np.logaddexp(0, -signs * (w[0] * log_odds + w[1])).sum(), [1, 0]).x
    return round(float(slope * scale[0]), 2), round(float(slope * scale[1] + offset), 2)


def table(found: list[Outcome]) -> Table:
    yield ["stated: true (rows)", *(f"{k / 5:g} to {(k + 1) / 5:g}" for k in range(5))]
    for name in NAMES:
        stated, true = _stated_and_true(found, name)
        fifths = [np.minimum(stated * 5, 4).astype(int) == k for k in range(5)]
        cells = (
            f"{stated[k].mean():.2f}: {true[k].mean():.2f} ({k.sum()})" if k.any() else "" for k in fifths
        )
        yield [f"`{name}`", *cells]
