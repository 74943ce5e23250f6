"""Listens for a voice in the strongest directions, with Silero's detector on a beam."""

import numpy as np
import onnxruntime
import scipy.fft

from av_localization.audio.bin_model import BAND, HOP, WINDOW, BinModel, powers
from av_localization.geometry import Array
from av_localization.models import VOICE, model_bytes

BEAMS = 2
_FRAME, _CONTEXT = 512, 64
"""The detector takes frames of this many samples, each after the end of the one before."""
_SAME_SOURCE = np.radians(20)
_LEVEL = 0.18


class VoiceDetector:
    def __init__(self, models_folder: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model_bytes(VOICE, models_folder), options)

    def run(self, frames: Array, state: list[Array]) -> tuple[Array, list[Array]]:
        """The probability of speech in each of (n, context + frame), and the state to go on from."""
        speech, *state = self._session.run(None, {"input": frames, "h": state[0], "c": state[1]})
        return speech, state


class Beam:
    """One source's sound, and the detector's memory of it."""

    def __init__(self, direction: Array) -> None:
        self.direction = direction
        self._state = [np.zeros((1, 1, 128), np.float32)] * 2
        self._samples = np.zeros(_CONTEXT, np.float32)
        self._overlap = np.zeros(WINDOW - HOP, np.float32)
        self._loudness = 0.0

    def listen(self, frames: Array, detector: VoiceDetector) -> float:
        """The probability of speech in windowed frames (n, WINDOW) that follow the last ones."""
        frames[1:, : WINDOW - HOP] += frames[:-1, HOP:]
        frames[0, : WINDOW - HOP] += self._overlap
        self._overlap = frames[-1, HOP:]
        sound = frames[:, :HOP].ravel()
        # The detector is deaf to quiet speech, and gain must not matter.
        self._loudness = max(0.99 * self._loudness, float(np.sqrt(sound @ sound / len(sound))), 1e-12)
        samples = np.concatenate([self._samples, sound * (_LEVEL / self._loudness)])
        starts = range(0, len(samples) - _CONTEXT - _FRAME + 1, _FRAME)
        self._samples = samples[len(starts) * _FRAME :]
        if not starts:
            return np.nan
        pieces = np.stack([samples[start : start + _CONTEXT + _FRAME] for start in starts])
        speech, self._state = detector.run(pieces, self._state)
        return float(speech.mean())


class VoiceListener:
    def __init__(self, model: BinModel, window: Array, detector: VoiceDetector) -> None:
        self._model, self._detector = model, detector
        self._beams: list[Beam] = []
        overlap = window**2 + np.pad(window[HOP:] ** 2, (0, HOP)) + np.pad(window[:-HOP] ** 2, (HOP, 0))
        self._synthesis = window / overlap

    def listen(self, spectra: Array, whitened: Array, directions: Array) -> tuple[Array, Array]:
        """For each of (B, 3), the probability of speech and the share of the sound that comes from there.

        `spectra` is (M, frames, all bins), and `whitened` (bins, frames, M) the same within the band.
        """
        signatures = self._model.signatures(directions)
        norms = powers(signatures)[:, None]
        beams = whitened @ signatures.conj().swapaxes(1, 2) / norms
        match = np.abs(beams) ** 2 * norms / (powers(whitened)[..., None] + np.float32(1e-30))
        # Below the band no direction can be told, but the voice's pitch is there.
        full = np.zeros((len(directions), *spectra.shape[1:]), np.complex64)
        full[..., : BAND.start] = spectra[self._model.used.argmax(), :, : BAND.start] * 0.5
        full[..., BAND] = (beams * match).T
        frames = scipy.fft.irfft(full) * self._synthesis
        speech = [
            self._beam(d).listen(sound, self._detector) for d, sound in zip(directions, frames, strict=True)
        ]
        level = powers(whitened)
        return np.array(speech), np.einsum("bf,bfk->k", level, match) / (level.sum() + 1e-30)

    def _beam(self, direction: Array) -> Beam:
        """The beam that was on this source before, or a new one. The least recently used is dropped."""
        known = (beam for beam in self._beams if self._model.apart(beam.direction, direction) < _SAME_SOURCE)
        beam = next(known, None) or Beam(direction)
        beam.direction = direction
        self._beams = [beam, *(other for other in self._beams if other is not beam)][:6]
        return beam
