"""A distribution over the discrete states, with the sums of it that are asked for."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from av_localization.core.geometry import Array
from av_tracker.filters.default import states as s

_SETS = np.array(
    [
        s.EXISTS,
        ~s.CLUTTER,
        s.HUMAN,
        s.SCREEN,
        s.ROBOT,
        s.OWN_VOICE,
        s.SOUNDING,
        s.EXISTS & s.SOUNDING,
        s.SPEECH,
    ],
    float,
).T


class Belief(NamedTuple):
    states: Array
    """Over `STATES`."""
    exists: float
    real: float
    """That it is no clutter: it exists, or is the robot's own."""
    human: float
    screen: float
    own: float
    own_voice: float
    sounding: float
    audible: float
    """That it exists and sounds."""
    speech: float

    @staticmethod
    def each(states: Array) -> list[Belief]:
        """For each row of (T, states)."""
        return [Belief(row, *sums) for row, sums in zip(states, (states @ _SETS).tolist(), strict=True)]

    @staticmethod
    def of(states: Array) -> Belief:
        return Belief.each(states[None])[0]

    @property
    def human_if_exists(self) -> float:
        return self.human / (self.exists + 1e-300)
