"""The default sound stage."""

import numpy as np

from av_localization.audio.bin_model import BAND, HOP, WINDOW, BinModel
from av_localization.audio.block import Block
from av_localization.audio.onsets import OnsetPicker
from av_localization.audio.search import DirectionSearch
from av_localization.audio.stft import Stft
from av_localization.audio.voice import BeamScheduler, VoiceDetector
from av_localization.config.rig import Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import OnsetEvidence
from av_localization.core.geometry import Array
from av_localization.core.time import went_back

_VOTES_TO_LISTEN = 2.5


class OnsetStage:
    """Finds the snapshots with a clear direct path, the directions they point to, and voices there."""

    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        assert rig.array
        self.settings = settings
        self._array = rig.array
        self._stft = Stft(WINDOW, HOP)
        self._detector = VoiceDetector(settings.models_folder) if settings.sound.voice_detector else None
        self._use(np.ones(len(rig.array.channels), bool))
        self._time = -np.inf

    def _use(self, microphones: Array) -> None:
        self._model = BinModel(self._array, microphones)
        self._search = DirectionSearch(self._model)
        self._reset()

    def _reset(self) -> None:
        self._picker = OnsetPicker(len(self._model.frequencies), self._model.count)
        self._listener = self._detector and BeamScheduler(
            self._model, self._stft.window, self._detector, self.settings.sound.voice_duty
        )

    def process(self, block: Block) -> OnsetEvidence:
        if went_back(block.time, self._time):
            self._reset()
        self._time = block.time
        spectra = self._stft.push(block)
        microphones = block.healthy.astype(np.float32)
        if microphones.sum() < 2 or spectra.whole.sum() < 2:
            return OnsetEvidence(block.time, microphones=microphones)
        if (block.healthy != self._model.used).any():
            self._use(block.healthy)

        values = spectra.values if spectra.whole.all() else spectra.values[:, spectra.whole]
        whitened = self._model.whiten(values[..., BAND].T)
        snapshots, onsets = self._picker.pick(whitened)
        spectrum, peaks, votes = self._search.run(snapshots, onsets)

        voice = np.full(len(peaks), np.nan, np.float32)
        clear = np.count_nonzero(votes > _VOTES_TO_LISTEN)
        if self._listener and clear:
            voice[:clear] = self._listener.listen(values, whitened, peaks[:clear], votes[:clear])
        return OnsetEvidence(
            block.time,
            spectrum,
            microphones,
            snapshots=snapshots.view(np.float32),
            onsets=onsets,
            peaks=peaks.astype(np.float32),
            votes=votes,
            voice=voice,
            playing=block.playing,
        )
