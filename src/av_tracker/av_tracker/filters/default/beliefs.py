"""A target's yes-or-no states. Given its direction they are summed out exactly, mostly as log odds."""

from __future__ import annotations

import math

_ONSET, _OFFSET = 0.03, 0.05
"""The chances, in one step, that a silent target starts to sound and that a sounding one stops."""
_CLARITY_FOR_DOUBT, _CLARITY_RATE = 16.0, 0.15
_KNOWN_NOISE = -4.0
_WORDS = 2.5
_VOICE_WEIGHT, _EVEN_VOICE = 0.5, 0.3


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


class Sounding:
    """A two-state chain that looks one step ahead."""

    def __init__(self) -> None:
        self.now = 0.0
        self.before = 0.0
        """The probability at the previous step, knowing this one."""
        self._clarity = 16.0
        """The usual log likelihood ratio while it sounds."""

    def update(self, log_ratio: float, lips: float = 0.0) -> None:
        """Both are log likelihood ratios of sounding to silent. Lips can keep a turn going, not start one."""
        # Speech has gaps between its onsets, so one quiet step says little, least of a faint source.
        doubt = clamp(self._clarity / _CLARITY_FOR_DOUBT, 0.4, 2.0)
        heard = clamp(0.5 * log_ratio - 0.75 * doubt, -doubt, 6.0)
        ratio = math.exp(heard + min(lips, lips * self.now))
        if log_ratio > 3:
            self._clarity += _CLARITY_RATE * (min(log_ratio, 40) - self._clarity)
        stays, stops = self.now * (1 - _OFFSET) * ratio, self.now * _OFFSET
        starts, rests = (1 - self.now) * _ONSET * ratio, (1 - self.now) * (1 - _ONSET)
        total = stays + stops + starts + rests
        self.before, self.now = (stays + stops) / total, (stays + starts) / total


class Kind:
    """Whether a target is a person, from its voice and from what the camera found there."""

    def __init__(self) -> None:
        self.voice = 0.0
        self.words = _WORDS
        """The log odds that the present sound is speech, if it is a person's."""
        self.sight = 0.0
        self.seen = False
        self.has_face = False

    @property
    def log_odds(self) -> float:
        # A radio has a perfect voice, so sight has the last word.
        return self.sight + (0.0 if self.has_face else min(self.voice, 2.5) - 0.5)

    def hear(self, speech: float, others: list[Kind]) -> None:
        """`speech` is the detector's verdict on a beam at this target, while `others` sound too."""
        log_odds = clamp(math.log((speech + 1e-3) / (1.001 - speech)) - _EVEN_VOICE, -4.0, 4.5)
        if log_odds > 0:
            # A voice in the beam of a known noise is most likely that of whoever is talking.
            is_excused = self.voice < _KNOWN_NOISE and any(other.voice > 2 for other in others)
        else:
            # Under loud music the detector misses a voice, which is not to be held against a face.
            is_excused = self.has_face and bool(others)
        self._add_voice(_VOICE_WEIGHT * log_odds * (0.1 if is_excused else 1))
        # With nothing else sounding, it can be trusted with each footstep and cough.
        if not others:
            self.words = clamp(self.words + log_odds + 1, -5.0, 4.0)

    def hear_steady(self) -> None:
        """Speech is never steady."""
        self._add_voice(-0.5)

    def _add_voice(self, log_odds: float) -> None:
        # A song passes for speech now and then, so it takes long to make up for not being speech.
        self.voice = clamp(self.voice + log_odds, -40.0, 15.0)

    def see_lips(self, talking: float) -> None:
        """The detector is slow to catch the first sounds of a sentence, but lips are not."""
        self.words = min(self.words + max(talking, 0), 4.0)

    def rest(self) -> None:
        """Nothing sounds here, so the next sound is judged afresh."""
        self.words = _WORDS

    def see_face(self) -> None:
        self.sight, self.seen, self.has_face = 6.0, True, True

    def see_no_face(self, in_view: float, chance: float) -> None:
        """A search that would find a face here with this `chance` found none."""
        if self.has_face:
            # People turn away and are hidden. Only a long absence undoes a face.
            self.sight -= 0.2 * chance
            self.has_face = self.sight > 2
        else:
            # However often the camera looks, the part of the target that is out of view may hold a face.
            floor = 2 * math.log(max(1 - in_view, 0.03))
            self.sight = min(self.sight, max(self.sight + 1.5 * math.log(1 - chance), floor))
            self.seen |= self.sight < -2
