"""An adaptive beamformer for one talker: MVDR, with each time-frequency bin weighted by 1 / its output power.

That weight makes it the maximum-likelihood beamformer for a voice whose power comes and goes, known as
wMPDR. Bins that the talker fills count for little, so it keeps adapting during speech without cancelling
the voice. Frequency is the last axis of every array.
"""

import math
from functools import lru_cache
from itertools import product

import numpy as np
import scipy.fft

from av_localization.audio.block import STEP_S
from av_localization.audio.steering import Steering
from av_localization.audio.stft import Spectra, Stft
from av_localization.core.geometry import Array

# Added to the noise covariance, relative to its mean power. They keep the beam wide enough to forgive
# errors of direction and gain, and make it superdirective until it has learned anything.
DIFFUSE_LOADING, WHITE_LOADING = 0.2, 0.005
SOUNDING_WEIGHT = 0.3
"""What a step in which the talker sounds teaches about the noise, against one in which they are silent."""
OUTPUT_FLOOR = 0.01
"""Relative to the input's power, so that a bin that cancels by chance does not get all the weight."""
ADAPTIVE_HZ = 4500
"""Above this there is little speech, and delay-and-sum does as well at a fraction of the cost."""
TINY = 1e-20


def power(values: Array) -> Array:
    return values.real**2 + values.imag**2


def solve_hermitian(matrices: Array, vectors: Array) -> Array:
    """Solves positive definite (M, M, bins) against (M, bins). It reads, and spoils, the upper triangles.

    Eliminating in all bins at once is several times faster than LAPACK's call for each small matrix.
    """
    size, solution = len(vectors), vectors.copy()
    for k in range(size):
        scale = (1 / matrices[k, k].real).astype(matrices.dtype)
        column = matrices[k, k + 1 :].conj()
        matrices[k, k + 1 :] *= scale
        solution[k] *= scale
        solution[k + 1 :] -= column * solution[k]
        for row, factor in enumerate(column, k + 1):
            matrices[row, row:] -= factor * matrices[k, row:]
    for k in reversed(range(1, size)):
        solution[:k] -= matrices[:k, k] * solution[k]
    return solution


@lru_cache(maxsize=1)
def _loading(steering: Steering, bins: int) -> Array:
    diffuse, white = steering.diffuse_coherence()[:bins], np.eye(len(steering.offsets))
    loading = DIFFUSE_LOADING * diffuse + WHITE_LOADING * white
    return np.ascontiguousarray(loading.transpose(1, 2, 0), np.complex64)


class Beamformer:
    def __init__(self, steering: Steering, stft: Stft, memory_s: float) -> None:
        self._steering, self._hop, self._band = steering, stft.hop, stft.band(0, ADAPTIVE_HZ)
        self._keep = math.exp(-STEP_S / memory_s)
        self._loading = _loading(steering, self._band.stop)
        self._noise = np.zeros_like(self._loading)
        """(M, M, adaptive bins) the upper triangle of the covariance."""
        self._filter = np.zeros((len(steering.offsets), len(stft.frequencies)), np.complex64)
        overlap = (stft.window**2).reshape(-1, stft.hop).sum(axis=0)
        self._synthesis = stft.window / np.resize(overlap, stft.size)
        self._sum = np.zeros(stft.size, np.float32)

    def update_noise(self, spectra: Spectra, p_sounding: float) -> None:
        """Add one step to the noise covariance. `p_sounding` is the talker's own."""
        values = spectra.values[..., self._band].compress(spectra.whole, axis=1)
        level = power(self._apply(values)) + OUTPUT_FLOOR / len(values) * power(values).sum(axis=0) + TINY
        weighted = values.conj() * (float(1 - (1 - SOUNDING_WEIGHT) * p_sounding) / level)
        self._noise.view(np.float32)[:] *= self._keep
        for row, frame in product(*map(range, values.shape[:2])):
            self._noise[row, row:] += values[row, frame] * weighted[row:, frame]

    def steer(self, direction: Array, healthy: Array) -> None:
        """Pass the unit vector `direction` of the array frame unchanged, and as little noise as can be."""
        used = np.flatnonzero(healthy)
        response = self._steering.vectors(direction[None])[:, 0].T[used]
        scale = len(used) / (self._noise[used, used].real.sum(axis=0) + TINY)
        noise = self._noise * scale.astype(np.complex64)
        noise += self._loading
        if not healthy.all():
            noise = noise[np.ix_(used, used)]
        weights = response.copy()
        weights[:, self._band] = solve_hermitian(noise, response[:, self._band])
        weights = weights.conj()
        self._filter[:] = 0
        self._filter[used] = weights * (1 / ((weights * response).real.sum(axis=0) + TINY))

    def synthesise(self, spectra: Spectra) -> Array:
        """The samples that these frames complete, from the start of the first frame on."""
        done = []
        for frame in scipy.fft.irfft(self._apply(spectra.values)) * self._synthesis:
            self._sum += frame
            done.append(self._sum[: self._hop])
            self._sum = np.concatenate([self._sum[self._hop :], np.zeros(self._hop, np.float32)])
        return np.concatenate(done)

    def _apply(self, values: Array) -> Array:
        return (self._filter[:, None, : values.shape[-1]] * values).sum(axis=0)
