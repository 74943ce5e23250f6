"""Holds a camera's stamps against the times at which its pictures arrive."""

import math
from collections import deque
from dataclasses import replace

from av_localization.core.inputs import Frame

_USUAL_LATENCY_S = 0.03
_LONGEST_LATENCY_S = 0.35
"""A picture that seems older than this on arrival is taken to have a wrong stamp."""
_LONGEST_CODED_LATENCY_S = 3.0
"""A video encoder looks ahead, and so holds pictures back whose stamps are right."""
_OTHER_CLOCK_S = 1.5
_HYSTERESIS_S, _SMALLEST_CHANGE_S = 0.1, 0.04
_SOUND_HOLDS_S, _RESTART_S = 0.5, 1.0
_FEWEST, _MOST = 5, 15


class CameraClock:
    """Where the receiver's clock is not the robot's, as for a bag that is played, the sound's stands in."""

    def __init__(self, delay_s: float, offset: float = 0.0) -> None:
        self._delay_s = delay_s
        self.offset = offset
        """Seconds that are added to each stamp."""
        self._errors: deque[float] = deque(maxlen=_MOST)
        self._sound_latency, self._heard_at, self._seen_at = 0.0, -math.inf, -math.inf

    @property
    def faults(self) -> list[str]:
        if not self.offset:
            return []
        return [
            f"The camera's stamps are {abs(self.offset):.2f} s {'early' if self.offset > 0 else 'late'} "
            "against the pictures' arrival, and are corrected by that. Mend the driver's clock or, if "
            "pictures really travel so long, set sight.restamp to false."
        ]

    def hear(self, time: float, received: float) -> None:
        """Sound up to `time` has arrived."""
        self._sound_latency, self._heard_at = received - time, received

    def correct(self, frame: Frame, received: float, coded: bool = False) -> Frame:
        if abs(received - self._seen_at) > _RESTART_S:
            self._errors.clear()
        self._seen_at = received
        latency = received - frame.time - self._delay_s
        if abs(received - self._heard_at) < _SOUND_HOLDS_S:
            clock = self._sound_latency if abs(self._sound_latency) > _LONGEST_LATENCY_S else 0.0
            self._note(latency - clock, latency, coded)
        elif abs(latency) < _OTHER_CLOCK_S and abs(self._sound_latency) < _LONGEST_LATENCY_S:
            self._note(latency, latency, coded)
        return replace(frame, time=frame.time + self.offset) if self.offset else frame

    def _note(self, age: float, latency: float, coded: bool) -> None:
        """`age` is by the robot's clock, and `latency` by the receiver's."""
        limit = _LONGEST_CODED_LATENCY_S if coded else _LONGEST_LATENCY_S
        limit -= _HYSTERESIS_S * bool(self.offset)
        # The rig's delay may have put the stamps right already.
        least, most = sorted((age, age + self._delay_s))
        # Pictures also seem to run ahead of a sound that is merely slow to come.
        ahead = most < (-_LONGEST_LATENCY_S if latency < -_LONGEST_LATENCY_S else -_OTHER_CLOCK_S)
        self._errors.append(least - _USUAL_LATENCY_S if least > limit or ahead else 0.0)
        if len(self._errors) >= _FEWEST:
            ordered, outliers = sorted(self._errors), len(self._errors) // 5
            low, high = ordered[outliers], ordered[-1 - outliers]
            steady = bool(low) == bool(high) and high - low < _LONGEST_LATENCY_S
            if steady and abs(low - self.offset) > _SMALLEST_CHANGE_S:
                self.offset = low
