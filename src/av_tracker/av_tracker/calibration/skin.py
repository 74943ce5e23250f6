"""Fits the skin colour model of Asoh's method to the faces in a recording."""

from typing import Any

import numpy as np

from av_localization.core.inputs import Frame
from av_localization.errors import InputError
from av_localization.vision.asoh import chromaticity
from av_localization.vision.detectors import FaceDetector
from av_tracker.calibration.observations import LONGEST_S
from av_tracker.core.settings import Settings
from av_tracker.recordings.protocol import Recording

INTERVAL_S = 0.5
LEAST_FACES = 5
LEAST_STD = np.array([0.025, 0.012])
"""Room for other people and other light than those of the recording."""


def learn_skin(recording: Recording, settings: Settings) -> dict[str, Any]:
    """The `skin_` settings of `asoh_stages`, from the cheeks and noses of the faces that are found."""
    detector, colours, due = FaceDetector(settings), [], -np.inf
    for item in recording.inputs():
        if item.time > LONGEST_S:
            break
        if isinstance(item, Frame) and item.time >= due:
            due = item.time + INTERVAL_S
            for face in (face for face in detector.find(item.image) if face.score > 0.6):
                u = np.clip(face.u + face.width * np.linspace(-0.25, 0.25, 8), 0, item.lens.width - 1)
                v = np.clip(face.v + face.width * np.linspace(0.1, 0.3, 4), 0, item.lens.height - 1)
                colours.append(chromaticity(item.image[np.ix_(v.astype(int), u.astype(int))]).reshape(-1, 2))
    if len(colours) < LEAST_FACES:
        raise InputError("Too few faces were seen to learn skin from. Record people who face the camera.")
    samples = np.concatenate(colours).astype(float)
    covariance = np.cov(samples.T) + np.diag(LEAST_STD**2)
    std = np.sqrt(np.diag(covariance))
    return {
        "skin_mean": samples.mean(axis=0).round(4).tolist(),
        "skin_std": std.round(4).tolist(),
        "skin_correlation": round(float(covariance[0, 1] / std.prod()), 3),
    }
