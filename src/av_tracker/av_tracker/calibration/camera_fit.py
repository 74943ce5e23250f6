"""For a rig without a camera pose: where the camera is, so that each face lies in its voice's direction."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import least_squares

from av_localization.config.rig import NOMINAL_FOV_DEG, Camera, Rig
from av_localization.core.evidence import face_places
from av_localization.core.geometry import Array, Pose, lengths, normalised, unit_vectors, wrap
from av_localization.core.lens import Lens
from av_localization.errors import InputError
from av_tracker.calibration.array import turned
from av_tracker.calibration.matching import USUAL_DELAY_S, Pairs, Resolution, find_pairs, match
from av_tracker.calibration.observations import Observations

LEAST_TRAVEL = 0.25
"""The share of the picture's width that a talker who walks crosses."""
AGREEING = np.radians(8)

_NOISE = np.radians(2)
_PRIOR_STDS = np.array([2, 2, 1, 0.1, 0.5, 10, 15, 0.1, 0.2])
"""How far each unknown may be from its first guess: position, roll, pitch, yaw, view, k1 and delay."""
_PRIOR_STDS_ON_THE_ARRAY = np.array([0.15, 0.15, 0.15, 0.03, 0.2, 10, 15, 0.05, 0.2])
_VIEWS_DEG = (NOMINAL_FOV_DEG, 50.0, 95.0)
_PLACES = [np.zeros(3)] + [
    distance * unit_vectors(azimuth) for distance in (0.6, 1.2, 2.0) for azimuth in np.arange(12) * np.pi / 6
]
_YAWS = np.radians(np.arange(0, 360, 5))
_APART_PRIOR, _MIRROR_PRIOR, _VIEW_PRIOR = 0.78, 0.8, 0.97
_CLEARLY_BETTER = 3.0
_UPSIDE_DOWN = np.diag([1.0, -1, -1])


@dataclass(frozen=True, eq=False)
class CameraFit:
    rig: Rig
    pairs: Pairs
    """Those in which voice and face agree."""
    delay: float
    """What the fit has added to the rig's."""


def fit_camera(seen: Observations) -> CameraFit:
    """The array keeps its axes, unless it hangs upside down beside the camera."""
    array = seen.rig.array
    assert array
    model = _CameraModel(seen)
    guess, mirrored, pairs = model.search()
    unknowns, errors = model.fit(pairs, guess, _UPSIDE_DOWN if mirrored else np.eye(3))
    if np.mean(errors < AGREEING) < 0.6 or (mirrored and array.responses):
        raise InputError(
            "The voice does not follow the face. Record one person who walks and talks, with nothing else "
            "sounding, and check the order of the rig's channels."
        )
    own, delay = seen.rig.camera, float(unknowns[8])
    lens = {"horizontal_fov_deg": round(unknowns[6], 1), "distortion": (round(unknowns[7], 3), 0, 0, 0)}
    learnt = (lens if model.learns_lens else {}) | {
        "position": seen.rig.array_pose.apply(unknowns[:3]).round(3).tolist(),
        "rpy_deg": np.degrees(wrap(unknowns[3:6])).round(2).tolist(),
        "delay_s": round(own.delay_s + delay, 2) + 0.0,
        "residual_deg": round(float(np.degrees(pairs.median(errors))), 1),
    }
    camera = Camera.model_validate(own.model_dump() | learnt)
    rig = Rig(array=turned(array, _UPSIDE_DOWN) if mirrored else array, camera=camera)
    return CameraFit(rig, pairs[errors < AGREEING], delay)


class _CameraModel:
    """The unknowns are as in `_PRIOR_STDS`, in metres, radians (the view in degrees) and seconds."""

    def __init__(self, seen: Observations) -> None:
        assert seen.rig.array
        self._seen, self._resolution = seen, Resolution(seen.rig.array)
        self._own_lens = lens = seen.lens.turned(-seen.lens.turns)
        camera = seen.rig.camera
        # A lens that the rig or the camera's driver describes is kept.
        guessed = camera.horizontal_fov_deg is None or seen.rig.sound_map is not None
        self.learns_lens = guessed and lens == camera.lens(lens.width, lens.height)

    def search(self) -> tuple[Array, bool, Pairs]:
        """The best of many level cameras, whether the array is upside down, and the pairs that it matches."""
        seen, views = self._seen, _VIEWS_DEG if self.learns_lens else _VIEWS_DEG[:1]
        delay, roll = USUAL_DELAY_S if seen.delay is None else seen.delay, -np.pi / 2 * seen.lens.turns
        # Away from the array, a mirrored board cannot be told from a camera on the far side.
        mountings = [(*place, 1) for place in _PLACES] + [(0, 0, 0, -1)]
        grid = np.array([(*m, view, yaw) for m, view, yaw in product(mountings, range(len(views)), _YAWS)])
        x, y, _, sign, view, yaw = grid.T
        place, heading, view = (x + 1j * y)[:, None], np.exp(1j * yaw)[:, None], view.astype(int)
        priors = np.where(np.abs(place[:, 0]) > 0, _APART_PRIOR - 0.01 * np.abs(place[:, 0]), 1)
        priors *= np.where(sign < 0, _MIRROR_PRIOR, 1) * np.where(view > 0, _VIEW_PRIOR, 1)
        pairs, level = find_pairs(seen, delay), self._resolution.metric[:2]
        guesses = [np.array([0, 0, 0, roll, 0, 0, fov, 0, delay]) for fov in views]
        floor = [[self._points(path.extents, guess)[:, :2] for guess in guesses] for path in pairs.paths]

        def errors(some: Pairs, chosen: Array) -> Array:
            """Seen from above, with directions as complex numbers."""
            ahead = some.follow([np.hstack(path) for path in floor], delay).view(complex).T
            faces = place[chosen] + heading[chosen] * ahead[view[chosen]]
            faces = np.where(sign[chosen, None] < 0, faces.conj(), faces) / np.maximum(np.abs(faces), 1e-6)
            apart = (faces - np.exp(1j * np.arctan2(some.peaks[:, 1], some.peaks[:, 0]))).astype(np.complex64)
            (xx, xy), (_, yy) = (level @ level.T).tolist()
            return xx * apart.real**2 + 2 * xy * apart.real * apart.imag + yy * apart.imag**2

        def walked(owner: int) -> bool:
            still = all(np.allclose(array.rotation, np.eye(3), atol=0.05) for array, _ in seen.poses.values())
            return still and np.ptp(pairs.paths[owner].extents[:, 0]) > LEAST_TRAVEL * seen.lens.width

        best, matched = match(seen, pairs, errors, priors, walked)
        guess = guesses[view[best]] + (x[best], y[best], 0, 0, 0, yaw[best], 0, 0, 0)
        guess[8] = seen.delay or 0.0
        return guess, bool(sign[best] < 0), matched

    def fit(self, pairs: Pairs, guess: Array, flip: Array) -> tuple[Array, Array]:
        """The unknowns, and each pair's error."""
        extents, precisions = [path.extents for path in pairs.paths], pairs.precisions[:, None]

        def errors(unknowns: Array) -> Array:
            faces = normalised(self._points(pairs.follow(extents, unknowns[8]), unknowns))
            return self._resolution.differences(faces @ flip, pairs.peaks)

        def residuals(unknowns: Array, stds: Array) -> Array:
            # Neighbouring pairs share their errors, so all of them count as much as a hundred at most.
            weight, scaled = min(100 / len(pairs), 0.5) ** 0.5, errors(unknowns) * precisions / _NOISE
            robust = scaled / (1 + np.sum(scaled**2, axis=1, keepdims=True) / 4) ** 0.25
            return np.append(weight * robust, (unknowns - guess) / stds)

        fits = []
        for stds in (_PRIOR_STDS_ON_THE_ARRAY.copy(), _PRIOR_STDS.copy()):
            stds[[2, 4]] *= self._resolution.elevation_weight**2
            stds[8] = stds[8] if self._seen.delay is None else 0.005
            fits.append(least_squares(residuals, guess, x_scale=stds, args=(stds,), max_nfev=40))
        near, free = fits
        unknowns = (free if guess[:2].any() or free.cost < near.cost - _CLEARLY_BETTER else near).x
        return unknowns, lengths(errors(unknowns))

    def _points(self, faces: Array, unknowns: Array) -> Array:
        """(N, 3) in the array frame, of faces (N, 3) u, v and width."""
        lens = self._seen.lens
        if self.learns_lens:
            size, view = (self._own_lens.width, self._own_lens.height), np.clip(unknowns[6], 10, 170)
            lens = Lens.from_fov(*size, view, (unknowns[7], 0, 0, 0)).turned(lens.turns)
        return Pose.from_rpy(unknowns[3:6], unknowns[:3]).apply(face_places(faces, lens))
