"""Notices, while tracking, that voices do not come from the faces that talk."""

import math
from collections import deque

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.config.rig import Rig
from av_localization.core.evidence import FaceEvidence, OnsetEvidence, face_places
from av_localization.core.geometry import Array, Pose, angles, normalised, wrap
from av_tracker.core.filter import Scan, View

DISAGREEMENT = (
    "Voices and faces disagree: lips move while the voice comes from another direction. The array is turned "
    "or mirrored, or its channels are in another order. Run `avtrack calibrate` on a recording of one talker."
)
NEAR = math.radians(15)
"""In a loud room, another source draws a voice's peaks this far aside."""
_VOICED_STEPS = 50
"""This many steps in a row must have had a voice and a face, but hardly ever in one place."""
_RARELY = 0.1
_READINGS, _READING_EVERY_S = 240, 0.25
_SPEECH_S, _PAUSE_S = 0.15, 0.35
"""A reading this soon after a voice is of speech, and one this late is of a pause."""
_SECTORS = np.radians(np.arange(0, 360, 30))
_SIGNIFICANT, _LEAST_FACTOR = 3.0, 1.25
"""By how many standard errors, and by what factor, a talking mouth changes more than in the pauses."""


class Agreement:
    """A voice elsewhere is no fault: it may be a radio's. The fault is a mouth that keeps time with it."""

    def __init__(self, rig: Rig) -> None:
        self._model = rig.array and BinModel(rig.array, np.ones(len(rig.array.channels), bool))
        self._near = NEAR + math.radians(rig.camera.residual_deg)
        self._agreed: deque[bool] = deque(maxlen=_VOICED_STEPS)
        self._mouths: dict[int, deque[tuple[float, float, float]]] = {}
        """For each face in view: the time, the voice's azimuth or NaN, and the mouth's change."""
        self._voiced_at, self._azimuth = -math.inf, math.nan

    @property
    def faults(self) -> list[str]:
        apart = len(self._agreed) == _VOICED_STEPS
        return [DISAGREEMENT] if apart and any(map(_keeps_time, self._mouths.values())) else []

    def take(self, scan: Scan) -> None:
        sound, views = scan.sound_of(OnsetEvidence), scan.views_of(FaceEvidence)
        if not (self._model and sound and len(sound.peaks)) or scan.robot_speaking:
            return
        voices = sound.peaks[sound.voiced > 0.5]
        if len(voices):
            self._voiced_at = scan.time
            self._azimuth = float(angles(scan.array_pose.rotate(voices[0]))[0])
        for view in views:
            self._read_lips(view.sight, scan.time - self._voiced_at)
        if len(voices) and views and len(faces := _faces(views[-1], scan.array_pose)):
            self._agreed.append(bool(self._model.apart(faces[:, None], voices).min() < self._near))
        if sum(self._agreed) > _RARELY * _VOICED_STEPS:
            # A mouth that kept time with its own voice must not be held against the next talker.
            self._agreed.clear()
            self._mouths.clear()

    def _read_lips(self, sight: FaceEvidence, silence: float) -> None:
        self._mouths = {f.id: self._mouths.get(f.id) or deque(maxlen=_READINGS) for f in sight.faces}
        for face in sight.faces:
            readings = self._mouths[face.id]
            due = not readings or sight.time - readings[-1][0] > _READING_EVERY_S
            if due and not math.isnan(face.mouth_change) and not _SPEECH_S < silence < _PAUSE_S:
                readings.append(
                    (sight.time, self._azimuth if silence <= _SPEECH_S else math.nan, face.mouth_change)
                )


def _keeps_time(readings: deque[tuple[float, float, float]]) -> bool:
    """Whether, for any sector of azimuth, the mouth moves more while a voice is there: a rank-sum test."""
    _, azimuths, changes = np.reshape(readings, (-1, 3)).T
    for there in np.abs(wrap(np.nan_to_num(azimuths) - _SECTORS[:, None])) < _SECTORS[1]:
        speech = there & np.isfinite(azimuths)
        pairs = speech.sum() * (~speech).sum()
        if pairs and np.median(changes[speech]) > _LEAST_FACTOR * np.median(changes[~speech]):
            excess = np.sum(changes[speech, None] > changes[~speech]) - pairs / 2
            if excess > _SIGNIFICANT * math.sqrt(pairs * (len(changes) + 1) / 12):
                return True
    return False


def _faces(view: View[FaceEvidence], array_pose: Pose) -> Array:
    """The directions (N, 3) of a picture's faces in the array frame."""
    sight, camera = view.sight, view.camera_pose
    if camera is None or not sight.faces:
        return np.zeros((0, 3))
    points = face_places([face.extent for face in sight.faces], sight.lens)
    return normalised((array_pose.inverse() @ camera).apply(points))
