"""Finds the parameters under which the truth is likeliest, and writes them into their source file."""

import inspect
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from av_localization.core.geometry import Array
from av_tracker.filters.default import states
from av_tracker.filters.default.filter import TERMS, weights
from av_tracker.filters.default.parameters import Parameters
from bench.fit.chain import Sequences, cost

_FREE = np.array([Parameters.__dataclass_fields__[name].metadata["fitted"] for name in TERMS])
"""The truth lists neither the robot's own sounds nor a murmur, so their weights are set."""
_MASKS = np.array(list(TERMS.values()), float) * _FREE[:, None]
_RIDGE, _RATE_RIDGE = 15.0, 200.0
"""Precisions of Gaussian priors: on a weight, for a feature of unit size, and on a rate's log odds."""
_EXPECTED = {
    "person": 0.02, "loudspeaker": 0.003, "screen": 0.001, "noise": 0.01,
    "born_sounding": 0.5, "onset": 0.015, "offset": 0.03, "noise_offset": 0.005, "not_speech": 0.03,
    "song": 0.1, "switch": 0.02, "emergence": 0.005, "change": 3e-4, "death": 0.001,
    "shadow_begins": 2e-4, "shadow_ends": 0.001,
}  # fmt: skip
"""What the rates would be, were there no recordings. Rare events are too few in any set to be left to it."""
RATES = list(_EXPECTED)


def fitted(start: Parameters, data: Sequences, iterations: int = 70) -> tuple[Parameters, float]:
    """The parameters, and the mean negative log likelihood of a step."""
    # In these units a step of one changes the cost about equally for every parameter.
    scales = np.append(np.sqrt((data.features**2).sum(axis=0) + 1), np.full(len(RATES), 30.0))
    sizes = (data.features**4).sum(axis=0) / ((data.features**2).sum(axis=0) + 1e-9) + 0.01

    precisions = np.append(_RIDGE * sizes * _FREE, np.full(len(RATES), _RATE_RIDGE))
    expected = np.append(np.zeros(len(TERMS)), logit([_EXPECTED[name] for name in RATES]))

    def parameters(vector: Array) -> Parameters:
        values = np.append(vector[: len(TERMS)], expit(vector[len(TERMS) :]))
        return replace(start, **dict(zip([*TERMS, *RATES], values.tolist(), strict=True)))

    def objective(scaled: Array) -> tuple[float, Array]:
        vector = scaled / scales
        p = parameters(vector)
        chain = states.transition(p), states.prior(p)
        value, (d_weights, *d_chain), _ = cost(data, weights(p), *chain)
        offsets = vector - expected
        gradient = list((d_weights * _MASKS).sum(axis=1))
        for index in range(len(TERMS), len(vector)):
            moved = parameters(vector + 1e-5 * (np.arange(len(vector)) == index))
            changes = states.transition(moved) - chain[0], states.prior(moved) - chain[1]
            gradient.append(
                sum(np.vdot(d, change) for d, change in zip(d_chain, changes, strict=True)) / 1e-5
            )
        return value + precisions @ offsets**2 / 2, (np.array(gradient) + precisions * offsets) / scales

    first = np.array(
        [getattr(start, name) for name in TERMS] + [logit(getattr(start, name)) for name in RATES]
    )
    options = {"maxiter": iterations, "maxcor": 60}
    best = minimize(objective, first * scales, jac=True, method="L-BFGS-B", options=options)
    return parameters(best.x / scales), best.fun / len(data.features)


def write(parameters: Parameters) -> None:
    path = Path(inspect.getfile(Parameters))
    text = path.read_text()
    for name in [*TERMS, *RATES]:
        value = float(f"{getattr(parameters, name):.3g}")
        text = re.sub(rf"( {name}: float = _fitted\(\s*)[^,]+", rf"\g<1>{value}", text)
    text = re.sub(r"( same_person: .* = _fitted\(\s*)\([^)]+\)", rf"\g<1>{parameters.same_person}", text)
    path.write_text(text)
