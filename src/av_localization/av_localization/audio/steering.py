"""How a sound from one direction, and diffuse sound, arrive at the microphones."""

import numpy as np

from av_localization.audio.sofa import read_responses
from av_localization.config.rig import MicrophoneArray
from av_localization.core.geometry import Array, lengths

SOUND_SPEED = 343.0
ALL = slice(None)


class Steering:
    """The array's response at fixed frequencies (Hz), in the array frame.

    Measured responses are kept as their ratio to the free field. That ratio changes slowly with direction,
    so the nearest measurement serves for the directions in between.
    """

    def __init__(self, array: MicrophoneArray, frequencies: Array) -> None:
        self.offsets = array.offsets
        self.frequencies = frequencies
        self._leads = np.repeat(self.offsets.T / SOUND_SPEED, 2, axis=1)
        self._angular = np.column_stack([2 * np.pi * frequencies, 0 * frequencies + 1]).astype(np.float32)
        self._measured: Array | None = None
        if array.responses:
            responses = read_responses(array.responses, len(self.offsets))
            vectors = responses.at(frequencies)
            vectors /= np.sqrt(np.mean(np.abs(vectors) ** 2, axis=-1, keepdims=True))
            self._ratios = (vectors / self.vectors(responses.directions)).astype(np.complex64)
            self._measured = responses.directions

    def vectors(self, directions: Array, bins: Array | slice = ALL) -> Array:
        """Steering vectors (..., K, N, M), complex64, with |a|² = M, for distant sources at (..., N, 3).

        `bins` (..., K) picks the frequencies. As cos x = sin(x + π/2), one product and one sine give them.
        """
        *batch, count, _ = directions.shape
        terms = np.empty((*batch, 2, count * len(self.offsets) * 2), np.float32)
        terms[..., 0, :] = (directions @ self._leads).reshape(*batch, -1)
        terms[..., 1, ::2], terms[..., 1, 1::2] = np.pi / 2, 0
        phases = self._angular[bins] @ terms
        vectors = np.sin(phases, out=phases).view(np.complex64)
        vectors = vectors.reshape(*phases.shape[:-1], count, len(self.offsets))
        if self._measured is not None:
            nearest = (directions @ self._measured.T).argmax(axis=-1)
            vectors *= self._ratios[np.arange(len(self._ratios))[bins][..., None], nearest[..., None, :]]
        return vectors

    def diffuse_coherence(self) -> Array:
        """(bins, M, M) for sound that comes equally from everywhere. Complex for measured responses."""
        if self._measured is not None:
            vectors = self.vectors(self._measured)
            return vectors.swapaxes(1, 2) @ vectors.conj() / len(self._measured)
        distances = lengths(self.offsets[:, None] - self.offsets)
        return np.sinc(2 * self.frequencies[:, None, None] * distances / SOUND_SPEED)
