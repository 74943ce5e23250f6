"""The update by one block of sound."""

import math

import numpy as np

from av_localization.core.evidence import OnsetEvidence
from av_localization.core.geometry import Array
from av_tracker.core.filter import Scan
from av_tracker.filters.default import states as s
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.association import assign_peaks
from av_tracker.filters.default.cues import robot, snapshots, voice
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.population import Population

TERMS = snapshots.TERMS | voice.TERMS | robot.TERMS
_TURNING = math.radians(3)
"""Each second. A slower head is at rest."""
_LEAST_VOTES, _CLEAR_VOTES = 2.0, 6.0
_PLACED, _PLACED_BY_SIGHT, _MOVED = np.radians([0.6, 1.5, 5.0])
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
        self._speaking = scan.robot_speaking or bool(sound and sound.playing)
        self._goals: dict[int, Array] = {}
        self._verdicts: dict[int, float] = {}
        self._mixture = None
        if sound:
            self._associate(sound)
            self._mixture = cue.share_out(
                scan.array_pose, sound, population.tracks, population.clouds.centres
            )

    def _associate(self, sound: OnsetEvidence) -> None:
        population, ambiguity, time = self._population, self._ambiguity, self._scan.time
        peaks = self._scan.array_pose.rotate(sound.peaks[: np.count_nonzero(sound.votes > _LEAST_VOTES)])
        apart = ambiguity.apart(peaks[:, None], population.clouds.centres)
        for index, row in enumerate(assign_peaks(apart, population.tracks, time)):
            if row is None:
                row = population.add(ambiguity.image(peaks[index]), ambiguity.spread, time)
            elif sound.votes[index] > _CLEAR_VOTES and apart[index].min() == apart[index, row] > _MOVED:
                self._goals.setdefault(row, peaks[index])
            if sound.voice[index] >= 0:
                self._verdicts.setdefault(row, float(sound.voice[index]))

    def features(self, turn_rate: float) -> Array:
        """(T, TERMS)"""
        tracks, clouds, mixture = self._population.tracks, self._population.clouds, self._mixture
        # What is known to be in the room may sound during a turn too.
        turning = np.array([turn_rate > _TURNING and track.label is None for track in tracks], float)
        counts = carried = np.zeros(len(tracks))
        if mixture:
            counts = mixture.counts[:-1].sum(axis=1)
            carried = robot.compare_anchors(tracks, clouds, mixture, self._ambiguity, self._scan)
        for row, speech in self._verdicts.items():
            tracks[row].voiced |= speech > 0.5
        return np.hstack(
            [
                self._cue.features(mixture, tracks, clouds.centres, turning),
                voice.features(self._verdicts, counts),
                robot.features(tracks, carried, turning, self._speaking),
            ]
        )

    def locate(self, p: Parameters) -> None:
        """After the beliefs have been updated: weigh the particles of those that have sounded."""
        clouds, mixture, time = self._population.clouds, self._mixture, self._scan.time
        if not mixture:
            return
        centres, variances = clouds.centres, clouds.variances[:, 0].tolist()
        for row, (track, log_ratio) in enumerate(
            zip(self._population.tracks, mixture.log_ratios.max(axis=1).tolist(), strict=False)
        ):
            sounding = float(track.belief @ s.SOUNDING)
            snapshots.learn(track, mixture, row, sounding)
            if sounding < 0.5 or log_ratio < (1 if track.label else 3):
                continue
            track.heard_at = time
            is_moved = row in self._goals and time - track.seen_at > 0.3
            if is_moved:
                goal = self._ambiguity.image(self._goals[row], centres[row])
                clouds.propose(row, goal, self._ambiguity.spread, p.jump)
            if is_moved or math.sqrt(variances[row]) > (
                _PLACED_BY_SIGHT if track.seen_at == time else _PLACED
            ):
                clouds.weigh(row, mixture.log_likelihoods(row, clouds.directions(row)))
