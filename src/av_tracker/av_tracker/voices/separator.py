"""From blocks of sound and estimates to each person's voice. Nothing goes back to the tracker.

A person gets a beam when they start to speak. It first learns the noise from the last few seconds, then
catches up on their first syllables, and is dropped once they have been silent for a while.
"""

import math
from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np

from av_localization.audio.block import RATE, STEP_S, Block
from av_localization.audio.pcm import PcmFormat
from av_localization.audio.steering import Steering
from av_localization.audio.stft import Spectra, Stft
from av_localization.config.rig import MicrophoneArray
from av_localization.core.geometry import Array
from av_localization.core.time import went_back
from av_tracker.core.estimates import YES, Estimate, Track
from av_tracker.core.settings import VoiceSettings
from av_tracker.voices.beamformer import TINY, Beamformer, power

WINDOW, HOP = 1600, 800
PCM = PcmFormat(1, RATE, "S16LE")
"""How a voice is sent and stored."""
HISTORY_STEPS = 30
GAIN_MEMORY_S = 5.0
GAIN_BINS = slice(200 * WINDOW // RATE, 2000 * WINDOW // RATE, 2)


@dataclass(frozen=True, eq=False)
class VoiceChunk:
    """Mono float32 at `RATE`, as loud as at the array. `time` is that of the first sample."""

    track_id: int
    time: float
    samples: Array

    @property
    def end(self) -> float:
        return self.time + len(self.samples) / RATE


@dataclass(frozen=True, eq=False)
class _Step:
    """One block, and the newest estimate when it was taken up."""

    spectra: Spectra
    healthy: Array
    estimate: Estimate
    delivered: set[int] = field(default_factory=set)
    """The tracks whose voice has been handed out for this step."""

    @property
    def time(self) -> float:
        """That of the first sample which this step completes."""
        return float(self.spectra.times[0]) - WINDOW / 2 / RATE

    def find(self, track: Track) -> Track:
        """The track as it was then; silent, if it did not exist."""
        return next((t for t in self.estimate.tracks if t.id == track.id), None) or replace(
            track, p_sounding=0
        )

    def direction(self, track: Track) -> Array:
        """In the array frame."""
        return self.estimate.array_pose.inverse().rotate(track.direction)


@dataclass(eq=False)
class _Voice:
    beamformer: Beamformer
    spoke_at: float


class Separator:
    """Feed it blocks with `hear` and estimates with `follow`. Either may run ahead of the other."""

    def __init__(self, array: MicrophoneArray, settings: VoiceSettings) -> None:
        self._settings = settings
        self._stft = Stft(WINDOW, HOP)
        self._steering = Steering(array, self._stft.frequencies)
        self._blocks: deque[Block] = deque(maxlen=HISTORY_STEPS)
        self._history: deque[_Step] = deque(maxlen=HISTORY_STEPS)
        self._voices: dict[int, _Voice] = {}
        self._time = -math.inf
        # Measured responses have the microphones' gains in them already.
        self._levels = None if array.responses else np.zeros(len(array.channels), np.float32)

    def hear(self, block: Block) -> None:
        if self._blocks and went_back(block.time, self._blocks[-1].time):
            self._blocks.clear()
        self._blocks.append(block)

    def follow(self, estimate: Estimate) -> list[VoiceChunk]:
        """Each person's chunks come in order of time and never overlap."""
        if went_back(estimate.time, self._time) or estimate.time - self._time > HISTORY_STEPS * STEP_S:
            self._voices.clear()
            self._history.clear()
        self._time = estimate.time
        steps = []
        # A filter that looks ahead speaks a step late. Waiting for it would add that step to the lag.
        while self._blocks and self._blocks[0].time < estimate.time + 1.5 * STEP_S:
            block = self._blocks.popleft()
            steps.append(_Step(self._analyse(block), block.healthy, estimate))
        self._history += steps

        for former_id, track_id in estimate.merged:
            if former_id in self._voices:
                self._voices.setdefault(track_id, self._voices[former_id])
        chunks, voices = [], {}
        for track in estimate.tracks:
            voice = self._voices.get(track.id)
            if voice and (track.speaking or self._holds(voice, track)):
                voices[track.id] = _Voice(voice.beamformer, estimate.time) if track.speaking else voice
                chunks += self._separate(voice.beamformer, track, steps)
            elif track.speaking:
                beamformer, missed = self._prepare(track)
                voices[track.id] = _Voice(beamformer, estimate.time)
                chunks += self._separate(beamformer, track, missed)
        self._voices = voices
        return chunks

    def _holds(self, voice: _Voice, track: Track) -> bool:
        hold_s = self._settings.pause_s + self._settings.hold_s * (track.p_human >= YES)
        return self._time - voice.spoke_at < hold_s + STEP_S / 2

    def _analyse(self, block: Block) -> Spectra:
        """The block's spectra, with the microphones brought to one gain."""
        spectra = self._stft.push(block)
        if self._levels is None or not block.healthy.any():
            return spectra
        # Over many bins and seconds, the microphones of one array hear the same power.
        powers = power(spectra.values[:, -1, GAIN_BINS])
        shares = (powers / (powers[block.healthy].mean(axis=0) + TINY)).mean(axis=1)
        self._levels += STEP_S / GAIN_MEMORY_S * (np.where(block.healthy, shares, 1) - self._levels)
        gains = np.sqrt(self._levels[block.healthy].mean() / (self._levels + TINY)).clip(0.25, 4)
        return replace(spectra, values=spectra.values * gains.astype(np.complex64)[:, None, None])

    def _prepare(self, track: Track) -> tuple[Beamformer, list[_Step]]:
        """A beam that knows the noise from before this speech, and the steps since then."""
        # Someone who is out of sight sounds for a while before the tracker knows it for speech.
        onset = self._time
        for step in reversed(self._history):
            if step.find(track).p_sounding < YES:
                break
            onset = step.estimate.time
        since = onset - STEP_S - self._settings.pre_roll_s - STEP_S / 2
        beamformer = Beamformer(self._steering, self._stft, self._settings.memory_s)
        before = [step for step in self._history if since - 2 * self._settings.memory_s < step.time < since]
        if before:
            beamformer.steer(before[0].direction(track), before[0].healthy)
        for step in before:
            beamformer.update_noise(step.spectra, step.find(track).p_sounding)
        return beamformer, [step for step in self._history if step.time >= since]

    def _separate(self, beamformer: Beamformer, track: Track, steps: list[_Step]) -> list[VoiceChunk]:
        chunks = []
        for step in steps:
            then = step.find(track)
            beamformer.update_noise(step.spectra, then.p_sounding)
            beamformer.steer(step.direction(then), step.healthy)
            samples = beamformer.synthesise(step.spectra)
            if track.id not in step.delivered:
                step.delivered.add(track.id)
                chunks.append(VoiceChunk(track.id, step.time, samples))
        return chunks
