"""Places chunks on one time line. Time follows the sample count; stamps only reveal gaps and slow drift."""

from collections import deque

from av_localization.core.geometry import Array
from av_localization.core.inputs import AudioChunk
from av_localization.core.time import went_back

_SMALLEST_GAP_S = 0.002
_FIRST_JITTER_S = 0.004
_TIMEOUT_JITTERS = 20
_LONGEST_TIMEOUT_S = 0.035
_LONGEST_BURST_S = 2.0
_DRIFT_IGNORED_S = 0.02
_DRIFT_SLEW = 0.05
_MOST_AHEAD_S = 0.12


class SampleClock:
    """One stream, from its first chunk on. Positions count samples from the first, lost ones included."""

    def __init__(self, first: AudioChunk) -> None:
        self.origin, self.rate = first.time, first.rate
        self.drift = 0.0
        """Seconds to add to the sample count's time, so that it keeps up with the stamps over hours."""
        self.position = 0
        self.dropped_at: deque[int] = deque(maxlen=8)
        """The positions at which chunks were last left out, for bringing more sound than time has passed."""
        self._usual = 0.0
        self._last = 0.0
        self._jitter = _FIRST_JITTER_S
        self._chunks = 0
        self._held: list[Array] = []
        self._held_count = 0

    def continues(self, chunk: AudioChunk) -> bool:
        return chunk.rate == self.rate and not went_back(chunk.time, chunk.time - self._lateness(chunk))

    def push(self, chunk: AudioChunk) -> list[tuple[int, Array]]:
        """The samples whose place is now known, each with the position of its first.

        A late stamp is a gap only if the next is late too: a stalled driver catches up, lost sound does not.
        """
        if self._lateness(chunk) + self._usual - self.drift < -_MOST_AHEAD_S:
            self.dropped_at.append(self.position)
            return []
        late, duration = self._lateness(chunk), len(chunk.samples) / self.rate
        tolerance = max(_SMALLEST_GAP_S, min(duration / 4, 0.02), 6 * self._jitter)
        # Only steps back measure jitter, because a loss can only make a step forward.
        self._chunks += 1
        step_back = min(max(self._last - late, 0.0), tolerance)
        self._jitter += (step_back - self._jitter) * max(1 / (self._chunks + 2), 0.02)

        placed = []
        if self._held and late <= tolerance:
            placed = self._release(0.0)
        elif self._held and self._gap_is_real(late, duration):
            placed = self._release(min(late, self._last))
            late = self._lateness(chunk)
        self._held.append(chunk.samples)
        self._held_count += len(chunk.samples)
        self._last = late
        if late <= tolerance:
            placed += self._release(0.0)
            self._follow(late, duration)
        return placed

    def _gap_is_real(self, late: float, duration: float) -> bool:
        """Stamps that jitter, as times of arrival do, are often late twice in a row: they get longer."""
        held_s = self._held_count / self.rate
        stays_late = late > self._last - duration / 2
        return (
            stays_late and held_s >= min(_TIMEOUT_JITTERS * self._jitter, _LONGEST_TIMEOUT_S)
        ) or held_s > _LONGEST_BURST_S

    def _lateness(self, chunk: AudioChunk) -> float:
        """How much later than usual the stamp is, if the chunk follows straight on from the last."""
        return chunk.time - self.origin - (self.position + self._held_count) / self.rate - self._usual

    def _release(self, gap_s: float) -> list[tuple[int, Array]]:
        self.position += round(gap_s * self.rate)
        placed = []
        for samples in self._held:
            placed.append((self.position, samples))
            self.position += len(samples)
        self._held, self._held_count = [], 0
        return placed

    def _follow(self, late: float, duration: float) -> None:
        self._usual += 0.1 * late
        self._last -= 0.1 * late
        wanted = min(max(self.drift, self._usual - _DRIFT_IGNORED_S), self._usual + _DRIFT_IGNORED_S)
        self.drift += min(max(wanted - self.drift, -_DRIFT_SLEW * duration), _DRIFT_SLEW * duration)
