"""Asoh et al., section 3.2: the spatial covariance that the audio likelihood is computed from."""

import numpy as np

from av_localization.audio.block import Block
from av_localization.audio.steering import Steering
from av_localization.audio.stft import Stft
from av_localization.config.rig import MicrophoneArray, Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import CovarianceEvidence
from av_localization.core.geometry import Array, unit_vectors

WINDOW, HOP = 512, 128
BAND_HZ = (800, 3000)
POWER = 2.0
"""What the model expects at a microphone from one source with γ = 1 in noise with σ = 1."""
DIRECTIONS = 120
DIRECTION_STEP = 2 * np.pi / DIRECTIONS
HORIZON = unit_vectors(np.arange(DIRECTIONS) * DIRECTION_STEP)


def band_steering(array: MicrophoneArray) -> Steering:
    """The array's response at the frequencies of the covariance."""
    stft = Stft(WINDOW, HOP)
    return Steering(array, stft.frequencies[stft.band(*BAND_HZ)])


def spatial_covariance(z: Array) -> Array:
    """C = (1/N) Σ z zᴴ, (bins, M, M), from spectra (bins, M, N)."""
    return z @ z.conj().swapaxes(1, 2) / z.shape[2]


def at_fixed_power(covariance: Array, microphones: int) -> Array:
    """Each bin's covariance scaled to `POWER` at a microphone, so that the level is immaterial."""
    power = np.trace(covariance, axis1=1, axis2=2).real / microphones
    return covariance / np.maximum(power / POWER, 1e-30)[:, None, None]


def estimated_gamma(covariance: Array, vectors: Array) -> Array:
    """γ̂ = aᴴ C a / |a|⁴, (bins, N), for steering vectors (bins, N, M)."""
    conjugate = vectors.conj()
    power = np.einsum("fnm,fnm->fn", conjugate @ covariance, vectors).real
    return power / np.einsum("fnm,fnm->fn", conjugate, vectors).real ** 2


class CovarianceStage:
    """Gives C at a fixed power, with zeros for a faulty microphone, or no C for a block without sound."""

    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        assert rig.array
        self._frames = settings.asoh_stages.frames
        self._stft = Stft(WINDOW, HOP)
        self._band = self._stft.band(*BAND_HZ)
        self._vectors = band_steering(rig.array).vectors(HORIZON)

    def process(self, block: Block) -> CovarianceEvidence:
        spectra = self._stft.push(block)
        microphones = block.healthy.astype(np.float32)
        frames = np.flatnonzero(spectra.whole)[-self._frames :]
        z = spectra.values[:, frames, self._band].transpose(2, 0, 1) * microphones[:, None]
        if len(frames) < self._frames or microphones.sum() < 2 or not z.any():
            return CovarianceEvidence(block.time, np.zeros((1, DIRECTIONS), np.float32), microphones)
        covariance = at_fixed_power(spatial_covariance(z), int(microphones.sum())).astype(np.complex64)
        share = estimated_gamma(covariance, self._vectors).mean(axis=0) / POWER
        parts = np.stack([covariance.real, covariance.imag], axis=-1)
        return CovarianceEvidence(block.time, share[None], microphones, covariance=parts)
