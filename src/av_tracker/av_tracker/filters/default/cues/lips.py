"""Whether a mouth talks. It is compared with a mouth at rest, and with that of a listener who pulls faces."""

import math

import numpy as np

from av_localization.core.evidence import Face
from av_localization.core.geometry import Array
from av_tracker.filters.default import states as s
from av_tracker.filters.default.cues.face import Sighting
from av_tracker.filters.default.track import Bernoulli

_MEASURES = ("bias", "mouth", "upper", "still", "livelier", "parting", "reversal")
TERMS = {f"lips_{name}": s.TALKING for name in _MEASURES} | {
    f"listener_{name}": s.SHADOWED & s.OTHER for name in _MEASURES
}
_UNREADABLE_PX, _READABLE_PX = 12, 36
_USUAL_MOUTH, _USUAL_UPPER, _USUAL_PARTING = 0.1, 0.05, 0.005
_STILL = -0.5
"""Even a calm talker's mouth is seldom below this level."""


def features(tracks: list[Bernoulli], assigned: dict[int, Sighting]) -> Array:
    rows = np.zeros((len(tracks), len(_MEASURES)))
    for row, sighting in assigned.items():
        readable = (sighting.face.width - _UNREADABLE_PX) / (_READABLE_PX - _UNREADABLE_PX)
        for _, face in sighting.readings:
            if not math.isnan(face.mouth_change):
                rows[row] += _read(tracks[row], face)
        rows[row] *= min(max(readable, 0), 1) / len(sighting.readings)
    return np.concatenate([rows, rows], axis=1)


def _read(track: Bernoulli, face: Face) -> tuple[float, ...]:
    """In speech the lips part and close by turns. A grin is slower."""
    mouth, speed = _level(face.mouth_change, _USUAL_MOUTH), _level(abs(face.parting), _USUAL_PARTING)
    before, track.parting = track.parting, math.tanh(face.parting / (2 * _USUAL_PARTING))
    track.mouth_level = (mouth + speed) / 2
    livelier = 0 if math.isnan(track.resting_level) else track.mouth_level - track.resting_level
    upper = _level(face.upper_change, _USUAL_UPPER)
    return 1, mouth, upper, max(_STILL - mouth, 0), livelier, speed, -before * track.parting


def learn(track: Bernoulli) -> None:
    """The mouth's level at rest, from the steps in which its direction is surely silent."""
    if track.belief.sounding < 0.1 and not math.isnan(track.mouth_level):
        known = track.mouth_level if math.isnan(track.resting_level) else track.resting_level
        track.resting_level = known + 0.1 * (track.mouth_level - known)
    track.mouth_level = math.nan


def _level(change: float, usual: float) -> float:
    """The log of the change against the usual one, levelling off at a quarter and at four times."""
    return math.log((change + usual / 4) / (usual + change / 4))
