"""From chunks of any size and rate to blocks, without the robot's own sound."""

from collections import deque
from dataclasses import replace

import numpy as np
import soxr

from av_localization.audio.block import BLOCK_SAMPLES, RATE, STEP_S, Block
from av_localization.audio.clock import SampleClock
from av_localization.audio.echo import EchoCanceller
from av_localization.audio.health import WINDOW, MicrophoneHealth
from av_localization.audio.playback import PLAYBACK_DEPTH, PlaybackBuffer, PlaybackQueue
from av_localization.config.rig import MicrophoneArray
from av_localization.config.settings import SensorSettings
from av_localization.core.geometry import Array
from av_localization.core.inputs import AudioChunk, Playback

SURPLUS = (
    "More sound comes than time passes, so the rest is left out. Stop the topic's second publisher, "
    "or check the stated rate and channels."
)
_LOST = "Sound is being lost. Check the CPU's load, the network and the driver's queue."
_RINGING_S = 0.3
_LOSS_REMEMBERED_S = 5.0
_SURPLUS_REMEMBERED_S = 2.0


class BlockAssembler:
    """A stream that jumps back in time, or changes its rate, starts afresh. Empty blocks are left out."""

    def __init__(self, array: MicrophoneArray, settings: SensorSettings) -> None:
        self._array = array
        self._stream: _Stream | None = None
        self._playback: tuple[int, ...] = ()
        self._played: deque[Playback] = deque(maxlen=PLAYBACK_DEPTH)
        self._latest: Block | None = None
        self.format = ""
        """The stream's channels and rate, in words."""

    def push(self, chunk: AudioChunk) -> list[Block]:
        """Raises `InputError` if the chunk has too few channels for the rig."""
        if not len(chunk.samples):
            return []
        self._array.check_stream(chunk.samples.shape[1])
        playback = self._array.playback_in(chunk.samples.shape[1])
        if self._stream is None or not self._stream.clock.continues(chunk) or playback != self._playback:
            self._stream, self._playback = _Stream(self._array.channels, playback, chunk), playback
            self.format = f"{chunk.samples.shape[1]} channels, {chunk.rate} Hz"
        while self._played:
            self._stream.play(self._played.popleft())
        if blocks := self._stream.push(chunk):
            self._latest = blocks[-1]
        return blocks

    def play(self, chunk: Playback) -> None:
        """Take what the robot plays, before the sound that holds its echo."""
        self._played.append(chunk)

    @property
    def missing_s(self) -> float:
        """How much more sound the next block needs."""
        return self._stream.missing_s if self._stream else 0.0

    @property
    def echo_delay_s(self) -> float | None:
        """From the playback to its echo; None until an echo has been found."""
        delay = self._stream.canceller.delay if self._stream else None
        return None if delay is None else delay / RATE

    @property
    def faults(self) -> list[str]:
        """What is wrong now, each as one line with its remedy."""
        if self._stream is None:
            return []
        stream = self._stream
        flow = [SURPLUS] if stream.overflowing else [_LOST] if stream.losing else []
        return stream.health.faults + flow + stream.from_topic.faults

    @property
    def levels_db(self) -> list[float]:
        """Each microphone's level in the latest block, against full scale."""
        return [] if self._latest is None else decibels(self._latest.samples.var(axis=1))


def decibels(power: Array) -> list[float]:
    return (10 * np.log10(np.maximum(power.astype(float), 1e-15))).round(1).tolist()


class _Stream:
    """Sound on one time line."""

    def __init__(self, channels: tuple[int, ...], playback: tuple[int, ...], first: AudioChunk) -> None:
        self.clock, self.health = SampleClock(first), MicrophoneHealth(channels)
        self._channels, self._microphones = np.array(channels + playback), len(channels)
        self.canceller = EchoCanceller(len(channels))
        self._from_channels, self.from_topic = PlaybackBuffer(), PlaybackQueue()
        self._resampler = None
        if first.rate != RATE:
            # The better qualities hold the sound back twice as long, for a band that is hardly used.
            self._resampler = soxr.ResampleStream(first.rate, RATE, len(self._channels), quality="LQ")
        self._read = self._taken = 0
        self._gathered: list[Array] = []
        """Small chunks wait here until they complete a block."""
        self._last_gap = -np.inf
        self._recent = np.zeros((len(self._channels), 0), np.float32)
        self._done: list[Block] = []
        self._start_block(0, BLOCK_SAMPLES // 2)

    @property
    def losing(self) -> bool:
        return self._read - self._last_gap < _LOSS_REMEMBERED_S * self.clock.rate

    @property
    def overflowing(self) -> bool:
        """Chunks that are left out all at once are only a backlog, as from a driver that has just started."""
        recent = self._read - _SURPLUS_REMEMBERED_S * self.clock.rate
        return len({position for position in self.clock.dropped_at if position > recent}) > 2

    @property
    def missing_s(self) -> float:
        return (BLOCK_SAMPLES - self._filled) / RATE - (self._read - self._taken) / self.clock.rate

    def push(self, chunk: AudioChunk) -> list[Block]:
        for position, samples in self.clock.push(chunk):
            if position != self._read:
                self._take_gathered()
                self._skip_to(position)
            self._gathered.append(samples[:, self._channels])
            self._read += len(samples)
            if self.missing_s < 0.5 / RATE:
                self._take_gathered()
        done, self._done = self._done, []
        return done

    def play(self, chunk: Playback) -> None:
        self.from_topic.push(chunk, self.clock.origin + self.clock.drift, self._index * BLOCK_SAMPLES)

    def _take_gathered(self) -> None:
        gathered, self._gathered, self._taken = self._gathered, [], self._read
        if gathered:
            samples, step = np.concatenate(gathered).T, round(self.clock.rate * STEP_S)
            # In steps, so that health is judged on the sound of each block however long the chunk is.
            for start in range(0, samples.shape[1], step):
                self._take(samples[:, start : start + step])

    def _take(self, samples: Array) -> None:
        recent = samples if samples.shape[1] >= WINDOW else np.concatenate([self._recent, samples], axis=1)
        self._recent = recent[:, -WINDOW:]
        if self._resampler:
            samples = self._resampler.resample_chunk(np.ascontiguousarray(samples.T, np.float32)).T
        self._write(samples)

    def _skip_to(self, position: int) -> None:
        if self._resampler:
            nothing = np.zeros((0, len(self._channels)), np.float32)
            self._write(self._resampler.resample_chunk(nothing, last=True).T)
            self._resampler.clear()
        self._read = self._taken = self._last_gap = position
        index, filled = divmod(round(position * RATE / self.clock.rate) + BLOCK_SAMPLES // 2, BLOCK_SAMPLES)
        if index > self._index:
            if self._present.any():
                self._finish_block()
            self._start_block(index, filled)
        elif index == self._index:
            self._filled = filled

    def _write(self, samples: Array) -> None:
        while count := min(samples.shape[1], BLOCK_SAMPLES - self._filled):
            place = slice(self._filled, self._filled + count)
            self._samples[:, place], self._present[place] = samples[:, :count], True
            self._filled, samples = place.stop, samples[:, count:]
            if self._filled == BLOCK_SAMPLES:
                self._finish_block()
                self._start_block(self._index + 1, 0)

    def _start_block(self, index: int, filled: int) -> None:
        self._index, self._filled = index, filled
        self._samples: Array = np.zeros((len(self._channels), BLOCK_SAMPLES), np.float32)
        self._present: Array = np.zeros(BLOCK_SAMPLES, bool)

    def _finish_block(self) -> None:
        samples, played = self._samples[: self._microphones], self._samples[self._microphones :]
        with np.errstate(invalid="ignore", over="ignore"):
            healthy = self.health.judge(self._recent[: self._microphones])
            if not np.isfinite(np.vdot(samples, samples)):
                broken = ~np.isfinite(np.einsum("ij,ij->i", samples, samples))
                samples[broken], healthy[broken] = 0, False
        time = self.clock.origin + self.clock.drift + self._index * STEP_S
        self._done.append(self._without_echo(Block(time, samples, self._present, healthy), played))

    def _without_echo(self, block: Block, played: Array) -> Block:
        """The stream's own playback channels, which share its clock, go before a topic."""
        end = self._index * BLOCK_SAMPLES + BLOCK_SAMPLES // 2
        if played.any():
            self._from_channels.write(end - BLOCK_SAMPLES, played.mean(axis=0))
        histories = self._from_channels.history(end), self.from_topic.history(end)
        if (history := next((each for each in histories if each is not None), None)) is None:
            return block
        heard = BLOCK_SAMPLES + (self.canceller.delay or 0) + round(_RINGING_S * RATE)
        block = replace(block, playing=bool(history[-heard:].any()))
        with np.errstate(all="ignore"):
            cleaned = self.canceller.cancel(block, history)
            if np.isfinite(np.vdot(cleaned.samples, cleaned.samples)):
                return cleaned
        self.canceller = EchoCanceller(self._microphones)  # Samples far beyond full scale have overflowed it.
        return block
