"""A target's yes-or-no states. Given its direction they are summed out exactly, as log odds."""

import math
T=dict(cl=12,dlo=.4,dhi=2.,off=.06,ons=.03,lw=.3,lc=.7,still=.0014,talk=.0045,va=2.2,vp=2,vb=.6,vl=15,vh=10)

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
        self._clarity = 12.0
        self.before = 0.0
        """The probability at the previous step, knowing this one."""

    def update(self, log_ratio: float, lips: float = 0.0) -> None:
        # Speech has gaps between its onsets, so one quiet step says little, and of a faint source hardly anything.
        doubt = clamp(self._clarity / T['cl'], T['dlo'], T['dhi'])
        ratio = math.exp(clamp(T['tm'] * (log_ratio - T['on'] * doubt), -doubt, 6.0) + lips * (self.now if lips > 0 else 1))
        if log_ratio > 3:
            self._clarity += 0.1 * (min(log_ratio, 40) - self._clarity)
        stays, stops = self.now * (1 - T['off']) * ratio, self.now * T['off']
        starts, rests = (1 - self.now) * T['ons'] * ratio, (1 - self.now) * (1 - T['ons'])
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
        self.voice = clamp(self.voice + weight * (T['va'] * speech**T['vp'] - T['vb']), -T['vl'], T['vh'])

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

    @property
    def motion(self) -> float:
        """The log likelihood ratio of talking to silent, by the pictures of this step."""
        return sum(min(math.log(T['still'] / T['talk']) + change * (1 / T['still'] - 1 / T['talk']), 2.5) for change in self._changes)

    def update(self, sounding: float) -> None:
        for change in self._changes:
            moving = math.log(T['still'] / T['talk']) + change * (1 / T['still'] - 1 / T['talk'])
            self.log_odds += sounding * min(moving, 2.5)
            if sounding < 0.5:
                self.log_odds += 0.1 * (self._TRUST - self.log_odds)
        self.log_odds = clamp(self.log_odds, -5.0, 7.0)
        self._changes.clear()
