"""From estimates to the moments at which people start and stop speaking."""

import math
from dataclasses import dataclass, replace

from av_localization.audio.block import STEP_S
from av_localization.core.time import went_back
from av_tracker.core.estimates import Estimate, Track


@dataclass(frozen=True, eq=False)
class SpeechEvent:
    """A stretch of one person's speech, told once when it starts and once when it has ended."""

    track: Track
    """The speaker, in the latest estimate in which they spoke."""
    start: float
    end: float = math.nan
    """NaN in the event that tells of the start."""

    @property
    def ended(self) -> bool:
        return not math.isnan(self.end)


class SpeechEvents:
    """A start is told at once. An end waits for `pause_s` of silence, and is dated back."""

    def __init__(self, pause_s: float) -> None:
        self._pause_s = pause_s
        self._open: dict[int, SpeechEvent] = {}
        self._time = -math.inf

    def push(self, estimate: Estimate) -> list[SpeechEvent]:
        events = self.finish() if went_back(estimate.time, self._time) else []
        self._time = estimate.time
        step_start, step_end = estimate.time - STEP_S / 2, estimate.time + STEP_S / 2
        speaking = {track.id: track for track in estimate.tracks if track.speaking}
        alive = {track.id for track in estimate.tracks}
        for track_id, speech in list(self._open.items()):
            silence = (step_start if track_id in speaking else step_end) - speech.end
            if track_id not in alive or silence > max(self._pause_s - STEP_S / 2, STEP_S / 2):
                events.append(self._open.pop(track_id))
        for track in speaking.values():
            if track.id not in self._open:
                self._open[track.id] = SpeechEvent(track, step_start)
                events.append(self._open[track.id])
            self._open[track.id] = replace(self._open[track.id], track=track, end=step_end)
        return events

    def rename(self, former_id: int, track_id: int) -> None:
        """Let the speech in progress go on under another id, which must have none."""
        speech = self._open.pop(former_id)
        self._open[track_id] = replace(speech, track=replace(speech.track, id=track_id))

    def finish(self) -> list[SpeechEvent]:
        """End whatever is still going on."""
        events, self._open = list(self._open.values()), {}
        return events
