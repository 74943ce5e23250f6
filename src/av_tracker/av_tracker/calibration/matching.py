"""Which of the sounds are the voice of a face, when nobody knows how the array is turned.

The loudest direction may be a loudspeaker's. A peak counts for a face by how surely it is a voice and by how
much that face's mouth moves, and it counts against while the mouth rests.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from av_localization.audio.bin_model import BinModel
from av_localization.core.evidence import OnsetEvidence, face_places
from av_localization.core.geometry import Array, normalised
from av_localization.errors import InputError
from av_tracker.calibration.observations import FacePath, Observations

FLIPS = np.array([np.diag(signs) for signs in ((1, 1, 1), (1, -1, -1), (1, -1, 1), (1, 1, -1))], float)
"""As described, upside down, and the mirror images of those."""
NEAR = np.radians(12)
_WITHOUT_LIPS = 0.15
"""What a voice counts for by itself, beside the mouth's rank from -1 to 1."""
_RIVAL = 0.6
_LEAST_LIPS = 0.15
_WALKED = np.radians(15)


@dataclass(frozen=True, eq=False)
class Matches:
    """Blocks of sound, each with the peak that is a face's voice, and a rough turn that makes them agree."""

    sounds: list[OnsetEvidence]
    peaks: Array
    owners: Array
    paths: list[tuple[FacePath, Array]]
    """Each face with its directions in the array frame; `owners` indexes this."""
    turn: Array

    def faces(self, delay: float) -> Array:
        """The direction of each block's face, from pictures that are `delay` late."""
        times, faces = np.array([sound.time for sound in self.sounds]), np.zeros_like(self.peaks)
        for index, (path, directions) in enumerate(self.paths):
            faces[self.owners == index] = path.at(times[self.owners == index] + delay, directions)
        return normalised(faces)


def face_directions(seen: Observations, path: FacePath) -> Array:
    """(N, 3) in the array frame, going by the camera's pose."""
    poses = [seen.poses[time] for time in path.times]
    points = face_places(path.extents, seen.lens)
    pairs = zip(poses, points, strict=True)
    return normalised(
        np.array([(array.inverse() @ (camera or array)).apply(p) for (array, camera), p in pairs])
    )


def find_matches(seen: Observations, model: BinModel, delay: float) -> Matches:
    paths = [(path, face_directions(seen, path)) for path in seen.paths()]
    times = np.array([sound.time for sound in seen.sounds]) + delay
    rows = []
    for owner, (path, directions) in enumerate(paths):
        blocks = np.flatnonzero(path.covers(times))
        for block, face, lips in zip(
            blocks, path.at(times[blocks], directions), path.talking(times[blocks]), strict=True
        ):
            voices = zip(seen.sounds[block].peaks, seen.sounds[block].voiced, strict=True)
            rows += [(block, owner, lips, voice, *face, *peak) for peak, voice in voices if voice > 0.3]
    if not rows:
        raise InputError("No voice was heard while a face was seen. Record someone talking in view.")
    table = np.array(rows, np.float32)
    (blocks, owners), (lips, voice), faces, peaks = (
        table[:, :2].T.astype(int),
        table[:, 2:4].T,
        table[:, 4:7],
        table[:, 7:],
    )
    weights = voice * (_WITHOUT_LIPS + lips)

    turn, score = _best_turn(model, faces, peaks, weights)
    apart = model.apart(faces @ turn, peaks)
    others = apart > 2 * NEAR
    rival = _best_turn(model, faces[others], peaks[others], weights[others])[1]
    chosen = np.flatnonzero(apart < NEAR)
    chosen = chosen[np.unique(blocks[chosen], return_index=True)[1]]
    unreadable = not lips[chosen].any()
    sure = unreadable or lips[chosen].mean() > _LEAST_LIPS or _walked(seen, paths, owners[chosen])
    if rival > _RIVAL * score or not sure:
        raise InputError(
            "It is unclear which voice is the face's. Record one person who talks with pauses, near enough "
            "for the lips to show, with other voices switched off."
        )
    return Matches(
        [seen.sounds[b] for b in blocks[chosen]], peaks[chosen].astype(float), owners[chosen], paths, turn
    )


def _best_turn(model: BinModel, faces: Array, peaks: Array, weights: Array) -> tuple[Array, float]:
    """The turn that brings the most weight together, and that weight. A tilted one must be clearly better."""
    yaws = Rotation.from_rotvec(np.radians(np.arange(0, 360, 3))[:, None] * (0, 0, 1)).as_matrix()
    anyhow = Rotation.random(8000, 0).as_matrix()
    turns = np.concatenate([*(yaws @ flip for flip in FLIPS), anyhow, -anyhow]).astype(np.float32)
    metric = (model.axes.T * model.extents).astype(np.float32)
    scores = []
    for some in np.array_split(turns, 64):
        errors = faces @ (some @ metric) - peaks @ metric
        scores.append(np.maximum(1 - np.einsum("tni,tni->tn", errors, errors) / NEAR**2, 0) @ weights)
    total = np.concatenate(scores)
    total[len(FLIPS) * len(yaws) :] *= 0.7
    return turns[total.argmax()].astype(float), float(total.max())


def _walked(seen: Observations, paths: list[tuple[FacePath, Array]], owners: Array) -> bool:
    """Whether the talker moved through the room. No loudspeaker follows a face that does."""
    path, directions = paths[np.bincount(owners).argmax()]
    in_room = np.array(
        [seen.poses[time][0].rotate(d) for time, d in zip(path.times, directions, strict=True)]
    )
    return bool(np.sqrt(in_room.var(axis=0).sum()) > _WALKED / 2)
