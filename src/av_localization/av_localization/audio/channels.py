"""Joins the mono topics of `respeaker_ros`, one for each channel, into one stream."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from av_localization.audio.decoder import AudioDecoder
from av_localization.audio.pcm import PcmFormat
from av_localization.config.settings import AudioSettings
from av_localization.core.inputs import AudioChunk

CHANNEL_TOPIC = re.compile(r"(?P<stream>.*)/channel_?(?P<number>\d{1,2})")

_RESPEAKER_RATE, _RESPEAKER_FORMAT = 16_000, "S16LE"
_MOST_WAITING = 300
_SAME_CHUNK = 0.75
"""Messages that are less than this share of their duration apart are of the same chunk."""


class ChannelJoiner:
    """A topic's number is its channel in the stream. The channels without a topic are silent."""

    def __init__(self, settings: AudioSettings, numbers: Iterable[int]) -> None:
        bare = {
            "rate": settings.rate or _RESPEAKER_RATE,
            "sample_format": settings.sample_format or _RESPEAKER_FORMAT,
        }
        mono = settings.model_copy(update={"channels": 1, **bare})
        self._decoders = {number: AudioDecoder(mono) for number in numbers}
        self._waiting: dict[int, deque[AudioChunk]] = {n: deque(maxlen=_MOST_WAITING) for n in self._decoders}
        self._first, self._width = self._decoders[min(self._decoders)], max(self._decoders) + 1

    @property
    def format(self) -> PcmFormat | None:
        return self._first.format and replace(self._first.format, channels=self._width)

    @property
    def frame_id(self) -> str:
        return self._first.frame_id

    def decode(self, number: int, message: Any, received: float) -> AudioChunk | None:
        """The chunk that this message completes. One that lacks a channel is left out, so none shifts."""
        if chunk := self._decoders[number].decode(message, received):
            self._waiting[number].append(chunk)
        while all(self._waiting.values()):
            chunks = {channel: queue[0] for channel, queue in self._waiting.items()}
            oldest = min(chunks, key=lambda channel: chunks[channel].time)
            first, count = chunks[oldest], len(chunks[oldest].samples)
            latest = first.time + _SAME_CHUNK * count / first.rate
            if all(part.time < latest and len(part.samples) == count for part in chunks.values()):
                samples = np.zeros((count, self._width), np.float32)
                for channel, queue in self._waiting.items():
                    samples[:, channel] = queue.popleft().samples[:, 0]
                return replace(first, samples=samples)
            self._waiting[oldest].popleft()
        return None
