"""Listens for a voice in the strongest directions, with Silero's detector on a beam."""

import itertools

import numpy as np
import onnxruntime
import scipy.fft

from av_localization.audio.bin_model import BAND, HOP, WINDOW, BinModel, powers
from av_localization.core.geometry import Array, normalised
from av_localization.models import VOICE, model_bytes

_FRAME, _CONTEXT = 512, 64
"""The detector takes frames of this many samples, each after the end of the one before."""
_SAME_SOURCE, _SAME_AZIMUTH = np.radians([20, 10])
_CLEAR_VOTES = 5.5
"""Beside the strongest peak, a weaker one is mostly chance."""
_MOST_BEAMS = 12
_NEW_BLOCKS, _KEPT = 8, 0.98
_REVISIT_PENALTY = 0.5
"""How much each block that a source without a voice has been listened to lowers its claim on the next."""
_LEVEL = 0.18


class VoiceDetector:
    def __init__(self, models_folder: str) -> None:
        onnxruntime.disable_telemetry_events()  # For a program that imported it before us.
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
        self.blocks = 0.0
        """How long it has been listened to lately."""
        self.voice = 0.0
        """How much of that time it has had a voice."""
        self._state = [np.zeros((1, 1, 128), np.float32)] * 2
        self._samples = np.zeros(_CONTEXT, np.float32)
        self._overlap = np.zeros(WINDOW - HOP, np.float32)
        self._loudness = 0.0

    def listen(self, frames: Array, detector: VoiceDetector) -> float:
        """The probability of speech in windowed frames (n, WINDOW) that follow the last ones."""
        self.blocks += 1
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
        verdict = float(speech.mean())
        self.voice += 0.3 * (verdict - self.voice)
        return verdict


class BeamScheduler:
    """The detector is the dearest part of the sound stage, so it mostly hears one source in a block."""

    def __init__(self, model: BinModel, window: Array, detector: VoiceDetector, duty: float) -> None:
        self._model, self._detector = model, detector
        self._enough = duty / (1 - _KEPT)
        self._beams: list[Beam] = []
        overlap = window**2 + np.pad(window[HOP:] ** 2, (0, HOP)) + np.pad(window[:-HOP] ** 2, (HOP, 0))
        self._synthesis = window / overlap

    def listen(self, spectra: Array, whitened: Array, peaks: Array, votes: Array) -> Array:
        """The probability of speech at each of the peaks (N, 3), or NaN where it did not listen.

        `spectra` is (M, frames, all bins), and `whitened` (bins, frames, M) the same within the band.
        """
        speech = np.full(len(peaks), np.nan)
        for index, beam in self._choose(peaks, votes).items():
            speech[index] = beam.listen(self._frames(spectra, whitened, beam.direction), self._detector)
        return speech

    def _frames(self, spectra: Array, whitened: Array, direction: Array) -> Array:
        signature = self._model.signatures(direction[None])
        norm = powers(signature)
        sound = (whitened @ signature.conj().swapaxes(1, 2))[..., 0] / norm
        # Bins that belong to other sources are turned down, or their voices would be this one's.
        match = np.abs(sound) ** 2 * norm / (powers(whitened) + np.float32(1e-30))
        full = np.zeros(spectra.shape[1:], np.complex64)
        full[:, BAND] = (sound * match).T
        # Below the band no direction can be told, but the voice's pitch is there.
        full[:, : BAND.start] = spectra[self._model.used.argmax(), :, : BAND.start] * 0.5
        return scipy.fft.irfft(full) * self._synthesis

    def _choose(self, peaks: Array, votes: Array) -> dict[int, Beam]:
        """The peak with the best claim, and the next one if that is new or a voice; each with its beam."""
        count = 1 + np.count_nonzero(votes[1:] > _CLEAR_VOTES)
        beams = self._beams_at(peaks[:count])
        claims = {
            k: votes[k] / (1 + _REVISIT_PENALTY * beam.blocks * (1.1 - beam.voice))
            for k, beam in enumerate(beams)
            if beam not in beams[:k]
        }
        first, *others = sorted(claims, key=claims.__getitem__, reverse=True)
        chosen = {first: beams[first]}
        chosen |= {k: beams[k] for k in others[:1] if beams[k].blocks < _NEW_BLOCKS or beams[k].voice > 0.5}
        for index, beam in chosen.items():
            beam.direction = peaks[index]
        self._beams = list(dict.fromkeys([*chosen.values(), *self._beams]))[:_MOST_BEAMS]
        for beam in self._beams:
            beam.blocks *= _KEPT
        return {index: beam for index, beam in chosen.items() if beam.blocks < self._enough}

    def _beams_at(self, peaks: Array) -> list[Beam]:
        """The echoes of floor and ceiling have their source's azimuth, and share its beam."""
        known = np.array([*(beam.direction for beam in self._beams), *peaks])
        level = normalised(known[:, :2])
        near = self._model.apart(peaks[:, None], known) < _SAME_SOURCE
        near |= level[len(self._beams) :] @ level.T > np.cos(_SAME_AZIMUTH)
        beams = list(self._beams)
        for peak, row in zip(peaks, near.tolist(), strict=True):
            beams.append(next(itertools.compress(beams, row), None) or Beam(peak))
        return beams[len(self._beams) :]
