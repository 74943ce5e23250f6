"""Sounds that are not speech. Each generator gives `count` samples at `RATE`, at any level."""

import numpy as np
import scipy.fft

from av_localization.audio.block import RATE
from av_localization.core.geometry import Array

_BEAT = RATE // 4
_SCALE = np.array([0, 2, 4, 7, 9, 12, 14, 16])
_VOWELS_HZ = np.array([[730, 1090, 2440], [530, 1840, 2480], [300, 2290, 3010], [570, 840, 2410]])


def noise(count: int, rng: np.random.Generator, corner_hz: float) -> Array:
    """Noise of unit power that is level up to `corner_hz` and falls by 6 dB an octave above it."""
    size = scipy.fft.next_fast_len(count, real=True)
    slope = 1 / np.hypot(1, scipy.fft.rfftfreq(size, 1 / RATE) / corner_hz)
    sound = scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(size)) * slope, size)[:count]
    return sound / sound.std()


def add(track: Array, start: int, sound: Array) -> None:
    """Mix `sound` into `track`, as far as it fits."""
    part = track[start : start + len(sound)]
    part += sound[: len(part)]


def _struck(frequencies: Array, levels: Array, decay_s: Array | float, seconds: float) -> Array:
    """Partials that start together and die away."""
    time = np.arange(round(seconds * RATE), dtype=np.float32)[:, None] / RATE
    partials = np.sin(2 * np.pi * frequencies.astype(np.float32) * time) * np.exp(-time / decay_s)
    return partials @ levels * np.minimum(1, np.minimum(time, seconds - time)[:, 0] / 0.004)


def _plucked(semitone: int) -> Array:
    pitch = 220 * 2 ** (semitone / 12)
    harmonics = np.arange(1, min(7000 // pitch, 14))
    return _struck(pitch * harmonics, 1 / harmonics, (0.4 / np.sqrt(harmonics)).astype(np.float32), 0.7)


def music(count: int, rng: np.random.Generator) -> Array:
    """A plucked tune over a bass and a cymbal."""
    tune, bass = [_plucked(note + 7) for note in _SCALE], [_plucked(note - 5) for note in _SCALE[:4]]
    track = np.zeros(count)
    for beat, start in enumerate(range(0, count, _BEAT)):
        add(track, start, tune[rng.integers(len(tune))])
        add(track, start, 0.5 * np.diff(noise(_BEAT + 1, rng, 3000)) * np.exp(-np.arange(_BEAT) / 900))
        if beat % 2 == 0:
            add(track, start, bass[rng.integers(len(bass))])
    return track


def song(count: int, rng: np.random.Generator) -> Array:
    """Music with held vowels sung over it."""
    track = music(count, rng)
    time = np.arange(2 * _BEAT, dtype=np.float32) / RATE
    harmonics = np.arange(1, 14, dtype=np.float32)
    for start in range(0, count, len(time)):
        pitch = 165 * 2 ** (rng.choice(_SCALE) / 12)
        formants = (1 / (1 + ((pitch * harmonics[:, None] - rng.choice(_VOWELS_HZ)) / 120) ** 2)).sum(axis=1)
        phase = 2 * np.pi * pitch * (time + 0.0005 * np.sin(35 * time))
        vowel = np.sin(np.outer(phase, harmonics)) @ (formants / np.sqrt(harmonics))
        add(track, start, vowel / vowel.std() * np.hanning(len(time)) ** 0.3)
    return track


def fan(count: int, rng: np.random.Generator) -> Array:
    return noise(count, rng, 900) + 0.3 * np.sin(2 * np.pi * 190 / RATE * np.arange(count))


def motor(count: int, rng: np.random.Generator) -> Array:
    phase = 2 * np.pi * 610 / RATE * np.arange(count)
    return 0.6 * noise(count, rng, 2500) + sum(np.sin(k * phase) / k for k in range(1, 6))


def clatter(count: int, rng: np.random.Generator) -> Array:
    """Dishes: a few ringing knocks a second."""
    track = np.zeros(count)
    for start in [0, *rng.integers(count, size=5 * count // RATE)]:
        ringing = _struck(rng.uniform(900, 6500, 12), rng.random(12), rng.uniform(0.01, 0.06), 0.25)
        add(track, start, rng.uniform(0.3, 1) * ringing)
    return track


def cough(rng: np.random.Generator) -> Array:
    """A quarter of a second, with unit power."""
    time = np.arange(RATE // 4) / RATE
    sound = noise(len(time), rng, 1200) * (1.5 + np.sin(2 * np.pi * 170 * time)) * time * np.exp(-time / 0.04)
    return sound / sound.std()


GENERATORS = {"music": music, "song": song, "fan": fan, "clatter": clatter}
