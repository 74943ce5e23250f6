"""Finds the units and the signs in which the head's joints would explain the picture's motion."""

from collections import deque
from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from av_localization.core.evidence import SoundEvidence
from av_localization.core.geometry import Array
from av_tracker.tf.joints import RADIAN, Joints, Scales

_CLEARLY = 1.15
_SOUNDS = 120
_COLUMNS = 72


class JointScales:
    """A mirrored picture also turns the opposite way, so a reversed pan needs the sound to bear it out."""

    def __init__(self, joints: Joints) -> None:
        self.joints = joints
        self._sounds: deque[tuple[float, Array]] = deque(maxlen=_SOUNDS)

    def hear(self, sound: SoundEvidence) -> None:
        if sound.spectrum.size:
            self._sounds.append((sound.time, sound.spectrum))

    def search(
        self, times: Array, mount: Array, misfit: Callable[[Array], float], enough: float
    ) -> Scales | None:
        """The least change to the scales whose `misfit` is under `enough` and near to the best.

        `misfit` judges the camera's summed rotations (N, 3) at `times`. `mount` is its rotation on the head.
        """
        pan, tilt = self.joints.scales
        misfits = {}
        for unit, pan_sign, tilt_sign in product((1, RADIAN, 1 / RADIAN), (1, -1), (1, -1)):
            scales = pan * unit * pan_sign, tilt * unit * tilt_sign
            heads = Rotation.from_euler("ZY", self.joints.angles(times, scales))
            turns = (heads[:-1].inv() * heads[1:]).as_rotvec() @ mount
            misfits[scales] = misfit(np.cumsum(np.vstack([np.zeros(3), turns]), axis=0))
        limit = min(enough, _CLEARLY * min(misfits.values()))
        return next((scales for scales in misfits if misfits[scales] <= limit), None)

    def sound_agrees(self, scales: Scales) -> bool | None:
        """Whether sounds stand stiller in the room with this sign of the pan; None if it is unclear."""
        if not self._sounds:
            return True
        times, spectra = zip(*self._sounds, strict=True)
        profiles = np.max(spectra, axis=1) ** 2
        azimuths = np.linspace(0, 2 * np.pi, profiles.shape[1], endpoint=False)
        pans = self.joints.angles(np.array(times), scales)[:, :1]
        # Σ (Σ_t power at an azimuth of the room)² is largest when each source stays in its place.
        columns = (np.rint((azimuths + sign * pans) / (2 * np.pi) * _COLUMNS) % _COLUMNS for sign in (1, -1))
        this, other = (np.sum(np.bincount(c.astype(int).ravel(), profiles.ravel()) ** 2) for c in columns)
        return True if this > _CLEARLY * other else False if other > _CLEARLY * this else None
