"""Which of the sounds are the voice of a face, when nobody knows how array and camera stand to each other.

The loudest direction may be a loudspeaker's. A peak counts for a face by how surely it is a voice and by how
much that face's mouth moves, and it counts against while the mouth rests.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from av_localization.audio.bin_model import BinModel
from av_localization.audio.block import STEP_S
from av_localization.config.rig import MicrophoneArray
from av_localization.core.evidence import OnsetEvidence
from av_localization.core.geometry import Array, lengths, normalised
from av_localization.errors import InputError
from av_tracker.calibration.observations import FacePath, Observations

NEAR = np.radians(12)
LEAST_SPEECH_S = 2.5
USUAL_DELAY_S = 0.08

_WITHOUT_LIPS = 0.15
"""What a voice counts for by itself, beside the mouth's rank from -1 to 1."""
_RIVAL, _LEAST_SHARE = 0.6, 0.28
_LEAST_CORRELATION, _SIGNIFICANT, _INDEPENDENT_S = 0.2, 1.9, 0.6
"""Of voice and lips: the least that counts, by how many standard errors, and the time of one sample."""
_SPAN_FOR_ELEVATION_M = 0.2
_SUGGESTIVE = 1.2
_MOST_SEARCHED = 1200
_AROUND = np.radians(np.stack(np.meshgrid(np.linspace(-1, 1, 9), np.linspace(-1, 1, 9)), -1).reshape(-1, 2))


@dataclass(frozen=True, eq=False)
class Pairs:
    """N pairs of a face and a voice at the same moment."""

    paths: list[FacePath]
    owners: Array
    """Indices into `paths`."""
    blocks: Array
    """Indices into the sounds."""
    times: Array
    peaks: Array
    """(N, 3) the voices' directions."""
    votes: Array
    weights: Array

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, chosen: Array | slice) -> "Pairs":
        return replace(self, **{name: value[chosen] for name, value in vars(self).items() if name != "paths"})

    @property
    def precisions(self) -> Array:
        """From 0 to 1. A peak with few votes is apt to be drawn towards another source."""
        return np.minimum(self.votes / np.percentile(self.votes, 85), 1)

    @property
    def support(self) -> float:
        """The weight of each block's best pair, if it is for it, summed."""
        best = np.zeros(self.blocks.max() + 1)
        np.maximum.at(best, self.blocks, self.weights)
        return float(best.sum())

    def median(self, errors: Array) -> float:
        """Weighted by the precisions squared."""
        order = errors.argsort()
        shares = np.cumsum(self.precisions[order] ** 2)
        return float(errors[order][np.searchsorted(shares, shares[-1] / 2)])

    def follow(self, values: list[Array], delay: float) -> Array:
        """(N, K) of values that go with each path's pictures, if those are `delay` late."""
        found = np.zeros((len(self), values[0].shape[1]))
        for owner in np.unique(self.owners):
            own = self.owners == owner
            found[own] = self.paths[owner].at(self.times[own] + delay, values[owner])
        return found


class Resolution:
    """Differences of direction, counted only as far as an array can tell them."""

    def __init__(self, array: MicrophoneArray) -> None:
        model = BinModel(array, np.ones(len(array.channels), bool))
        self.metric = model.axes.T * model.extents
        # Echoes lift a voice out of a small flat array's plane, by 20° or more in a loud room.
        span, is_flat = 2 * lengths(array.offsets).max(), np.count_nonzero(model.extents > 0.05) == 2
        self.elevation_weight = min(span / _SPAN_FOR_ELEVATION_M, 1.0) if is_flat else 1.0

    def differences(self, faces: Array, voices: Array) -> Array:
        """For directions (..., N, 3) and (N, 3)."""
        heard = (voices @ self.metric).astype(faces.dtype)
        apart = faces @ self.metric.astype(faces.dtype) - heard
        if self.elevation_weight == 1:
            return apart
        outwards = normalised(heard)
        return (
            apart
            - (1 - self.elevation_weight) * np.einsum("...i,...i->...", apart, outwards)[..., None] * outwards
        )


Errors = Callable[[Pairs, Array], Array]
"""For N pairs and the indices of H hypotheses: (H, N) how far each puts the face from the voice, squared."""


def find_pairs(seen: Observations, delay: float) -> Pairs:
    paths, times = seen.paths(), np.array([sound.time for sound in seen.sounds])
    rows = []
    for owner, path in enumerate(paths):
        blocks = np.flatnonzero(path.covers(times + delay))
        for block, lips in zip(blocks, path.talking(times[blocks] + delay), strict=True):
            sound = seen.sounds[block]
            for peak, votes, voice in zip(sound.peaks, sound.votes, sound.voiced, strict=True):
                rows += [(owner, block, voice * (_WITHOUT_LIPS + lips), votes, *peak)] * bool(voice > 0.3)
    if not rows:
        raise InputError("No voice was heard while a face was seen. Record someone talking in view.")
    table = np.array(rows)
    owners, blocks = table[:, :2].T.astype(int)
    return Pairs(paths, owners, blocks, times[blocks], table[:, 4:], table[:, 3], table[:, 2])


def match(
    seen: Observations, pairs: Pairs, errors: Errors, priors: Array, walked: Callable[[int], bool]
) -> tuple[int, Pairs]:
    """The hypothesis that brings the most weight together, and its pairs, with their peaks made exact.

    `walked` tells whether a path moved through the room. No loudspeaker follows a face that does.
    """
    # A walker's lips never count against them: a far face's are read so badly that half the path is lost.
    walkers = [owner for owner in np.unique(pairs.owners) if walked(owner)]
    walking = np.isin(pairs.owners, walkers)
    pairs = replace(pairs, weights=np.where(walking, np.maximum(pairs.weights, _WITHOUT_LIPS), pairs.weights))
    best, score = _search(pairs, errors, priors)
    apart = errors(pairs, np.array([best]))[0]
    matched, others = pairs[apart < NEAR**2], pairs[apart > (2 * NEAR) ** 2]
    matched = matched[np.unique(matched.blocks, return_index=True)[1]]
    # A second face must earn its place by itself, or any loudspeaker near it would bend the result.
    talkers = [
        owner
        for owner in np.unique(matched.owners)
        if owner == np.bincount(matched.owners).argmax()
        or _keeps_time(seen, matched[matched.owners == owner], _SUGGESTIVE)
        or owner in walkers
    ]
    matched = matched[np.isin(matched.owners, talkers)]
    if (speech := len(matched) * STEP_S) < LEAST_SPEECH_S:
        raise InputError(
            f"A voice went with a face for only {speech:.1f} s, and {LEAST_SPEECH_S:g} s are needed. "
            "Record half a minute of one person talking in front of the camera."
        )
    rival, rivals_score = _search(others, errors, priors)
    contested = rivals_score > _RIVAL * score
    minor = matched.support < _LEAST_SHARE * pairs.support
    in_time = _keeps_time(seen, matched)
    if contested and in_time:
        contested = _keeps_time(seen, others[errors(others, np.array([rival]))[0] < NEAR**2]) is not False
    if minor or contested or (in_time is False and np.bincount(matched.owners).argmax() not in walkers):
        raise InputError(
            "It is unclear which voice is the face's. Record one person who talks with pauses, near enough "
            "for the lips to show, with other voices switched off."
        )
    assert seen.rig.array
    sounds = [seen.sounds[block] for block in matched.blocks]
    return best, replace(matched, peaks=_exact_directions(seen.rig.array, sounds, matched.peaks))


def _search(pairs: Pairs, errors: Errors, priors: Array) -> tuple[int, float]:
    stride = len(pairs) // _MOST_SEARCHED + 1
    some, batches = pairs[::stride], np.array_split(np.arange(len(priors)), len(priors) // 256 + 1)
    scores = np.concatenate(
        [np.maximum(1 - errors(some, batch) / NEAR**2, 0) @ some.weights for batch in batches]
    )
    best = int((scores * priors).argmax())
    return best, float(stride * scores[best] * priors[best])


def _keeps_time(seen: Observations, matched: Pairs, significant: float = _SIGNIFICANT) -> bool | None:
    """Whether the mouths move while their voices sound, and rest in the pauses. None if they are unread."""
    times = np.array([sound.time for sound in seen.sounds]) + (seen.delay or USUAL_DELAY_S)
    voices, lips = [np.zeros(0)], [np.zeros(0)]
    for owner in np.flatnonzero(np.bincount(matched.owners) * STEP_S >= 1):
        path, sounding = matched.paths[owner], np.zeros(len(times))
        sounding[matched.blocks[matched.owners == owner]] = 1
        if (talking := path.talking(times[path.covers(times)])).any():
            voices.append(uniform_filter1d(maximum_filter1d(sounding, 3), 3)[path.covers(times)])
            lips.append(talking)
    voice, mouth = np.concatenate(voices), np.concatenate(lips)
    if not len(voice):
        return None
    least = max(_LEAST_CORRELATION, significant / np.sqrt(len(voice) * STEP_S / _INDEPENDENT_S))
    return bool(np.mean((voice - voice.mean()) * mouth) > least * voice.std() * mouth.std())


def _exact_directions(array: MicrophoneArray, sounds: list[OnsetEvidence], peaks: Array) -> Array:
    """Each peak, moved from its coarse grid to the likeliest direction near it."""
    masks = {sound.microphones.tobytes(): sound.microphones > 0 for sound in sounds}
    models = {key: BinModel(array, used) for key, used in masks.items()}
    return np.array(
        [_likeliest(models[s.microphones.tobytes()], s, peak) for s, peak in zip(sounds, peaks, strict=True)]
    )


def _likeliest(model: BinModel, sound: OnsetEvidence, direction: Array) -> Array:
    fresh = bins, _ = np.nonzero(sound.onsets > 0)
    snapshots = sound.snapshots.view(np.complex64)[fresh]
    for reach_deg in (10, 2.5):
        across = normalised(np.cross((0, 0, 1), direction))
        near = normalised(direction + reach_deg * _AROUND @ np.array([across, np.cross(direction, across)]))
        ratios = model.likelihood_ratio(model.match(snapshots, near, bins))
        # Most snapshots are of echoes or other sources, which the 1 stands for.
        direction = near[np.log1p(0.2 * ratios).sum(axis=0).argmax()]
    return direction
