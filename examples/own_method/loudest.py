"""A method of one's own: SRP-PHAT on the horizon, and one track at its peak. `loudest.yaml` selects it."""

from dataclasses import dataclass

import numpy as np

from av_localization.audio.block import Block
from av_localization.audio.steering import Steering
from av_localization.audio.stft import Stft
from av_localization.config.rig import Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import SoundEvidence
from av_localization.core.geometry import angles, unit_vectors
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.filter import Scan
from av_tracker.core.settings import Settings

HORIZON = unit_vectors(np.radians(np.arange(0, 360, 2)))


@dataclass(frozen=True, eq=False)
class PeakEvidence(SoundEvidence):
    azimuth: float = 0.0
    """In the array frame."""
    coherence: float = 0.0


class BeamPowerStage:
    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        self._stft = Stft(512, 256)
        self._band = self._stft.band(500, 4000)
        self._vectors = Steering(rig.array, self._stft.frequencies[self._band]).vectors(HORIZON)

    def process(self, block: Block) -> PeakEvidence:
        spectra = self._stft.push(block).values[..., self._band].transpose(2, 0, 1)
        beams = self._vectors.conj() @ np.exp(1j * np.angle(spectra)) / len(block.samples)
        power = np.mean(np.abs(beams) ** 2, axis=(0, 2))
        azimuth, _ = angles(HORIZON[power.argmax()])
        return PeakEvidence(block.time, power[None], block.healthy, float(azimuth), float(power.max()))


class LoudestFilter:
    def __init__(self, rig: Rig, settings: Settings, rng: np.random.Generator) -> None:
        self.settings = settings

    def step(self, scan: Scan) -> Estimate:
        sound, tracks = scan.sound_of(PeakEvidence), ()
        if sound and sound.coherence > self.settings.custom["least_coherence"]:
            azimuth, elevation = map(float, angles(scan.array_pose.rotate(unit_vectors(sound.azimuth))))
            tracks = (Track(1, azimuth, elevation, p_exists=1, p_sounding=1, p_human=1, p_speech=1),)
        return Estimate(scan.time, scan.array_pose, scan.camera_pose, tracks)

    def finish(self) -> None:
        """No estimate is owed at the end."""
