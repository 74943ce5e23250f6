"""A target's yes-or-no states. Given its direction they are summed out exactly, as log odds."""

import math

_ONSET, _OFFSET = 0.03, 0.06
"""The chances, in one step, that a silent target starts to sound and that a sounding one stops."""


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


class Sounding:
    """A two-state chain that looks one step ahead."""

    def __init__(self) -> None:
        self.now = 0.0
        self.before = 0.0
        """The probability at the previous step, knowing this one."""

    def update(self, log_ratio: float) -> None:
        # One quiet step says little, since speech has gaps between its onsets.
        ratio = math.exp(clamp(log_ratio, -1.5, 6.0))
        stays, stops = self.now * (1 - _OFFSET) * ratio, self.now * _OFFSET
        starts, rests = (1 - self.now) * _ONSET * ratio, (1 - self.now) * (1 - _ONSET)
        total = stays + stops + starts + rests
        self.before, self.now = (stays + stops) / total, (stays + starts) / total


class Kind:
    """Whether a target is a person, from its voice and from what the camera found there."""

    def __init__(self) -> None:
        self.voice = 0.0
        self.sight = 0.0
        self.seen = False
        self.has_face = False

    @property
    def log_odds(self) -> float:
        # A radio has a perfect voice, so sight has the last word.
        return self.sight + (0.0 if self.has_face else min(self.voice, 2.5) - 0.5)

    def hear(self, speech: float, weight: float) -> None:
        """`speech` is the detector's verdict on a beam, of which `weight` is this target's sound."""
        self.voice = clamp(self.voice + weight * (2.2 * speech - 0.8), -6.0, 6.0)

    def see_face(self) -> None:
        self.sight, self.seen, self.has_face = 6.0, True, True

    def see_no_face(self, in_view: float, chance: float) -> None:
        """A search that would find a face here with this `chance` found none."""
        if self.has_face:
            # People turn away and are hidden. Only a long absence undoes a face.
            self.sight -= 0.2 * chance
            self.has_face = self.sight > 2
        elif chance > 0:
            # However often the camera looks, the part of the target that is out of view may hold a face.
            floor = 2 * math.log(max(1 - in_view, 0.03))
            self.sight = min(self.sight, max(self.sight + 1.5 * math.log(1 - chance), floor))
            self.seen |= self.sight < -2


class Lips:
    """Whether the sound from a face's direction is that face's own."""

    _TRUST = 1.5
    _STILL, _TALKING = 0.0014, 0.0045
    """Mean changes of the mouth's opening from one picture to the next, in face widths."""

    def __init__(self) -> None:
        self.log_odds = self._TRUST
        self._last = (-math.inf, 0.0)
        self._changes: list[float] = []

    def read(self, time: float, mouth: float) -> None:
        then, before = self._last
        if time - then < 0.45:
            self._changes.append(abs(mouth - before) * min(math.sqrt(0.067 / max(time - then, 1e-3)), 1.5))
        self._last = time, mouth

    def update(self, sounding: float) -> None:
        for change in self._changes:
            moving = math.log(self._STILL / self._TALKING) + change * (1 / self._STILL - 1 / self._TALKING)
            self.log_odds += sounding * min(moving, 2.5)
            if sounding < 0.5:
                self.log_odds += 0.1 * (self._TRUST - self.log_odds)
        self.log_odds = clamp(self.log_odds, -5.0, 7.0)
        self._changes.clear()
