"""Whom to face.

Whoever is faced keeps the floor until they fall silent and someone else has spoken for a while. A voice that
the camera has not seen is faced like any other, which lets the tracker find out what it is. Where that turns
out to be no person, the place is remembered, for longer than the tracker keeps the track.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from av_localization.audio.block import STEP_S
from av_localization.core.geometry import Array, lengths, wrap
from av_localization.core.time import went_back
from av_tracker.core.estimates import YES, Estimate, Track
from av_tracker.core.settings import AttentionSettings

_BREATH_S = 0.25
"""A shorter silence does not end a turn."""
_CREDIT_S = 0.4
"""The tracker takes a while to tell that a new sound is a voice. This much of it counts in hindsight."""
_SURE_S = 0.5
"""How long something must sound in view, as no person, to be remembered as a loudspeaker."""
_SAME_DIRECTION = np.radians(10)
_SAME_VIEWPOINT_M = 0.5


@dataclass
class _History:
    """What one track has done lately."""

    last_spoke: float = -np.inf
    spoken_s: float = 0.0
    """Speech in its present turn."""
    heard_s: float = 0.0
    """How long it has sounded without a break."""
    exposed_s: float = 0.0
    """Sound since it was seen to be no person."""


@dataclass(frozen=True, eq=False)
class _Loudspeaker:
    """Sound gives no distance, so this is a direction, which holds only near where it was seen from."""

    viewpoint: Array
    azimuth: float

    def is_at(self, track: Track, viewpoint: Array) -> bool:
        near = lengths(viewpoint - self.viewpoint) < _SAME_VIEWPOINT_M
        return bool(near and abs(wrap(track.azimuth - self.azimuth)) < _SAME_DIRECTION)


class TargetSelector:
    def __init__(self) -> None:
        self._histories: dict[int, _History] = {}
        self._loudspeakers: deque[_Loudspeaker] = deque(maxlen=100)
        self._faced: list[int] = []
        """Who has been faced, the latest last, so that the head can return from a loudspeaker."""
        self._time = -np.inf

    def choose(self, estimate: Estimate, settings: AttentionSettings) -> Track | None:
        """Call with every estimate. None leaves the head where it is."""
        if went_back(estimate.time, self._time) or estimate.time - self._time > settings.stale_s:
            # The tracker may have started anew, and given the same ids to others.
            self._histories, self._faced = {}, []
        step_s, self._time = min(abs(estimate.time - self._time), STEP_S), estimate.time
        tracks = [t for t in estimate.tracks if t.p_exists >= YES and np.isfinite(t.direction).all()]
        self._histories = {track.id: self._histories.get(track.id, _History()) for track in tracks}
        viewpoint = estimate.array_pose.translation
        for track in tracks:
            self._learn(track, viewpoint, step_s)

        people = {track.id: track for track in tracks if self._may_be_person(track, viewpoint)}
        self._faced = [id_ for id_ in self._faced if id_ in people]
        faced = people[self._faced[-1]] if self._faced else None
        speakers = [track for track in people.values() if track.speaking]
        for track in speakers:
            self._note_speech(track, faced, step_s)
        if rivals := [t for t in speakers if t is not faced and self._takes_over(t, faced, settings)]:
            faced = max(rivals, key=lambda track: (track.seen, self._histories[track.id].spoken_s))
            self._faced = [*(id_ for id_ in self._faced if id_ != faced.id), faced.id]
        return faced

    def _learn(self, track: Track, viewpoint: Array, step_s: float) -> None:
        history = self._histories[track.id]
        history.heard_s = history.heard_s + step_s if track.p_sounding >= YES else 0.0
        if track.seen and track.speaking:
            # It may have been this person, with their back turned. A true loudspeaker is learned again.
            for known in [known for known in self._loudspeakers if known.is_at(track, viewpoint)]:
                self._loudspeakers.remove(known)
        if not track.seen or track.p_human >= YES:
            history.exposed_s = 0.0
        elif track.p_sounding >= YES:
            history.exposed_s += step_s
            if history.exposed_s >= _SURE_S and not self._is_at_loudspeaker(track, viewpoint):
                self._loudspeakers.append(_Loudspeaker(viewpoint, track.azimuth))

    def _may_be_person(self, track: Track, viewpoint: Array) -> bool:
        return track.p_human >= YES if track.seen else not self._is_at_loudspeaker(track, viewpoint)

    def _is_at_loudspeaker(self, track: Track, viewpoint: Array) -> bool:
        return any(known.is_at(track, viewpoint) for known in self._loudspeakers)

    def _in_turn(self, track: Track | None) -> bool:
        return track is not None and self._time - self._histories[track.id].last_spoke < _BREATH_S

    def _note_speech(self, track: Track, faced: Track | None, step_s: float) -> None:
        history = self._histories[track.id]
        if not self._in_turn(track):
            before_s = max(history.heard_s - step_s, 0.0)
            history.spoken_s = min(before_s, _CREDIT_S) if before_s < 2 * _CREDIT_S else 0.0
        # Half, so that a short remark over the end of a turn is not taken for the next turn.
        history.spoken_s += step_s / 2 if faced and faced.speaking else step_s
        history.last_spoke = self._time

    def _takes_over(self, rival: Track, faced: Track | None, settings: AttentionSettings) -> bool:
        # A voice that cannot be brought into view may be a radio, which would hold the floor for ever.
        floor_is_free = not self._in_turn(faced) or (faced is not None and rival.seen and not faced.seen)
        return floor_is_free and self._histories[rival.id].spoken_s > settings.onset_s - STEP_S / 4
