"""How a sound from one direction, and diffuse sound, arrive at the microphones."""

import numpy as np

from av_localization.geometry import Array, lengths
from av_localization.rig import MicrophoneArray

SOUND_SPEED = 343.0


class Steering:
    """The array's response at fixed frequencies (Hz), in the array frame."""

    def __init__(self, array: MicrophoneArray, frequencies: Array) -> None:
        self.offsets = array.offsets
        self.frequencies = frequencies

    def vectors(self, directions: Array) -> Array:
        """Steering vectors (bins, N, M), complex64, with |a|² = M, for distant sources at (N, 3)."""
        lead = (directions @ self.offsets.T / SOUND_SPEED).astype(np.float32)
        phase = (2 * np.pi * self.frequencies).astype(np.float32)[:, None, None] * lead
        vectors = np.empty(phase.shape, np.complex64)
        vectors.real, vectors.imag = np.cos(phase), np.sin(phase)
        return vectors

    def diffuse_coherence(self) -> Array:
        """(bins, M, M) for sound that comes equally from everywhere."""
        distances = lengths(self.offsets[:, None] - self.offsets)
        return np.sinc(2 * self.frequencies[:, None, None] * distances / SOUND_SPEED)
