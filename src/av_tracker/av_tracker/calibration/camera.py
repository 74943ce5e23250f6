"""For a rig without a camera pose: where the camera is, and Gatica-Perez's map from sound to picture."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from av_localization.audio.block import STEP_S
from av_localization.config.rig import NOMINAL_FOV_DEG, Camera, Rig, SoundMap
from av_localization.core.evidence import face_places
from av_localization.core.geometry import Array, Pose, angle_between, angles, normalised, wrap
from av_localization.core.lens import Lens
from av_localization.errors import InputError
from av_tracker.calibration.observations import LEAST_SPEECH_S, FacePath, Observations

HEAD_HEIGHT = 1.45
"""From crown to chin, in `Face.width`s."""
MOST_EXAMPLES = 600
LEAST_TRAVEL = 0.25
"""The share of the picture's width that the talker must cross."""
AGREEING = np.radians(8)
_NOISE = np.radians(2)
_DOUBTS = np.array([2, 2, 1, 0.1, 0.5, 10, 15, 0.1, 0.2])
"""How far each unknown may be from its first guess: position, roll, pitch, yaw, view, k1 and delay."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Moments at which a voice was located while a face was followed."""

    paths: list[FacePath]
    owners: Array
    """(N,) indices into `paths`."""
    times: Array
    positions: Array

    def __getitem__(self, chosen: Array) -> "Examples":
        return Examples(self.paths, self.owners[chosen], self.times[chosen], self.positions[chosen])

    def faces(self, delay: float) -> Array:
        """(N, 3) u, v and width, from pictures that are `delay` late."""
        faces = np.zeros((len(self.times), 3))
        for index, path in enumerate(self.paths):
            own = self.owners == index
            faces[own] = path.at(self.times[own] + delay, path.extents)
        return faces


def learn_camera(seen: Observations) -> Rig:
    """The rig with a camera that puts each face in its voice's direction, and with a sound map."""
    examples = _examples(seen)
    _require_enough(examples, seen.lens)
    model = _CameraModel(seen, examples)
    unknowns = model.fit()
    errors = angle_between(model.directions(unknowns), normalised(examples.positions))
    if np.mean(errors < AGREEING) < 0.6:
        raise InputError(
            "The voice does not follow the face. Record one person who walks and talks, with nothing else "
            "sounding, and check the order of the rig's channels."
        )
    examples, delay = examples[errors < AGREEING], float(unknowns[8])
    _require_enough(examples, seen.lens)
    examples = examples[np.unique(np.linspace(0, len(examples.times) - 1, MOST_EXAMPLES).astype(int))]
    sound_map = SoundMap(
        picture_size=(seen.lens.width, seen.lens.height),
        positions=examples.positions.astype(float).round(2).tolist(),
        heads=(examples.faces(delay) * (1, 1, HEAD_HEIGHT)).round(1).tolist(),
    )
    own = seen.rig.camera
    lens = {"horizontal_fov_deg": round(unknowns[6], 1), "distortion": (round(unknowns[7], 3), 0, 0, 0)}
    learnt = (lens if model.learns_lens else {}) | {
        "position": seen.rig.array_pose.apply(unknowns[:3]).round(3).tolist(),
        "rpy_deg": np.degrees(wrap(unknowns[3:6])).round(2).tolist(),
        "delay_s": round(own.delay_s + delay, 2) + 0.0,
        "residual_deg": round(float(np.degrees(np.median(errors))), 1),
    }
    return Rig(
        array=seen.rig.array, camera=Camera.model_validate(own.model_dump() | learnt), sound_map=sound_map
    )


def _examples(seen: Observations) -> Examples:
    """Frames of voice, not of footsteps or music. Of several faces, the one that travels farthest talks."""
    times, positions = [np.zeros(0)], [np.zeros((0, 3))]
    for sound, located in zip(seen.sounds, seen.located, strict=True):
        if len(located.position) and (sound.voiced > 0.5).any():
            clear = located.position_score >= np.median(located.position_score)
            times.append(located.time + located.position_offset[clear].astype(float))
            positions.append(located.position[clear])
    paths = sorted(seen.paths(), key=lambda path: np.ptp(path.extents[:, 0]))
    when = np.concatenate(times)
    owners = np.full(len(when), -1)
    for index, path in enumerate(paths):
        owners[path.covers(when)] = index
    return Examples(paths, owners, when, np.concatenate(positions))[owners >= 0]


def _require_enough(examples: Examples, lens: Lens) -> None:
    speech = len(np.unique(np.rint(examples.times / STEP_S))) * STEP_S
    if speech < LEAST_SPEECH_S:
        raise InputError(
            f"A voice was located while a face was seen for only {speech:.1f} s, and {LEAST_SPEECH_S:.0f} s "
            "are needed. Record half a minute of one person walking and talking in a quiet room."
        )
    low, high = np.percentile(examples.faces(0)[:, 0], [5, 95])
    travel = max(np.ptp(examples.paths[index].extents[:, 0]) for index in np.unique(examples.owners))
    if min(high - low, travel) < LEAST_TRAVEL * lens.width:
        raise InputError(
            "The talker hardly moved in the picture, so the camera cannot be placed. "
            "Record someone who talks while walking through the whole view."
        )


class _CameraModel:
    """The unknowns are in the order of `_DOUBTS`, in metres, radians (the view in degrees) and seconds."""

    def __init__(self, seen: Observations, examples: Examples) -> None:
        self._lens, self._examples = seen.lens, examples
        camera = seen.rig.camera
        # A lens that the rig or the camera's driver describes is kept.
        guessed = camera.horizontal_fov_deg is None or seen.rig.sound_map is not None
        self.learns_lens = guessed and seen.lens == camera.lens(seen.lens.width, seen.lens.height)

    def points(self, unknowns: Array) -> Array:
        lens = self._lens
        if self.learns_lens:
            lens = Lens.from_fov(
                lens.width, lens.height, np.clip(unknowns[6], 10, 170), (unknowns[7], 0, 0, 0)
            )
        faces = self._examples.faces(unknowns[8])
        return Pose.from_rpy(unknowns[3:6], unknowns[:3]).apply(face_places(faces, lens))

    def directions(self, unknowns: Array) -> Array:
        return normalised(self.points(unknowns))

    def fit(self) -> Array:
        heard = normalised(self._examples.positions)
        middle = normalised(heard.mean(axis=0))

        def misfit(unknowns: Array, guess: Array) -> Array:
            # Neighbouring examples share their errors, so all of them count as much as a hundred.
            weight = (100 / len(heard)) ** 0.5
            errors = (self.directions(unknowns) - heard) / _NOISE
            robust = errors / (1 + np.sum(errors**2, axis=1, keepdims=True) / 4) ** 0.25
            return np.append(weight * robust, (unknowns - guess) / _DOUBTS)

        fits = []
        for yaw in angles(middle)[0] + np.arange(4) * np.pi / 2:
            guess = np.array([0, 0, 0, 0, 0, yaw, NOMINAL_FOV_DEG, 0, 0])
            guess[:3] = 1.5 * middle - self.points(guess).mean(axis=0)
            fits.append(least_squares(misfit, guess, x_scale=_DOUBTS, args=(guess,), max_nfev=40))
        return min(fits, key=lambda fit: fit.cost).x
