"""The γ model for one time-frequency bin, shared by the default sound stage and the default filter.

A bin's snapshot z is one plane wave in diffuse sound: its covariance is γ a aᴴ + σ Γ. Whitened by Γ and
scaled to unit length, z no longer depends on the level, and all that it says about a direction is the
match c = |aᴴz|² with that direction's steering vector, whitened and scaled likewise.
"""

import math

import numpy as np

from av_localization.audio.block import RATE
from av_localization.audio.steering import ALL, Steering
from av_localization.config.rig import MicrophoneArray
from av_localization.core.geometry import Array, lengths

WINDOW, HOP = 512, 320
BAND = slice(6, 174)
"""The bins from 190 to 5400 Hz."""
LOADING = 0.03
"""The share of noise that differs between microphones. It also allows for their unequal gains."""
_DIRECT_SHARE = 0.86
"""γ / (γ + σ) along a, after whitening, in a bin in which the direct path leads."""
_USUAL_RISE = 5.0
_MOST_DIMENSIONS = 16
"""More microphones than this are not independent witnesses, and their ratio would overflow."""


def powers(vectors: Array) -> Array:
    """|v|² along the last axis of a contiguous complex64 array."""
    parts = vectors.view(np.float32)
    return np.einsum("...i,...i->...", parts, parts)


def trust(rises: Array) -> Array:
    """The relative odds that a snapshot is a direct path, which grow with the rise of its power."""
    return np.sqrt(np.minimum(np.abs(rises) / _USUAL_RISE, 3))


class Matrices:
    """Complex matrices (n, I, J), kept as real ones: small real products are three times as fast."""

    def __init__(self, matrices: Array) -> None:
        rows = np.ascontiguousarray(np.stack([matrices, 1j * matrices], axis=2), np.complex64)
        self._real = rows.reshape(len(rows), -1, rows.shape[-1]).view(np.float32)

    def times(self, vectors: Array, which: Array | slice = ALL) -> Array:
        """`vectors @ matrices[which]`, for contiguous complex64 (n, N, I)."""
        return (vectors.view(np.float32) @ self._real[which]).view(np.complex64)


class BinModel:
    """For the microphones that the mask `used` (M,) keeps. Directions are unit vectors in the array frame."""

    def __init__(self, array: MicrophoneArray, used: Array) -> None:
        self.used = used
        self.count = int(used.sum())
        self._steering = Steering(array, np.fft.rfftfreq(WINDOW, 1 / RATE)[BAND])
        self.frequencies = self._steering.frequencies
        coherence = self._steering.diffuse_coherence()[:, used][:, :, used] + LOADING * np.eye(self.count)
        whitening = np.zeros((len(coherence), len(used), self.count), complex)
        whitening[:, used] = np.linalg.inv(np.linalg.cholesky(coherence)).swapaxes(1, 2)
        self._whitening = Matrices(whitening)

        extents, axes = np.linalg.eigh(np.cov(array.offsets[used].T, bias=True))
        extents = np.sqrt(np.maximum(extents, 0))
        self.radius = float(extents[-1])
        """The microphones' standard deviation along their widest axis, in metres."""
        # A head's shadow tells above from below, but to two ears ahead and behind sound too much alike.
        is_shadowed = array.responses and extents[1] > 0.05 * self.radius
        self.extents = np.maximum(extents / self.radius, 0.5 if is_shadowed else 0)
        """How wide the array is along each of `axes`, rising to 1."""
        self.axes = axes.T
        self._metric = axes * self.extents

    def whiten(self, snapshots: Array) -> Array:
        """(bins, N, all microphones) to (bins, N, used ones), in which diffuse sound is white."""
        return self._whitening.times(np.ascontiguousarray(snapshots))

    def signatures(self, directions: Array, bins: Array | slice = ALL) -> Array:
        """Whitened steering vectors, not yet of unit length, shaped as by `Steering.vectors`."""
        return self._whitening.times(self._steering.vectors(directions, bins), bins)

    def match(self, snapshots: Array, directions: Array, bins: Array | slice = ALL) -> Array:
        """c (bins, N, R) for unit snapshots (bins, R, used microphones)."""
        signatures = self.signatures(directions, bins)
        return np.abs(signatures @ snapshots.conj().swapaxes(-1, -2)) ** 2 / powers(signatures)[..., None]

    def log_ratio(self, match: Array) -> Array:
        """Of a direct path against diffuse sound alone: log (1 - g)(1 - g c)⁻ᴹ."""
        tempering = min(_MOST_DIMENSIONS / self.count, 1)
        return tempering * math.log(1 - _DIRECT_SHARE) - tempering * self.count * np.log(
            1 - _DIRECT_SHARE * match
        )

    def likelihood_ratio(self, match: Array) -> Array:
        """Under diffuse sound its mean is 1."""
        return np.exp(self.log_ratio(match))

    def apart(self, a: Array, b: Array) -> Array:
        """How different two directions sound: their angle at best, and 0 for mirror images."""
        return lengths((a - b) @ self._metric)
