"""What calibration and its running check both read from the evidence."""

import numpy as np

from av_localization.evidence import SoundEvidence
from av_localization.geometry import Array

CLEAR_VOTES = 5.0


def voice_strengths(sound: SoundEvidence) -> Array:
    """For each peak, from 0 to 1: how surely a voice sounds there."""
    return np.fmax(sound.voice, 0) * (sound.votes > CLEAR_VOTES)
