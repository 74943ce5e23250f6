"""The update by one block of sound."""

import math

import numpy as np

from av_localization.audio.block import STEP_S
from av_localization.core.evidence import OnsetEvidence
from av_localization.core.geometry import Array
from av_tracker.core.filter import Scan
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.association import assign_peaks
from av_tracker.filters.default.cues import robot, snapshots, turns, voice
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.population import Population

TERMS = voice.TERMS | turns.TERMS | robot.TERMS
_TURNING = math.radians(3)
"""Each second. A slower head is at rest."""
_LEAST_VOTES, _CLEAR_VOTES = 2.0, 6.0
_PLACED, _PLACED_BY_SIGHT, _MOVED = map(math.radians, (0.8, 1.5, 5.0))
"""Deviations of azimuth that need no more sound, and how far a peak must be to have particles sent there."""


class ArrayUpdate:
    """On creation it gives each peak to a track or starts one, and shares the snapshots out."""

    def __init__(
        self,
        population: Population,
        scan: Scan,
        sound: OnsetEvidence | None,
        cue: snapshots.Snapshots,
        ambiguity: Ambiguity,
    ) -> None:
        self._population, self._scan, self._cue, self._ambiguity = population, scan, cue, ambiguity
        self._goals: dict[int, Array] = {}
        self._peaks: dict[int, tuple[float, float]] = {}
        self._verdicts: dict[int, float] = {}
        self._mixture = None
        if sound:
            self._associate(sound)
            self._mixture = cue.share_out(
                scan.array_pose, sound, population.tracks, population.clouds.centres
            )

    def _associate(self, sound: OnsetEvidence) -> None:
        population, ambiguity, time = self._population, self._ambiguity, self._scan.time
        votes, voices = sound.votes.tolist(), sound.voice.tolist()
        peaks = self._scan.array_pose.rotate(sound.peaks[: sum(each > _LEAST_VOTES for each in votes)])
        apart = ambiguity.apart(peaks[:, None], population.clouds.centres)
        for index, row in enumerate(assign_peaks(apart, population.tracks, time)):
            offset = 0.0 if row is None else apart.item(index, row)
            if row is None:
                row = population.add(ambiguity.image(peaks[index]), ambiguity.spread, time)
            elif votes[index] > _CLEAR_VOTES and _MOVED < offset == apart[index].min():
                self._goals.setdefault(row, peaks[index])
            self._peaks.setdefault(row, (votes[index], offset))
            if voices[index] >= 0:
                self._verdicts.setdefault(row, voices[index])

    def features(self, turn_rate: float, speaking_s: float) -> Array:
        """(T, the snapshots' measures and then TERMS)"""
        tracks, clouds, mixture = self._population.tracks, self._population.clouds, self._mixture
        turning, counts, carried = turn_rate > _TURNING, [], {}
        if mixture:
            counts = [fresh + steady for fresh, steady in mixture.counts[:-1]]
            carried = robot.compare_anchors(tracks, clouds, mixture, self._ambiguity, self._scan)
        measures = self._cue.measures(mixture, tracks, clouds.centres, self._peaks, turning)
        return np.concatenate(
            [
                np.array(measures, float).reshape(-1, len(snapshots.Measures._fields)),
                voice.features(tracks, self._verdicts, counts),
                turns.features(tracks, self._scan.time),
                robot.features(tracks, carried, turning, speaking_s),
            ],
            axis=1,
        )

    def locate(self, p: Parameters) -> None:
        """After the beliefs have been updated: weigh the particles of those that have sounded."""
        clouds, mixture, time = self._population.clouds, self._mixture, self._scan.time
        if not mixture:
            return
        centres, variances, rows = clouds.centres, clouds.variances[:, 0].tolist(), []
        for row, track in enumerate(self._population.tracks):
            turns.learn(track, time)
            if track.belief.sounding < 0.5 or max(mixture.log_ratios[row]) < (1 if track.label else 3):
                continue
            track.heard_at = time
            if track.belief.human_if_exists < 0.5 and track.levels.recent > p.clear_noise:
                track.played_s += STEP_S
            is_moved = row in self._goals and time - track.seen_at > 0.3
            if is_moved:
                goal = self._ambiguity.image(self._goals[row], centres[row])
                clouds.propose(row, goal, self._ambiguity.spread, p.jump)
            if is_moved or variances[row] > (_PLACED_BY_SIGHT if track.seen_at == time else _PLACED) ** 2:
                rows.append(row)
        if rows:
            clouds.weigh(rows, mixture.log_likelihoods(rows, clouds.directions(rows)))
