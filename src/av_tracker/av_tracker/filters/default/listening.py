"""The update by sound."""

import math

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.core.evidence import OnsetEvidence
from av_localization.core.geometry import Array, Pose
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.hearing import Hearing, Source
from av_tracker.filters.default.own_noise import OwnNoise
from av_tracker.filters.default.roster import Roster
from av_tracker.filters.default.target import STEADY_WEIGHT, Target

_FAINT_VOTES, _CLEAR_VOTES = 2.0, 6.0
_BESIDE, _SPILL = math.radians(22), 3.0
_NEAR, _MOVED = math.radians(12), math.radians(5)


def listen(
    roster: Roster,
    own_noise: OwnNoise,
    model: BinModel,
    ambiguity: Ambiguity,
    pose: Pose,
    sound: OnsetEvidence,
) -> None:
    noises = list(pose.rotate(own_noise.directions))
    goals = _follow_peaks(roster, noises, ambiguity, pose, sound)
    targets = roster.targets
    if not targets:
        return
    sources = [target.as_source(goals.get(target)) for target in targets]
    hearing = Hearing(model, pose, sound, sources + [Source([noise], (0.1, 1.0)) for noise in noises])

    counts = [heard.counts[0] + STEADY_WEIGHT * heard.counts[1] for heard in hearing.heard]
    voices = [count for count, target in zip(counts, targets, strict=False) if target.kind.voice > -1]
    beside: list[list[int]] = []
    for index, target in enumerate(targets):
        # A voice is no echo of music.
        is_voice = target.kind.voice > 0.5
        rivals = list(voices if is_voice else counts)
        if not target.is_proved and counts[index] > 1:
            # One source can feed two targets side by side, so the weaker must be heard without the other.
            beside = beside or roster.neighbours(ambiguity, _BESIDE)
            rivals += [
                _SPILL * counts[k]
                for k in beside[index]
                if targets[k].proof > target.proof and not (is_voice and targets[k].is_surely_device)
            ]
        standing = counts[index] / (max(rivals) + 1e-9)
        goal = goals.get(target)
        if target.hear(hearing.heard[index], standing, sound.time) or goal is not None:
            target.locate(hearing, index, sound.time, None if goal is None else (goal, ambiguity.spread))
    roster.targets = own_noise.sift(targets, hearing, pose)


def _follow_peaks(
    roster: Roster, noises: list[Array], ambiguity: Ambiguity, pose: Pose, sound: OnsetEvidence
) -> dict[Target, Array]:
    """Give each peak, and its voice, to a target or start one. Returns where targets may have moved to."""
    count = int(np.count_nonzero(sound.votes > _FAINT_VOTES))
    targets, peaks = list(roster.targets), pose.rotate(sound.peaks[:count])
    known = np.array([target.cloud.centre for target in targets] + noises).reshape(-1, 3)
    aparts = ambiguity.apart(peaks[:, None], known).tolist()
    votes, voices = sound.votes.tolist(), sound.voice.tolist()
    goals: dict[Target, Array] = {}
    owners = []
    for index, (peak, apart) in enumerate(zip(peaks, aparts, strict=True)):
        is_clear = votes[index] > _CLEAR_VOTES
        gaps = dict(zip(targets, apart, strict=False))
        movers = [t for t in targets if is_clear and t not in owners and gaps[t] < t.reach(sound.time)]
        owner = min(movers or (t for t in targets if gaps[t] < _NEAR), key=gaps.__getitem__, default=None)
        if owner is None:
            if min(apart, default=math.inf) < _NEAR:
                continue
            owner = roster.add(ambiguity.image(peak), ambiguity.spread, sound.time, ambiguity.mirror)
        elif (movers or (is_clear and owner.id is None)) and gaps[owner] > _MOVED:
            goals[owner] = ambiguity.image(peak, owner.cloud.centre)
        owners.append(owner)
        # A chance peak in the direction of somebody silent says nothing about their voice.
        if voices[index] >= 0 and (is_clear or owner.id is None or owner.sounding.now > 0.3):
            others = [other.kind for other in targets if other is not owner and other.sounding.now > 0.3]
            owner.kind.hear(voices[index], others)
    return goals
