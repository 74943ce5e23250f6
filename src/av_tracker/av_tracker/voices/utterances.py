"""Cuts each person's voice into utterances, where their speech starts and ends."""

from dataclasses import dataclass, replace

import numpy as np

from av_localization.audio.block import RATE, STEP_S
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import VoiceSettings
from av_tracker.core.speech_events import SpeechEvent, SpeechEvents
from av_tracker.voices.separator import VoiceChunk


@dataclass(frozen=True, eq=False)
class Utterance:
    """A finished stretch of speech. Its audio starts a little earlier and ends a little later."""

    speech: SpeechEvent
    audio: VoiceChunk


class Utterances:
    def __init__(self, settings: VoiceSettings) -> None:
        self._settings = settings
        self._events = SpeechEvents(settings.pause_s)
        self._chunks: list[VoiceChunk] = []
        self._starts: dict[int, float] = {}
        """When each utterance in progress started, by track."""

    def push(self, estimate: Estimate, chunks: list[VoiceChunk]) -> list[Utterance]:
        """`chunks` are what the separator made of this estimate."""
        for former_id, track_id in estimate.merged:
            if former_id in self._starts and track_id not in self._starts:
                self._rename(former_id, track_id)
        events = self._events.push(estimate)
        done = [utterance for event in events if event.ended for utterance in self._cut(event)]
        self._starts |= {event.track.id: event.start for event in events if not event.ended}
        self._chunks += chunks
        for track in estimate.tracks:
            start = self._starts.get(track.id, estimate.time)
            if track.speaking and estimate.time - start >= self._settings.longest_s:
                done += self._cut(SpeechEvent(track, start, estimate.time))
                self._chunks = [chunk for chunk in self._chunks if chunk.track_id != track.id]
                self._starts[track.id] = estimate.time
        oldest, newest = estimate.time - self._settings.pre_roll_s, estimate.time + 2 * STEP_S
        self._chunks = [
            c for c in self._chunks if c.time < newest and (c.track_id in self._starts or c.end > oldest)
        ]
        return done

    def finish(self) -> list[Utterance]:
        """End the utterances in progress, because the estimates have stopped."""
        done = [utterance for event in self._events.finish() for utterance in self._cut(event)]
        self._chunks = []
        return done

    def _rename(self, former_id: int, track_id: int) -> None:
        """Someone who is recognised in mid-sentence still gives one utterance."""
        self._events.rename(former_id, track_id)
        self._starts[track_id] = self._starts.pop(former_id)
        others = [chunk for chunk in self._chunks if chunk.track_id != track_id]
        self._chunks = [replace(c, track_id=track_id) if c.track_id == former_id else c for c in others]

    def _cut(self, speech: SpeechEvent) -> list[Utterance]:
        """The utterance that ends here, unless none of its sound has come."""
        speech = replace(speech, start=self._starts.pop(speech.track.id))
        until = speech.end + self._settings.pre_roll_s
        chunks = [chunk for chunk in self._chunks if chunk.track_id == speech.track.id and chunk.time < until]
        if not chunks:
            return []
        chunks.sort(key=lambda chunk: chunk.time)
        offsets = [round((chunk.time - chunks[0].time) * RATE) for chunk in chunks]
        samples = np.zeros(offsets[-1] + len(chunks[-1].samples), np.float32)
        for offset, chunk in zip(offsets, chunks, strict=True):
            samples[offset : offset + len(chunk.samples)] = chunk.samples
        return [Utterance(speech, replace(chunks[0], samples=samples))]
