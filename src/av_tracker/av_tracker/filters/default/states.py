"""The discrete state of a track: what kind of thing it is, and what it is doing.

Clutter is one of the kinds, so one hidden Markov model holds existence too. Sets of states are masks.
"""

import numpy as np

from av_localization.core.geometry import Array
from av_tracker.filters.default.parameters import Parameters

STATES = [
    *(("person", activity) for activity in ("silent", "speech", "other")),
    # Somebody with a loudspeaker in line behind them. Its sound is their "other".
    *(("shadowed", activity) for activity in ("silent", "speech", "other")),
    # A song passes for speech now and then.
    ("noise", "song"),
    *(
        (kind, activity)
        for kind in ("loudspeaker", "screen", "noise", "motor", "own voice", "clutter")
        for activity in ("silent", "other")
    ),
]
KINDS = list(dict.fromkeys(kind for kind, _ in STATES))


def _where(*names: str) -> Array:
    return np.array([kind in names or activity in names for kind, activity in STATES])


PERSON, SHADOWED, NOISE, LOUDSPEAKER, SCREEN, MOTOR, OWN_VOICE, CLUTTER = map(_where, KINDS)
SILENT, SPEECH, OTHER = _where("silent"), _where("speech"), _where("other")
SONG = _where("song")
SOUNDING = ~SILENT
HUMAN = PERSON | SHADOWED
DEVICE = LOUDSPEAKER | SCREEN | NOISE
ROBOT = MOTOR | OWN_VOICE
EXISTS = HUMAN | DEVICE
HEADED = HUMAN | SCREEN
"""What shows a head to the camera."""
VOICED = SPEECH | SONG | (OTHER & (SHADOWED | LOUDSPEAKER | SCREEN | OWN_VOICE))
TALKING = SPEECH | (OTHER & (LOUDSPEAKER | SCREEN))
"""These move their lips alike, and last alike: a long monologue must not make somebody a radio."""

_KIND = np.array([KINDS.index(kind) for kind, _ in STATES])
_SAME_KIND = _KIND[:, None] == _KIND
_WHILE_SOUNDING = 0.03
_LEAST_CHANGE = 1e-6
"""No verdict is for ever, nor so sure that evidence cannot undo it."""


def _kind_prior(p: Parameters) -> Array:
    """Over the states, each with the probability of its kind."""
    odds = np.array(
        [p.person, p.person * p.shadowed, p.noise, p.loudspeaker, p.screen, p.motor, p.own_voice, 1.0]
    )
    return (odds / odds.sum())[_KIND]


def _activity_given_kind(sounding: float, p: Parameters) -> Array:
    speech = np.select([PERSON, SHADOWED, NOISE], [1 - p.not_speech, p.speech_in_front, p.song])
    return np.where(SILENT, 1 - sounding, sounding * np.where(SPEECH | SONG, speech, 1 - speech))


def prior(p: Parameters) -> Array:
    """Of a new track."""
    return _kind_prior(p) * _activity_given_kind(p.born_sounding, p)


def transition(p: Parameters) -> Array:
    """(from, to) over one step: first the kind may change, then the activity."""
    starts, on = _activity_given_kind(1.0, p), _activity_given_kind(1.0, p) * _SAME_KIND
    onset = np.select([CLUTTER, ROBOT], [p.clutter_onset, p.robot_onset], p.onset)
    offset = np.select(
        [CLUTTER, ROBOT, NOISE, PERSON & OTHER],
        [p.clutter_offset, p.robot_offset, p.noise_offset, p.cough_offset],
        p.offset,
    )
    to_silence = _SAME_KIND & SILENT
    goes_on = (1 - p.switch) * np.eye(len(STATES)) + p.switch * on
    activity = np.where(
        SILENT[:, None],
        onset[:, None] * on + (1 - onset[:, None]) * to_silence,
        offset[:, None] * to_silence + (1 - offset[:, None]) * goes_on,
    )

    # A change of kind keeps silence silent, and sound sounding.
    keeps = np.where(SILENT[:, None], SILENT, starts)
    anew = np.where(CLUTTER, p.emergence, np.where(SILENT, 0, p.change)) + _LEAST_CHANGE
    # Each new sound at a person is judged afresh, and one that goes on keeps its verdict.
    pace = np.where(SILENT, 1, _WHILE_SOUNDING)
    kind = keeps * (
        anew[:, None] * _kind_prior(p)
        + p.death * np.outer(HUMAN, CLUTTER)
        + p.shadow_begins * np.outer(PERSON * pace, SHADOWED)
        + p.shadow_ends * np.outer(SHADOWED * pace, PERSON)
    )
    return (kind + np.diag(1 - kind.sum(axis=1))) @ activity
