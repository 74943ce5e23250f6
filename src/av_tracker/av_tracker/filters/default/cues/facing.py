"""Whether somebody faces the robot, from how far the face is turned from the camera."""

import math

from av_tracker.filters.default.cues.face import Sighting
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.track import Bernoulli

_AVERTED = math.radians(35)
"""A greater turn counts as this, and so does a head that is large enough to be read and shows no face."""
_READABLE_PX = 24
_MEMORY_S = 0.8


def learn(track: Bernoulli, sighting: Sighting) -> None:
    for time, face in sighting.readings:
        is_averted = not face.score and math.isnan(face.mouth_change) and face.width >= _READABLE_PX
        turn = _AVERTED if math.isnan(face.turn) and is_averted else min(face.turn, _AVERTED)
        if not math.isnan(turn):
            then, known = track.turn or (-math.inf, turn)
            kept = math.exp(min(then - time, 0) / _MEMORY_S)
            track.turn = time, turn + kept * (known - turn)


def probability(track: Bernoulli, p: Parameters) -> float:
    """NaN until the face has been read."""
    turn_deg = math.degrees(track.turn[1]) if track.turn else math.nan
    return 0.5 - 0.5 * math.tanh((turn_deg - p.facing_deg) / (2 * p.facing_spread_deg))
