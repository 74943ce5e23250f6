"""People take turns, and yield when another talks on. A loudspeaker goes on and on."""

import numpy as np

from av_localization.audio.block import STEP_S
from av_localization.core.geometry import Array
from av_tracker.filters.default import states as s
from av_tracker.filters.default.track import Bernoulli

TERMS = {
    "speech_bias": s.TALKING,
    "overlap_speech": s.SPEECH,
    "overlapped_speech": s.SPEECH,
    "overlap_screen": s.SCREEN & s.OTHER,
    "overlapped_screen": s.SCREEN & s.OTHER,
}
_PAUSE_S = 1.0
"""A longer silence ends a spell."""
_REMARK_S, _YIELDING_S = 0.5, 1.0
"""A spell begins to count as a turn, and counts in full."""
_MEMORY_S, _LEAD_S = 20.0, 4.0
_USUAL_OVERLAP_S, _ENDLESS_OVERLAP_S = 1.0, 5.0


def features(tracks: list[Bernoulli], time: float) -> Array:
    """An overlap counts against the one who has had more of the air lately."""
    turns = [
        _ramp(time - began, _REMARK_S, _YIELDING_S) if time - last < _PAUSE_S else 0.0
        for began, last in (track.spell for track in tracks)
    ]
    talkers = [
        (t.airtime_s, turn * t.belief.speech)
        for t, turn in zip(tracks, turns, strict=True)
        if turn and t.label
    ]
    rows = []
    for track, turn in zip(tracks, turns, strict=True):
        leads = (speech * _ramp(track.airtime_s - other, 0, _LEAD_S) for other, speech in talkers)
        now = turn and turn * max(leads, default=0)
        track.overlapped_s += STEP_S * (now * track.belief.sounding - track.overlapped_s / _MEMORY_S)
        lately, uncut = _ramp(track.overlapped_s, _USUAL_OVERLAP_S, _ENDLESS_OVERLAP_S), not track.was_cut
        rows.append((1, now, lately, now * uncut, lately * uncut))
    return np.array(rows, float).reshape(-1, len(TERMS))


def learn(track: Bernoulli, time: float) -> None:
    track.airtime_s += STEP_S * (track.belief.sounding - track.airtime_s / _MEMORY_S)
    if track.belief.sounding > 0.5:
        began, last = track.spell
        track.spell = began if time - last < _PAUSE_S else time, time


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)
