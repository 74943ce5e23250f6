"""How late the picture is, going by the head's own motion, which is sharper than going by the sound."""

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from av_localization.core.geometry import Array, lengths
from av_tracker.calibration.matching import face_directions
from av_tracker.calibration.observations import Observations

DELAYS = np.arange(-50, 101) / 100
"""The delays that are tried, in seconds."""
_STRIDE = 5
"""Pictures between the samples of a second difference: a third of a second."""
_LEAST_CONTRAST = 1.15


def delay_from_head(seen: Observations) -> float | None:
    """The delay at which faces move most smoothly through the room; None if the head hardly turned.

    With a wrong delay, every start and stop of the head shows as a jerk of the face.
    """
    times = np.array(list(seen.poses))
    head = Slerp(times, Rotation.from_matrix([array.rotation for array, _ in seen.poses.values()]))
    jerks = np.full(len(DELAYS), 1e-9)
    for path in seen.paths():
        directions = face_directions(seen, path)
        for index, delay in enumerate(DELAYS):
            jerks[index] += _jerk(head(np.clip(path.times - delay, times[0], times[-1])).apply(directions))
    best = jerks.argmin()
    clear = jerks[np.abs(DELAYS - DELAYS[best]) > 0.2].min() > _LEAST_CONTRAST * jerks[best]
    return float(DELAYS[best]) if clear and 0 < best < len(DELAYS) - 1 else None


def _jerk(directions: Array) -> float:
    s = _STRIDE
    return float(lengths(directions[2 * s :] - 2 * directions[s:-s] + directions[: -2 * s]).sum())
