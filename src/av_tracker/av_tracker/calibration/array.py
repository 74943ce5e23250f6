"""For a rig with a camera pose: how the array is really turned, and how late the picture is.

A turn is an orthogonal matrix that takes the rig's axes to the true ones. It may be a mirroring.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from av_localization.audio.bin_model import BinModel
from av_localization.audio.block import STEP_S
from av_localization.config.rig import MicrophoneArray, Rig
from av_localization.core.evidence import OnsetEvidence
from av_localization.core.geometry import Array, Pose, angles, lengths, normalised, wrap
from av_localization.errors import InputError
from av_tracker.calibration.matching import FLIPS, Matches, find_matches
from av_tracker.calibration.observations import LEAST_SPEECH_S, Observations

LEAST_SWEEP = np.radians(12)
"""How far the talker must move round the array. Less cannot tell a mirrored board from a turned one."""
WORST_RESIDUAL = np.radians(5)
_NOISE = np.radians(1.5)
_SWAYING = np.radians(4)
"""An angular speed that people who stand still stay below."""
_DELAY_DOUBT_S = 0.04
_SHARED_ERRORS = 3.0
"""Echoes bend neighbouring directions alike, so errors average out this many times less than by chance."""
_CLEAR_TILT = np.radians(3)
_AROUND = np.radians(np.stack(np.meshgrid(np.linspace(-1, 1, 9), np.linspace(-1, 1, 9)), -1).reshape(-1, 2))


@dataclass(frozen=True, eq=False)
class _Fit:
    turn: Array
    delay: float
    errors: Array

    @property
    def cost(self) -> float:
        return float(np.log1p((self.errors / _NOISE) ** 2).sum())


def learn_array(seen: Observations) -> tuple[Rig, bool]:
    """The rig with its microphones turned so that voices come from faces, and with the picture's delay.

    The flag is False if too little moved to measure the delay, so that the rig's own was kept.
    """
    array, camera = seen.rig.array, seen.rig.camera
    assert array
    model = BinModel(array, np.ones(len(array.channels), bool))
    delay = seen.delay
    matches = find_matches(seen, model, delay or 0.0)
    _require_enough(matches, delay or 0.0)
    heard = _voice_directions(array, matches)
    fit = _simplest_fit(model, matches, heard, delay)
    timed = delay is not None or _moves_enough(matches, float(np.median(fit.errors)))
    if not timed:
        fit = _simplest_fit(model, matches, heard, 0.0)
    residual = float(np.median(fit.errors))
    if residual > WORST_RESIDUAL:
        raise InputError(
            f"However the array is turned, voices stay {np.degrees(residual):.0f}° from faces. "
            "Record in a quieter room, and check the rig's channels, positions and field of view."
        )
    if array.responses is None:
        positions = (array.centre + array.offsets @ fit.turn.T).round(5) + 0.0
        array = MicrophoneArray(channels=array.channels, positions=positions.tolist())
    elif np.abs(fit.turn - np.eye(3)).max() > WORST_RESIDUAL:
        raise InputError(
            "The array is turned, but measured responses cannot be. Give them in the head's axes."
        )
    learnt = {
        "delay_s": round(camera.delay_s + fit.delay, 2) + 0.0,
        "residual_deg": round(float(np.degrees(residual)), 1),
    }
    return Rig(array=array, camera=camera.model_copy(update=learnt)), timed


def _require_enough(matches: Matches, delay: float) -> None:
    speech = len(matches.sounds) * STEP_S
    if speech < LEAST_SPEECH_S:
        raise InputError(
            f"A voice went with a face for only {speech:.1f} s, and {LEAST_SPEECH_S:.0f} s are needed. "
            "Record half a minute of one person talking in front of the camera."
        )
    azimuths = angles(matches.faces(delay))[0]
    low, high = np.percentile(wrap(azimuths - azimuths[0]), [5, 95])
    if high - low < LEAST_SWEEP:
        raise InputError(
            f"The talker moved only {np.degrees(high - low):.0f}° round the array, which cannot tell a "
            "mirrored board from a turned one. Record again while the person walks or the head turns."
        )


def _moves_enough(matches: Matches, error: float) -> bool:
    """Whether the talker moves fast and long enough for the sound to time the picture."""
    speeds = lengths(matches.faces(0.2) - matches.faces(-0.2)) / 0.4
    return bool(np.linalg.norm(speeds[speeds > _SWAYING]) > _SHARED_ERRORS * error / _DELAY_DOUBT_S)


def _voice_directions(array: MicrophoneArray, matches: Matches) -> Array:
    """Each matched peak, moved from its coarse grid to the likeliest direction near it."""
    masks = {sound.microphones.tobytes(): sound.microphones > 0 for sound in matches.sounds}
    models = {key: BinModel(array, used) for key, used in masks.items()}
    pairs = zip(matches.sounds, matches.peaks, strict=True)
    return np.array([_likeliest(models[s.microphones.tobytes()], s, peak) for s, peak in pairs])


def _likeliest(model: BinModel, sound: OnsetEvidence, direction: Array) -> Array:
    for reach_deg in (10, 2.5):
        across = normalised(np.cross((0, 0, 1), direction))
        near = normalised(direction + reach_deg * _AROUND @ np.array([across, np.cross(direction, across)]))
        ratios = model.likelihood_ratio(model.match(sound.snapshots.view(np.complex64), near))
        # Most snapshots are of echoes or other sources, which the 1 stands for.
        direction = near[np.einsum("bnr,br->n", np.log1p(0.2 * ratios), sound.onsets > 0).argmax()]
    return direction


def _simplest_fit(model: BinModel, matches: Matches, heard: Array, known_delay: float | None) -> _Fit:
    """A level board the right way up, unless a flip or a tilt fits clearly better."""
    metric = model.axes.T * model.extents

    def fit(start: Array, axes: Array) -> _Fit:
        """The unknowns are the delay and a further turn about `axes`."""

        def explain(unknowns: Array) -> tuple[Array, float, Array]:
            turn = Rotation.from_rotvec(unknowns[1:] @ axes).as_matrix() @ start
            delay = unknowns[0] if known_delay is None else known_delay
            return turn, float(delay), (matches.faces(delay) @ turn - heard) @ metric

        def misfit(unknowns: Array) -> Array:
            # The weak pull to zero settles whatever the recording leaves open.
            return np.append(explain(unknowns)[2] / _NOISE, unknowns / 0.3)

        found = least_squares(misfit, np.zeros(1 + len(axes)), loss="soft_l1")
        turn, delay, errors = explain(found.x)
        return _Fit(turn, delay, lengths(errors))

    faces = matches.faces(known_delay or 0.0)
    level, tilted = [], []
    for flip in FLIPS:
        yaw = np.angle(np.exp(1j * (angles(faces)[0] - angles(heard @ flip)[0])).sum())
        level.append(fit(Pose.from_rpy((0, 0, yaw)).rotation @ flip, np.eye(3)[2:]))
        tilted.append(fit(level[-1].turn, np.eye(3)))
    tilted.append(fit(matches.turn, np.eye(3)))
    # `FLIPS` starts with the usual mountings, and so they win a near tie.
    best, leaning = (
        next(f for f in fits if f.cost < min(g.cost for g in fits) + 3) for fits in (level, tilted)
    )
    upright, leaned = np.median(best.errors), np.median(leaning.errors)
    return leaning if leaned < _CLEAR_TILT < upright and leaned < upright / 2 else best
