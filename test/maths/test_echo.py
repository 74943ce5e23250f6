"""The robot's own sound is taken out of the blocks, and nothing else is."""

import numpy as np
import pytest
import soxr
from scipy.signal import fftconvolve, lfilter

from av_localization.audio.assembler import BlockAssembler
from av_localization.config.settings import SensorSettings
from av_localization.core.inputs import AudioChunk, Playback
from av_tracker.simulation.scene import ring

RATE = 16000
PLAIN = ring(4, 0.04)
WIRED = PLAIN.model_copy(update={"playback_channels": (4,)})


def talk(seed, seconds, *turns):
    """Coloured noise in syllables."""
    time, rng = np.arange(seconds * RATE) / RATE, np.random.default_rng(seed)
    sounding = np.any([(a <= time) & (time < b) for a, b in turns or [(0, seconds)]], axis=0)
    syllables = np.sin(2 * np.pi * rng.uniform(1.5, 2.5) * time) ** 2
    return 0.02 * lfilter([1], [1, -0.9], rng.standard_normal(len(time))) * syllables * sounding


def echo_of(played, delay_s, seed=0):
    """(n, 4): a direct path, and reverberation 13 dB below it."""
    rng = np.random.default_rng(seed)
    paths = 0.013 * rng.standard_normal((2400, 4)) * np.exp(-np.arange(2400) / 600)[:, None]
    paths[rng.integers(0, 4, 4), range(4)] = 1
    late = np.r_[np.zeros(round(delay_s * RATE)), played]
    return fftconvolve(late[:, None], paths, axes=0)[: len(played)] + rng.normal(0, 1e-4, (len(played), 4))


def assemble(heard, channel=None, topic=(), rate=RATE, lost=()):
    """(n, 4) on the time line of `heard`, less its last half block."""
    assembler = BlockAssembler(PLAIN if channel is None else WIRED, SensorSettings())
    stream = heard if channel is None else np.column_stack([heard, channel])
    stream = np.float32(stream if rate == RATE else soxr.resample(stream, RATE, rate))
    waiting, blocks, size = list(topic), [], rate // 50
    for number, start in enumerate(range(0, len(stream), size)):
        while waiting and waiting[0].time < start / rate:
            assembler.play(waiting.pop(0))
        if number not in lost:
            blocks += assembler.push(AudioChunk(start / rate, stream[start : start + size], rate))
    return np.hstack([block.samples for block in blocks]).T[800:]


def below_db(sound, other, start, end):
    span = slice(round(start * RATE), round(end * RATE))
    return 10 * np.log10(np.mean(other[span] ** 2) / np.mean(sound[span] ** 2))


@pytest.mark.parametrize(("seed", "delay_s", "gain", "rate"), [
    (0, 0, 1, RATE), (1, 0.12, 0.03, RATE), (2, 0.6, 4, RATE), (3, 0.04, -1, 48000),
])  # fmt: skip
def test_the_robots_voice_is_removed_at_any_delay_gain_and_rate(seed, delay_s, gain, rate):
    played = talk(seed, 4)
    heard = gain * echo_of(played, delay_s, seed)
    left = assemble(heard, played, rate=rate)
    assert below_db(left, heard, 0, 1.5) > 8
    assert below_db(left, heard, 2, 3.8) > 22


def test_someone_who_talks_over_the_robot_keeps_their_time_level_and_direction():
    played, words = talk(0, 6), 0.3 * talk(1, 6, (3, 5))
    person = np.column_stack([np.roll(words, delay) for delay in (0, 2, 3, 1)])
    echo = echo_of(played, 0.05)
    left = assemble(echo + person, played)
    assert below_db(echo, person, 3, 5) < -9
    assert below_db(left - person[: len(left)], person, 3, 5) > 10
    assert below_db(left, echo, 5, 5.8) > 20


@pytest.mark.parametrize("change", ["louder", "turned", "later", "unmuted"])
def test_a_changed_echo_path_is_learnt_again_within_a_second(change):
    played = talk(0, 7)
    heard, others = echo_of(played, 0.05), {"turned": (0.05, 1), "later": (0.3, 0)}
    heard[4 * RATE :] = (echo_of(played, *others[change]) if change in others else 3 * heard)[4 * RATE :]
    if change == "unmuted":
        heard[RATE : 4 * RATE] = echo_of(0 * played, 0)[RATE : 4 * RATE]
    assert below_db(assemble(heard, played), heard, 5, 6.8) > 18


@pytest.mark.parametrize("channel", ["silent", "hiss", "not numbers", "muted loudspeaker"])
def test_sound_without_an_echo_is_left_exactly_as_it_is(channel):
    heard, hiss = np.float32(echo_of(talk(1, 4), 0)), np.random.default_rng(0).normal(0, 1e-4, 4 * RATE)
    played = {"silent": 0 * hiss, "hiss": hiss, "not numbers": hiss * np.nan}.get(channel, talk(2, 4, (1, 3)))
    left = assemble(heard, played)
    assert np.array_equal(left, heard[: len(left)])


def test_lost_sound_a_dead_microphone_and_wild_samples_do_not_end_the_cancelling():
    played = talk(0, 7)
    heard = echo_of(played, 0.05)
    heard[:, 0] = 0
    heard[RATE : RATE + 5, 1:], played[RATE + 2000] = 1e18, 1e18
    left = assemble(heard, played, lost=(150, 151))
    assert np.isfinite(left).all()
    assert not left[150 * 320 : 152 * 320].any()
    assert below_db(left, heard, 5, 6.8) > 20


@pytest.mark.parametrize("sent", ["as played", "in a burst", "whole"])
def test_sentences_on_a_topic_are_removed_though_each_starts_with_another_latency(sent):
    rng, topic, sounded = np.random.default_rng(0), [], np.zeros(9 * RATE)
    for start, latency in ((0.5, 0.2), (3.5, 0.263), (6.5, -0.03)):
        sentence = talk(round(start), 2)
        sounded[round((start + latency) * RATE) :][: len(sentence)] = sentence
        stereo = np.float32(np.column_stack([soxr.resample(sentence, RATE, 22050)] * 2))
        size, pace = {"as played": (441, 1), "in a burst": (1024, 0.01), "whole": (len(stereo), 0)}[sent]
        topic += [
            Playback(start + pace * (n / 22050 + rng.uniform(0, 0.015)), stereo[n : n + size], 22050)
            for n in range(0, len(stereo), size)
        ]
    heard = echo_of(sounded, 0)
    # What is sent as it is played cannot be used before it comes.
    starts = (0.7, 3.8) if sent == "as played" else (0.7, 3.8, 6.5)
    left = assemble(heard, topic=topic)
    assert min(below_db(left, heard, start + 0.5, start + 1.9) for start in starts) > 17


def test_a_sentence_that_was_cut_short_gives_way_to_the_next():
    first, second = talk(0, 20), talk(1, 3)
    sounded = np.r_[np.zeros(RATE // 2), first[: 2 * RATE], np.zeros(RATE // 2), second]
    topic = [
        Playback(0.4, np.float32(first[:, None]), RATE),
        Playback(2.9, np.float32(second[:, None]), RATE),
    ]
    heard = echo_of(sounded, 0)
    assert below_db(assemble(heard, topic=topic), heard, 4, 5.8) > 18


@pytest.mark.parametrize(("stamp", "reported"), [(100.5, False), (200, False), (300, True), (5, True)])
def test_playback_on_another_clock_is_reported(stamp, reported):
    assembler = BlockAssembler(PLAIN, SensorSettings())
    assembler.play(Playback(stamp, np.float32(talk(0, 1)[:, None]), RATE))
    assembler.push(AudioChunk(100, np.float32(echo_of(talk(1, 1), 0)), RATE))
    assert any("clock" in fault for fault in assembler.faults) == reported
