"""Whether the sound from a face's direction is that face's own.

Some people sit with livelier lips than others talk with, so a mouth is compared with itself: a talker's
moves more, and is further open, while the sound is on than while it is off.
"""

import math

from av_localization.core.evidence import Face
from av_tracker.filters.default.beliefs import clamp

_CLEAR_CHANGE, _MOST = 0.005, 10.0
_TRUST = 1.5
"""The log odds for a face whose lips have said nothing."""
_REFUTED, _UNREAD_STEPS = -3.5, 8
_OUTLIER = 3.0
_PICTURE_S, _LONGEST_GAP_S = 1 / 15, 0.3


class Mouth:
    def __init__(self) -> None:
        self.log_odds = _TRUST
        self.read_at = -math.inf
        self._opening = 0.0
        self._readings: list[tuple[float, float]] = []
        """The change and the opening in each picture of this step."""
        self._resting_change = self._resting_opening = math.nan
        self._rests = self._unread = 0
        self._speech_change = 0.0
        """What speech adds to the mean change of the opening in `_PICTURE_S`, in face widths."""

    def read(self, time: float, face: Face) -> None:
        if math.isnan(face.mouth):
            return
        # The landmarks of a small face jitter, and follow its lips only in part.
        self._speech_change = clamp(0.0001 * face.width, 0.0028, 0.008)
        if math.isnan(self._resting_change):
            self._resting_change = 0.0012 + 0.035 / face.width
        if 0 < time - self.read_at < _LONGEST_GAP_S:
            change = abs(face.mouth - self._opening) * math.sqrt(_PICTURE_S / max(time - self.read_at, 0.03))
            self._readings.append((change, face.mouth))
        self.read_at, self._opening = time, face.mouth

    @property
    def talking(self) -> float:
        """The log likelihood ratio of talking to resting, by the pictures of this step."""
        if not self._readings:
            return 0.0
        resting = max(self._resting_change, 0.0012)
        talking = resting + self._speech_change
        total = 0.0
        for change, opening in self._readings:
            total += min(math.log(resting / talking) + change * (1 / resting - 1 / talking), 2.5)
            if self._rests > 3:
                total += clamp(0.1 * ((opening - self._resting_opening) / resting - 2), -0.1, 0.5)
        return total

    def update(self, sounding: float) -> None:
        """End the step, in which its direction sounded with this probability."""
        self._unread = 0 if self._readings else self._unread + 1
        if self._unread > _UNREAD_STEPS and _REFUTED < self.log_odds < _TRUST:
            # A glimpse is not enough to go on doubting a face that can no longer be read.
            self.log_odds += 0.3 * (_TRUST - self.log_odds)
        elif sounding > 0.5:
            # The less speech shows in a face, the slower it is to lose the benefit of the doubt.
            gain = max(self.talking, self.talking * min(self._speech_change / _CLEAR_CHANGE, 1))
            self.log_odds = clamp(self.log_odds + sounding * gain, -5.0, _MOST)
        elif sounding < 0.05:
            for change, opening in self._readings:
                # Lips move just before a turn, and in speech that goes unheard, so one reading does little.
                self._rests += 1
                rate = max(1 / (self._rests + 2), 0.05)
                self._resting_change += rate * (
                    min(change, _OUTLIER * self._resting_change) - self._resting_change
                )
                known = opening if self._rests == 1 else self._resting_opening
                self._resting_opening = known + rate * (opening - known)
                self.log_odds += (0.02 if self.log_odds > _TRUST else 0.1) * (_TRUST - self.log_odds)
        self._readings.clear()
