"""For a rig with a camera pose: how the array is really turned, and how late the picture is.

A turn is an orthogonal matrix that takes the rig's axes to the true ones. It may be a mirroring.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from av_localization.config.rig import MicrophoneArray, Rig
from av_localization.core.evidence import face_places
from av_localization.core.geometry import Array, Pose, angles, lengths, normalised, wrap
from av_localization.errors import InputError
from av_tracker.calibration.matching import USUAL_DELAY_S, Pairs, Resolution, find_pairs, match
from av_tracker.calibration.observations import FacePath, Observations

LEAST_SWEEP = np.radians(12)
"""How far the talker must move round the array. Less cannot tell a mirrored board from a turned one."""
WORST_RESIDUAL = np.radians(6)
_NOISE = np.radians(1.5)
_SWAYING = np.radians(4)
"""An angular speed that people who stand still stay below."""
_DELAY_STD_S = 0.04
_SHARED_ERRORS = 3.0
"""Echoes bend neighbouring directions alike, so errors average out this many times less than by chance."""
_CLEAR_TILT = np.radians(3)
_LIFT_BY_ECHOES = np.radians(45)
"""A small flat array in a loud room seems tilted by up to this."""
_FLIPS = np.array([np.diag(signs) for signs in ((1, 1, 1), (1, -1, -1), (1, -1, 1), (1, 1, -1))], float)
"""As described, upside down, and the mirror images of those."""
_TILT_PRIOR = 0.7
_WALKED = np.radians(7.5)
"""The standard deviation of a face's direction in the room."""


@dataclass(frozen=True, eq=False)
class _Matches:
    pairs: Pairs
    directions: list[Array]
    """Of each path, in the array frame."""
    turn: Array
    """A rough one."""

    def faces(self, delay: float) -> Array:
        """The direction of each pair's face, from pictures that are `delay` late."""
        return normalised(self.pairs.follow(self.directions, delay))


@dataclass(frozen=True, eq=False)
class _Fit:
    turn: Array
    delay: float
    errors: Array
    cost: float


def learn_array(seen: Observations) -> tuple[Rig, bool]:
    """The rig with its microphones turned so that voices come from faces, and with the picture's delay.

    The flag is False if too little moved to measure the delay, so that the rig's own was kept.
    """
    array, camera = seen.rig.array, seen.rig.camera
    assert array
    resolution, delay = Resolution(array), seen.delay
    matches = _match(seen, resolution)
    _require_sweep(matches, delay or 0.0)
    fit = _simplest_fit(resolution, matches, delay)
    timed = delay is not None or _moves_enough(matches, float(np.median(fit.errors)))
    if not timed:
        fit = _simplest_fit(resolution, matches, 0.0)
    residual = matches.pairs.median(fit.errors)
    if residual > WORST_RESIDUAL:
        raise InputError(
            f"However the array is turned, voices stay {np.degrees(residual):.0f}° from faces. "
            "Record in a quieter room, and check the rig's channels, positions and field of view."
        )
    if array.responses is None:
        array = turned(array, fit.turn)
    elif np.abs(fit.turn - np.eye(3)).max() > WORST_RESIDUAL:
        raise InputError(
            "The array is turned, but measured responses cannot be. Give them in the head's axes."
        )
    learnt = {
        "delay_s": round(camera.delay_s + fit.delay, 2) + 0.0,
        "residual_deg": round(float(np.degrees(residual)), 1),
    }
    return Rig(array=array, camera=camera.model_copy(update=learnt)), timed


def turned(array: MicrophoneArray, turn: Array) -> MicrophoneArray:
    positions = (array.centre + array.offsets @ turn.T).round(5) + 0.0
    return MicrophoneArray.model_validate(array.model_dump() | {"positions": positions.tolist()})


def _match(seen: Observations, resolution: Resolution) -> _Matches:
    """By a search over all turns. A tilted one must be clearly better than a level one."""
    delay = USUAL_DELAY_S if seen.delay is None else seen.delay
    pairs = find_pairs(seen, delay)
    directions = [_face_directions(seen, path) for path in pairs.paths]
    yaws = Rotation.from_rotvec(np.radians(np.arange(0, 360, 3))[:, None] * (0, 0, 1)).as_matrix()
    level, arbitrary = np.concatenate([yaws @ flip for flip in _FLIPS]), Rotation.random(8000, 0).as_matrix()
    turns = np.concatenate([level, arbitrary, -arbitrary])

    def errors(some: Pairs, chosen: Array) -> Array:
        faces = normalised(some.follow(directions, delay)).astype(np.float32)
        apart = resolution.differences(faces @ turns[chosen].astype(np.float32), some.peaks)
        return np.einsum("hni,hni->hn", apart, apart)

    def walked(owner: int) -> bool:
        steps = zip(pairs.paths[owner].times, directions[owner], strict=True)
        in_room = np.array([seen.poses[time][0].rotate(direction) for time, direction in steps])
        return bool(np.sqrt(in_room.var(axis=0).sum()) > _WALKED)

    best, matched = match(
        seen, pairs, errors, np.where(np.arange(len(turns)) < len(level), 1, _TILT_PRIOR), walked
    )
    return _Matches(matched, directions, turns[best])


def _face_directions(seen: Observations, path: FacePath) -> Array:
    """(N, 3) in the array frame, going by the camera's pose."""
    poses = [seen.poses[time] for time in path.times]
    steps = zip(poses, face_places(path.extents, seen.lens), strict=True)
    return normalised(
        np.array([(array.inverse() @ (camera or array)).apply(p) for (array, camera), p in steps])
    )


def _require_sweep(matches: _Matches, delay: float) -> None:
    azimuths = angles(matches.faces(delay))[0]
    low, high = np.percentile(wrap(azimuths - azimuths[0]), [5, 95])
    if high - low < LEAST_SWEEP:
        raise InputError(
            f"The talker moved only {np.degrees(high - low):.0f}° round the array, which cannot tell a "
            "mirrored board from a turned one. Record again while the person walks or the head turns."
        )


def _moves_enough(matches: _Matches, error: float) -> bool:
    """Whether the talker moves fast and long enough for the sound to time the picture."""
    speeds = lengths(matches.faces(0.2) - matches.faces(-0.2)) / 0.4
    return bool(np.linalg.norm(speeds[speeds > _SWAYING]) > _SHARED_ERRORS * error / _DELAY_STD_S)


def _simplest_fit(resolution: Resolution, matches: _Matches, known_delay: float | None) -> _Fit:
    """A level board the right way up, unless a flip or a tilt fits clearly better."""
    heard, precisions = matches.pairs.peaks, matches.pairs.precisions[:, None]

    def fit(start: Array, axes: Array) -> _Fit:
        """The unknowns are the delay and a further turn about `axes`."""

        def predict(unknowns: Array) -> tuple[Array, float, Array]:
            turn = Rotation.from_rotvec(unknowns[1:] @ axes).as_matrix() @ start
            delay = unknowns[0] if known_delay is None else known_delay
            return turn, float(delay), resolution.differences(matches.faces(delay) @ turn, heard)

        def residuals(unknowns: Array) -> Array:
            # The weak pull to zero settles whatever the recording leaves open.
            return np.append(predict(unknowns)[2] * precisions / _NOISE, unknowns / 0.3)

        found = least_squares(residuals, np.zeros(1 + len(axes)), loss="cauchy")
        turn, delay, errors = predict(found.x)
        return _Fit(turn, delay, lengths(errors), 2 * found.cost)

    faces = matches.faces(known_delay or 0.0)
    level, tilted = [], []
    for flip in _FLIPS:
        # The commonest difference, because another source draws some peaks to one side.
        yaws = angles(faces)[0] - angles(heard @ flip)[0]
        yaw = yaws[(np.exp(-((wrap(yaws[:, None] - yaws) / (2 * _NOISE)) ** 2)) @ precisions**2).argmax()]
        level.append(fit(Pose.from_rpy((0, 0, yaw)).rotation @ flip, np.eye(3)[2:]))
        tilted.append(fit(level[-1].turn, np.eye(3)))
    tilted.append(fit(matches.turn, np.eye(3)))
    # `_FLIPS` starts with the usual mountings, and so they win a near tie.
    best, tilted_fit = (
        next(f for f in fits if f.cost < min(g.cost for g in fits) + 3) for fits in (level, tilted)
    )
    level_error, tilted_error = matches.pairs.median(best.errors), matches.pairs.median(tilted_fit.errors)
    if not (tilted_error < _CLEAR_TILT < level_error and tilted_error < level_error / 2):
        return best
    if resolution.elevation_weight == 1:
        return tilted_fit
    if abs(tilted_fit.turn[2, 2]) < np.cos(_LIFT_BY_ECHOES):
        raise InputError(
            "The board does not lie as the rig says, and a small flat one cannot measure its own tilt. "
            "Give its roll and pitch in array.rpy_deg, and calibrate again."
        )
    return best
