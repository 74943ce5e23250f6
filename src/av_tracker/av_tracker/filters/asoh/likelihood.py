"""Asoh et al., section 3.2: the likelihood of several sources under K = Σ γ a aᴴ + σI.

Arrays have the frequency bins on their last axis.
"""

import math
from itertools import product

import numpy as np

from av_localization.audio.asoh import estimated_gamma
from av_localization.core.geometry import Array

GAMMAS = {"binary": (1.0,), "multiple": (1.0, 0.3, 0.1)}
SIGMA = 1.0
"""σ_n, which the paper sets to the largest γ."""


def narrowband_log_likelihood(
    gram: Array, beams: Array, gammas: Array, sigma: float, trace: Array, size: int
) -> Array:
    """-log det K - ½ tr(C K⁻¹), for K of `size` x `size` and C of the gain_conj trace.

    `gram` is AᴴA and `beams` AᴴCA, both (L, L, ...); `gammas` is (L, ...). Sources enter K one at a time, by
    the Sherman-Morrison formula, so that nothing larger than L x L is formed.
    """
    log_det, residual = size * math.log(sigma), trace
    for gamma in gammas:
        pivot = sigma + gamma * gram[0, 0].real
        log_det = log_det + np.log(pivot / sigma)
        residual = residual - gamma / pivot * beams[0, 0].real
        # What is left of each later steering vector once this source is in K.
        gain = gamma / pivot * gram[0, 1:]
        gain_conj = gain.conj()[:, None]
        beams = beams[1:, 1:] - gain_conj * beams[0, 1:] - (beams[1:, :1] - gain_conj * beams[0, 0]) * gain
        gram = gram[1:, 1:] - gram[1:, :1] * gain
    return -log_det - 0.5 * residual / sigma


def audio_log_likelihood(covariance: Array, vectors: Array, sources: Array, model: str) -> Array:
    """log P(y_a | X), (H,), of H hypotheses with L active sources each: the sum over all bins.

    `covariance` is (bins, M, M) at `POWER`, `vectors` (bins, N, M), and `sources` (H, L) indexes N.
    """
    (bins, size, _), (hypotheses, count) = covariance.shape, sources.shape
    pairs = sources.T[:, None], sources.T[None]
    conjugate, columns = vectors.conj(), vectors.swapaxes(1, 2)
    gram = (conjugate @ columns).transpose(1, 2, 0)[pairs][:, :, None]
    beams = (conjugate @ covariance @ columns).transpose(1, 2, 0)[pairs][:, :, None]
    if model == "estimated":
        gammas = estimated_gamma(covariance, vectors).T[sources.T][:, None]
    else:
        gammas = np.array(list(product(GAMMAS[model], repeat=count)), np.float32).T[..., None, None]
    trace = np.trace(covariance, axis1=1, axis2=2).real
    parts = narrowband_log_likelihood(gram, beams, gammas, SIGMA, trace, size)
    parts = np.broadcast_to(parts, (gammas.shape[1], hypotheses, bins))
    # Each bin is a mixture of its own, since speech is loud in some bins and quiet in others.
    top = parts.max(axis=0)
    return np.sum(top + np.log(np.exp(parts - top).mean(axis=0)), axis=1)
