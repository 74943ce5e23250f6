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


def with_quarter_turns(vectors: Array) -> Array:
    """Complex rows (..., N, M) as real ones (..., 2 N, 2 M), each followed by itself times i.

    A complex product is then a real one, which for small matrices is three times as fast.
    """
    rows = np.empty((*vectors.shape[:-1], 2, vectors.shape[-1]), np.complex64)
    rows[..., 0, :], rows[..., 1, :] = vectors, 1j * vectors
    return rows.view(np.float32).reshape(*vectors.shape[:-2], -1, 2 * vectors.shape[-1])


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
        self._whitening = with_quarter_turns(whitening)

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

    def whiten(self, snapshots: Array, bins: Array | slice = ALL) -> Array:
        """(bins, N, all microphones) to (bins, N, used ones), in which diffuse sound is white."""
        return (np.ascontiguousarray(snapshots).view(np.float32) @ self._whitening[bins]).view(np.complex64)

    def signatures(self, directions: Array, bins: Array | slice = ALL) -> Array:
        """Whitened steering vectors, not yet of unit length, shaped as by `Steering.vectors`."""
        return self.whiten(self._steering.vectors(directions, bins), bins)

    def match(self, snapshots: Array, directions: Array, bins: Array | slice = ALL) -> Array:
        """c (..., K, N) for unit snapshots (..., K, used microphones) in those bins, and (..., N, 3)."""
        signatures = self.signatures(directions, bins)
        return np.abs(signatures @ snapshots.conj()[..., None])[..., 0] ** 2 / powers(signatures)

    def log_ratio(self, match: Array) -> Array:
        """Of a direct path against diffuse sound alone: log (1 - g)(1 - g c)⁻ᴹ."""
        tempering = min(_MOST_DIMENSIONS / self.count, 1)
        logs = np.log(1 / _DIRECT_SHARE - match)
        logs *= -tempering * self.count
        logs += tempering * (math.log(1 - _DIRECT_SHARE) - self.count * math.log(_DIRECT_SHARE))
        return logs

    def likelihood_ratio(self, match: Array) -> Array:
        """Under diffuse sound its mean is 1."""
        return np.exp(self.log_ratio(match))

    def apart(self, a: Array, b: Array) -> Array:
        """How different two directions sound: their angle at best, and 0 for mirror images."""
        return lengths((a - b) @ self._metric)
