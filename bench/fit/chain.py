"""The likelihood of the truth under a hidden Markov model that looks one step ahead, with its gradient."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from av_localization.core.geometry import Array
from av_tracker.filters.default import states as s

_UNHEARD, _WRONG = 0.005, 3e-4
"""How often true speech cannot be heard, and how often the truth is otherwise wrong."""
_SPEECH_IMPORTANCE = 4.0
"""Whether a person speaks counts so many times more, beside the whole state."""
Sequence = tuple[Array, ...]
"""One track's features, how well each state agrees with the truth, and the importance, each by step."""


@dataclass(frozen=True, eq=False)
class Sequences:
    """Rows in order of the step within their sequence, and within a step from the longest sequence down."""

    features: Array
    """(rows, F)"""
    questions: list[tuple[Array | float, Array]]
    """How much each counts, and (rows, S) how well each state agrees with its true answer."""
    starts: Array
    """The first row of each step, and then the number of rows."""
    following: Array
    """(rows,) the row of the next step; the number of rows after the last."""

    @staticmethod
    def packed(sequences: list[Sequence]) -> "Sequences":
        sequences = sorted(sequences, key=lambda sequence: -len(sequence[0]))
        steps = np.concatenate([np.arange(len(features)) for features, *_ in sequences])
        order = steps.argsort(kind="stable")
        rows = np.append(order.argsort(), len(order))
        following = np.where(np.append(steps[1:], 0) > 0, rows[1:], len(order))
        features, allowed, importance = (
            np.concatenate(parts)[order] for parts in zip(*sequences, strict=True)
        )
        speech = s.SPEECH
        speaks = np.where(
            speech, *(allowed[:, side].max(axis=1, keepdims=True) for side in (speech, ~speech))
        )
        questions = [
            (importance[:, None], allowed + np.float32(_WRONG)),
            (_SPEECH_IMPORTANCE, speaks + np.where(speech, _WRONG, _UNHEARD).astype(np.float32)),
        ]
        return Sequences(features, questions, np.append(0, np.bincount(steps).cumsum()), following[order])


def cost(data: Sequences, logs: Array, transition: Array, prior: Array) -> tuple[float, Array, Array, Array]:
    """-Σ log P(truth at t | features up to t + 1), and its gradient in the three arguments.

    `logs` (rows, S) are the log likelihoods.
    """
    likelihoods = np.vstack([np.exp(logs - logs.max(axis=1, keepdims=True)) + 1e-30, np.ones(len(prior))])
    spans = [slice(a, b) for a, b in pairwise(data.starts)]
    befores = [slice(a.start, a.start + b.stop - b.start) for a, b in pairwise(spans)]
    predicted, filtered, totals = np.empty_like(logs), np.empty_like(logs), np.empty((len(logs), 1))
    for span, before in zip(spans, [None, *befores], strict=True):
        predicted[span] = prior if before is None else filtered[before] @ transition
        joint = predicted[span] * likelihoods[span]
        totals[span] = joint.sum(axis=1, keepdims=True)
        filtered[span] = joint / totals[span]

    ahead = likelihoods[data.following] @ transition.T
    smoothed = filtered * ahead
    whole = smoothed.sum(axis=1, keepdims=True)
    value, d_smoothed = 0.0, np.zeros_like(smoothed)
    for importance, allowed in data.questions:
        right = np.einsum("ij,ij->i", smoothed, allowed)[:, None]
        value += float((importance * np.log(whole / right)).sum())
        d_smoothed += importance * (1 / whole - allowed / right)
    d_filtered, d_ahead = d_smoothed * ahead, d_smoothed * filtered
    d_transition = d_ahead.T @ likelihoods[data.following]
    d_likelihoods = np.zeros_like(likelihoods)
    d_likelihoods[data.following] = d_ahead @ transition
    for span, before in reversed(list(zip(spans, [None, *befores], strict=True))):
        along = np.einsum("ij,ij->i", d_filtered[span], filtered[span])[:, None]
        d_joint = (d_filtered[span] - along) / totals[span]
        d_likelihoods[span] += d_joint * predicted[span]
        d_predicted = d_joint * likelihoods[span]
        if before is not None:
            d_transition += filtered[before].T @ d_predicted
            d_filtered[before] += d_predicted @ transition.T
    return value, (d_likelihoods * likelihoods)[:-1], d_transition, d_predicted.sum(axis=0)
