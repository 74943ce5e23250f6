"""Whom to face, unless an application says so.

Whoever is faced keeps the floor until they fall silent and someone else has spoken for a while. A voice that
the camera has not seen is faced like any other, which lets the tracker find out, and remember, what it is.
When nobody speaks, the head turns to whoever arrives and lets go of whoever walks off.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from av_localization.audio.block import STEP_S
from av_localization.core.geometry import Array, angle_between, wrap
from av_localization.core.time import went_back
from av_tracker.core.estimates import YES, Estimate, Track
from av_tracker.core.settings import AttentionSettings

_TURN_GAP_S = 0.25
"""A shorter silence does not end a turn."""
_DETECTION_DELAY_S = 0.4
"""The tracker takes a while to tell that a new sound is a voice. This much of it counts in hindsight."""
_LULL_S = 3.0
"""After this long without speech, an arrival may draw the head."""
_UNSEEN_S = 10.0
"""A voice that is never seen may be a radio past the joint's limit. It is faced this long while a person is
seen elsewhere, and this long after it falls silent."""
_LEAVING_ANGLE, _LEAVING_M = math.radians(45), 1.0
"""Someone is leaving who, in silence, has gone this much further from straight ahead, or from the robot."""
_LOST_STD = math.radians(20)
_TURNING, _TURNING_S = math.radians(15), 1.0
"""Someone who is first seen while the head turns faster than this was there before."""


@dataclass
class _History:
    """What one track has done lately."""

    last_spoke: float = -math.inf
    spoken_s: float = 0.0
    """Speech in its present turn."""
    heard_s: float = 0.0
    """How long it has sounded without a break."""
    faced_unseen_s: float = 0.0
    seen_since: float = math.inf
    """Since when it has been known by sight to be a person."""
    arrived: bool = False
    least_angle: float = math.inf
    least_distance: float = math.inf
    """These two are the nearest that it has been, to straight ahead and to the robot, since it spoke."""
    leaving: bool = False


class TargetSelector:
    def __init__(self) -> None:
        self._histories: dict[int, _History] = {}
        self._faced: list[int] = []
        """Who has been faced, the latest last, so that the head can return from a loudspeaker."""
        self._headings: deque[Array] = deque(maxlen=round(_TURNING_S / STEP_S))
        self._time = self._faced_since = -math.inf
        self._unseen_s = _UNSEEN_S

    def choose(self, estimate: Estimate, settings: AttentionSettings, ahead: float = 0.0) -> Track | None:
        """Call with every estimate. `ahead` is the home pose's azimuth. None if there is nobody to face."""
        if restarted(estimate.time, self._time, settings):
            self._histories, self._faced, self._faced_since = {}, [], -math.inf
            self._headings.clear()
        step_s, self._time = min(abs(estimate.time - self._time), STEP_S), estimate.time
        self._headings.append(estimate.array_pose.rotation[:, 0])
        self._unseen_s = _UNSEEN_S if estimate.camera_pose else math.inf
        tracks = existing(estimate)
        self._histories = {track.id: self._histories.get(track.id, _History()) for track in tracks}
        for track in tracks:
            self._observe(track, ahead, step_s)

        someone_seen = any(self._is_present(track) and track.seen for track in tracks)
        people = {
            track.id: track
            for track in tracks
            if self._is_present(track)
            and (track.seen or not someone_seen or self._histories[track.id].faced_unseen_s < _UNSEEN_S)
        }
        self._faced = [id_ for id_ in self._faced if id_ in people]
        faced = people[self._faced[-1]] if self._faced else None
        speakers = [track for track in people.values() if track.speaking]
        for track in speakers:
            self._note_speech(track, faced, step_s)
        if rivals := [t for t in speakers if t is not faced and self._takes_over(t, faced, settings)]:
            faced = self._face(max(rivals, key=lambda t: (t.seen, self._histories[t.id].spoken_s)))
        elif settings.arrivals and (silent := self._silent_candidates(people, faced, settings)):
            faced = self._face(max(silent, key=lambda track: track.direction @ self._headings[-1]))
        if faced and not faced.seen:
            self._histories[faced.id].faced_unseen_s += step_s
        return faced

    def _face(self, track: Track) -> Track:
        self._faced = [*(id_ for id_ in self._faced if id_ != track.id), track.id]
        self._faced_since = self._time
        return track

    def _observe(self, track: Track, ahead: float, step_s: float) -> None:
        history = self._histories[track.id]
        history.heard_s = history.heard_s + step_s if track.p_sounding >= YES else 0.0
        if not (track.seen and track.p_human >= YES):
            history.seen_since = math.inf
        elif history.seen_since == math.inf:
            history.seen_since = self._time
            history.arrived = bool(angle_between(self._headings[0], self._headings[-1]) < _TURNING)

        if track.speaking:
            history.least_angle = history.least_distance = math.inf
        angle, spread = abs(wrap(track.azimuth - ahead)), np.nan_to_num(track.distance_std)
        history.least_angle = min(history.least_angle, angle)
        history.least_distance = np.fmin(history.least_distance, track.distance + spread)
        further = track.distance - spread - history.least_distance
        # Coming back must undo half of it, or someone who stands at the threshold would swing the head.
        share = 0.5 if history.leaving else 1.0
        history.leaving = angle - history.least_angle > share * _LEAVING_ANGLE or further > share * _LEAVING_M

    def _is_present(self, track: Track) -> bool:
        """Whether it may be a person who is still here."""
        history = self._histories[track.id]
        if track.speaking:
            return track.p_human >= YES or not track.seen
        if history.leaving or track.azimuth_std > _LOST_STD:
            return False
        return track.p_human >= YES if track.seen else self._time - history.last_spoke < self._unseen_s

    def _silent_candidates(
        self, people: dict[int, Track], faced: Track | None, settings: AttentionSettings
    ) -> list[Track]:
        """Anyone who is seen, if nobody is faced. Otherwise, in a lull, those who have arrived since."""
        histories = {id_: self._histories[id_] for id_ in people}
        if faced:
            last_event = max(self._faced_since, *(history.last_spoke for history in histories.values()))
            if self._time - last_event < _LULL_S:
                return []
        return [
            people[id_]
            for id_, history in histories.items()
            if self._time - history.seen_since >= settings.onset_s
            and people[id_] is not faced
            and (not faced or (history.arrived and history.seen_since > self._faced_since))
        ]

    def _in_turn(self, track: Track | None) -> bool:
        return track is not None and self._time - self._histories[track.id].last_spoke < _TURN_GAP_S

    def _note_speech(self, track: Track, faced: Track | None, step_s: float) -> None:
        history = self._histories[track.id]
        if not self._in_turn(track):
            before_s = max(history.heard_s - step_s, 0.0)
            history.spoken_s = min(before_s, _DETECTION_DELAY_S) if before_s < 2 * _DETECTION_DELAY_S else 0.0
        # Half, so that a short remark over the end of a turn is not taken for the next turn.
        history.spoken_s += step_s / 2 if faced and faced.speaking else step_s
        history.last_spoke = self._time

    def _takes_over(self, rival: Track, faced: Track | None, settings: AttentionSettings) -> bool:
        # A voice that cannot be brought into view may be a radio, which would hold the floor for ever.
        floor_is_free = not self._in_turn(faced) or (faced is not None and rival.seen and not faced.seen)
        return floor_is_free and self._histories[rival.id].spoken_s > settings.onset_s - STEP_S / 4


def existing(estimate: Estimate) -> list[Track]:
    return [t for t in estimate.tracks if t.p_exists >= YES and math.isfinite(t.azimuth + t.elevation)]


def restarted(time: float, last: float, settings: AttentionSettings) -> bool:
    """Whether the tracker may have started anew between two estimates, and given the same ids to others."""
    return went_back(time, last) or time - last > settings.stale_s
