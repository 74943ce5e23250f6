"""What calibration and its running check both read from the evidence."""

import numpy as np

from av_localization.evidence import FACE_WIDTH_M, SoundEvidence
from av_localization.geometry import Array
from av_localization.vision.lens import Lens

CLEAR_VOTES = 5.0


def face_points(lens: Lens, pixels: Array, widths: Array) -> Array:
    """Faces (N, 3) in the camera frame, each on its ray at the depth that its width gives."""
    rays = lens.rays(pixels)
    return rays * (lens.fx * FACE_WIDTH_M / widths / rays[:, 0])[:, None]


def voice_strengths(sound: SoundEvidence) -> Array:
    """For each peak, from 0 to 1: how surely a voice sounds there."""
    return np.nan_to_num(sound.voice) * (sound.votes > CLEAR_VOTES)
