"""The particle toolbox. Particles run along the last axis; any axes before it are separate sets."""

import numpy as np

from av_localization.core.geometry import Array


def normalise(log_weights: Array) -> tuple[Array, Array]:
    """Weights that sum to 1, and the log of the sum they had. A set with no weight at all becomes even."""
    log_weights = np.fmax(log_weights, -1e30)
    top = log_weights.max(axis=-1, keepdims=True)
    weights = np.exp(log_weights - top)
    total = weights.sum(axis=-1, keepdims=True)
    return weights / total, (top + np.log(total))[..., 0]


def resample(weights: Array, rng: np.random.Generator, count: int | None = None) -> Array:
    """Systematic resampling: indices (..., count) of the survivors within each set of normalised weights."""
    size = weights.shape[-1]
    count = size if count is None else count
    sets = np.arange(weights.size // size)[:, None]
    # Each set sums to 1, so one running sum over all of them puts set k between k and k + 1.
    points = sets + (rng.random(sets.shape) + np.arange(count)) / count
    chosen = np.cumsum(weights, dtype=float).searchsorted(points, side="right") - sets * size
    return np.minimum(np.maximum(chosen, 0), size - 1).reshape(*weights.shape[:-1], count)
