"""Finds the parameters under which the truth is likeliest, and writes them into their source files."""

import inspect
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from av_localization.core.geometry import Array
from av_tracker.filters.default import network_weights, states
from av_tracker.filters.default.cues.snapshots import CLASSES
from av_tracker.filters.default.likelihood import MEASURES, SETS, TERMS, Likelihood
from av_tracker.filters.default.parameters import Parameters
from bench.fit.chain import Sequence, Sequences, cost

_FREE = np.array([Parameters.__dataclass_fields__[name].metadata["fitted"] for name in TERMS])
"""The truth does not list the robot's own sounds, so their weights are set."""
_NETWORK_RIDGE, _RIDGE, _RATE_RIDGE = 1.5e-3, 3e-5, 4e-4
"""Precisions of Gaussian priors, for each row: on a weight for a feature of unit size, and on log odds."""
_BATCH_ROWS, _LARGEST_STEP = 12_000, 0.004
_EXPECTED = {
    "person": 0.02, "loudspeaker": 0.003, "screen": 0.001, "noise": 0.01,
    "born_sounding": 0.5, "onset": 0.015, "offset": 0.03, "noise_offset": 0.005, "not_speech": 0.03,
    "song": 0.1, "switch": 0.02, "emergence": 0.005, "death": 0.001,
    "cough_offset": 0.2, "shadowed": 0.2, "shadow_ends": 0.01,
}  # fmt: skip
"""What the rates would be, were there no recordings. Rare events are too few in any set to be left to it."""
RATES = list(_EXPECTED)


class Objective:
    """The cost of a row, in variables in which a step of one changes it about equally.

    They are the network's two matrices for standardised measures, the terms' weights, and the rates.
    """

    def __init__(self, start: Parameters, features: Array) -> None:
        self._start = start
        measures, terms = features[:, :MEASURES], features[:, MEASURES:]
        spreads = np.append(1, measures[:, 1:].std(axis=0) + 0.05)
        self._standard = np.eye(len(start.sound_output))
        self._standard[:MEASURES, :MEASURES] /= spreads
        self._standard[0, 1:MEASURES] = -measures[:, 1:].mean(axis=0) / spreads[1:]
        # A feature's size where it is present.
        self._sizes = np.sqrt((terms**4).sum(axis=0) / ((terms**2).sum(axis=0) + 1e-9) + 0.01)
        hidden, output, weights = Likelihood.of(start)
        self.first = [
            np.linalg.solve(self._standard[:MEASURES, :MEASURES], hidden),
            np.linalg.solve(self._standard, output),
            weights * self._sizes,
            logit([getattr(start, name) for name in RATES]),
        ]

    def _likelihood(self, variables: list[Array]) -> Likelihood:
        hidden, output, weights, _ = variables
        standard = self._standard
        return Likelihood(standard[:MEASURES, :MEASURES] @ hidden, standard @ output, weights / self._sizes)

    def _with_rates(self, log_odds: Array) -> Parameters:
        return replace(self._start, **dict(zip(RATES, expit(log_odds).tolist(), strict=True)))

    def _chain(self, log_odds: Array) -> tuple[Array, Array]:
        p = self._with_rates(log_odds)
        return states.transition(p), states.prior(p)

    def parameters(self, variables: list[Array]) -> Parameters:
        hidden, output, weights = self._likelihood(variables)
        values = dict(zip(TERMS, weights.tolist(), strict=True))
        return replace(
            self._with_rates(variables[3]),
            sound_hidden=_matrix(hidden),
            sound_output=_matrix(output),
            **values,
        )

    def __call__(self, variables: list[Array], data: Sequences) -> tuple[float, list[Array]]:
        """The cost with its priors, and the gradient."""
        likelihood, rates, features = self._likelihood(variables), variables[3], data.features.astype(float)
        (logs, classes, units), chain = likelihood.logs(features), self._chain(rates)
        value, d_logs, *d_chain = cost(data, logs, *chain)
        d_classes = d_logs @ CLASSES.T * (classes == units @ likelihood.output)  # None where it was capped.
        d_hidden = d_classes @ likelihood.output[MEASURES:].T * (1 - units[:, MEASURES:] ** 2)
        d_rates = [
            sum(np.vdot(d, new - old) for d, new, old in zip(d_chain, self._chain(moved), chain, strict=True))
            for moved in rates + 1e-5 * np.eye(len(rates))
        ]
        gradients = [
            self._standard[:MEASURES, :MEASURES].T @ (features[:, :MEASURES].T @ d_hidden),
            self._standard.T @ (units.T @ d_classes),
            (features[:, MEASURES:].T @ d_logs * SETS).sum(axis=1) / self._sizes * _FREE,
            np.array(d_rates) / 1e-5,
        ]
        offsets = [*variables[:2], variables[2] * _FREE, rates - logit(list(_EXPECTED.values()))]
        priors = list(zip((_NETWORK_RIDGE, _NETWORK_RIDGE, _RIDGE, _RATE_RIDGE), offsets, strict=True))
        value = value / len(features) + sum(ridge * np.vdot(offset, offset) / 2 for ridge, offset in priors)
        return value, [g / len(features) + ridge * x for g, (ridge, x) in zip(gradients, priors, strict=True)]


def fitted(start: Parameters, sequences: list[Sequence], steps: int = 1500) -> tuple[Parameters, float]:
    """The parameters and the cost of a row, by Adam's descent on batches of whole tracks."""
    rng = np.random.default_rng(0)
    features = np.concatenate([sequence[0] for sequence in sequences])
    groups = np.array_split(rng.permutation(len(sequences)), len(features) // _BATCH_ROWS + 1)
    batches = [Sequences.packed([sequences[k] for k in group]) for group in groups]
    objective = Objective(start, features)
    variables, means, squares = objective.first, [0.0] * 4, [0.0] * 4
    for step in range(steps):
        size = _LARGEST_STEP * min((step + 1) / 30, 1 - step / steps)
        for k, gradient in enumerate(objective(variables, batches[step % len(batches)])[1]):
            means[k], squares[k] = 0.9 * means[k] + 0.1 * gradient, 0.99 * squares[k] + 0.01 * gradient**2
            variables[k] -= size * means[k] / (np.sqrt(squares[k] / (1 - 0.99 ** (step + 1))) + 1e-9)
    return objective.parameters(variables), float(np.mean([objective(variables, b)[0] for b in batches]))


def midway(a: Parameters, b: Parameters) -> Parameters:
    """Of two consecutive fits. Each overshoots in mending the last one's mistakes."""
    values = {name: (getattr(a, name) + getattr(b, name)) / 2 for name in [*TERMS, *RATES]}
    hidden, output = np.add(a.sound_hidden, b.sound_hidden) / 2, np.add(a.sound_output, b.sound_output) / 2
    return replace(b, sound_hidden=_matrix(hidden), sound_output=_matrix(output), **values)


def _matrix(values: Array) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, (values.round(3) + 0.0).tolist()))


def write(parameters: Parameters) -> None:
    path = Path(inspect.getfile(Parameters))
    text = path.read_text()
    for name in [*TERMS, *RATES]:
        value = float(f"{getattr(parameters, name):.3g}")
        text = re.sub(rf"( {name}: float = _fitted\(\s*)[^,]+", rf"\g<1>{value}", text)
    for name in ("same_person", "exists_scale", "speech_scale"):
        text = re.sub(rf"( {name}: .* = _fitted\(\s*)\([^)]+\)", rf"\g<1>{getattr(parameters, name)}", text)
    path.write_text(text)

    text = f'"""{network_weights.__doc__}"""\n\n# fmt: off\n'
    for name, rows in (("HIDDEN", parameters.sound_hidden), ("OUTPUT", parameters.sound_output)):
        text += f"{name} = (\n" + "".join(f"    {row},\n" for row in rows) + ")\n"
    Path(inspect.getfile(network_weights)).write_text(text)
