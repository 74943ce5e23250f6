"""People take turns. A loudspeaker goes on and on, also after somebody has begun to speak."""

import numpy as np

from av_localization.core.geometry import Array
from av_tracker.filters.default import states as s
from av_tracker.filters.default.track import Bernoulli

TERMS = {"speech_bias": s.TALKING, "overlap_speech": s.SPEECH}
_PAUSE_S = 1.0
"""A longer silence ends a spell."""
_YIELDING_S, _LONG_S = 1.0, 8.0


def features(tracks: list[Bernoulli], time: float) -> Array:
    spells = [time - track.spell[0] if time - track.spell[1] < _PAUSE_S else 0.0 for track in tracks]
    talkers = [
        (spell, track.belief.speech * min(2 * spell / _YIELDING_S - 1, 1))
        for track, spell in zip(tracks, spells, strict=True)
        if spell > _YIELDING_S / 2 and track.label
    ]
    rows = np.zeros((len(tracks), len(TERMS)))
    rows[:, 0] = 1
    for row, spell in enumerate(spells):
        if spell > _YIELDING_S:
            over = max((speech for other, speech in talkers if other < spell - _YIELDING_S / 2), default=0)
            rows[row, 1] = over * min(spell / _LONG_S, 1)
    return rows


def learn(track: Bernoulli, time: float) -> None:
    if track.belief.sounding > 0.5:
        began, last = track.spell
        track.spell = began if time - last < _PAUSE_S else time, time
