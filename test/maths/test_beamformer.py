"""The separator on plane waves, whose delays are written down here."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.audio.block import Block
from av_localization.config.rig import MicrophoneArray
from av_localization.core.geometry import Pose
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.settings import VoiceSettings
from av_tracker.voices.beamformer import solve_hermitian
from av_tracker.voices.separator import Separator
from av_tracker.voices.utterances import Utterances

SIDE = 3 * 343 / 16000
"""Sound takes three samples from the centre to a microphone."""
ARRAY = MicrophoneArray(
    channels=(0, 1, 2, 3), positions=((SIDE, 0, 0), (0, SIDE, 0), (-SIDE, 0, 0), (0, -SIDE, 0))
)
FROM_AHEAD, FROM_THE_LEFT = (-3, 0, 3, 0), (0, -3, 0, 3)
SILENT = Track(1, np.pi / 2, 0, p_exists=1, p_sounding=0, p_human=1, p_speech=0)
SPEAKING = replace(SILENT, p_sounding=1, p_speech=1)


def sound(seed, start=0, end=np.inf, seconds=6):
    """Noise up to 4 kHz, between two times."""
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(0, 0.1, seconds * 16000))
    spectrum[len(spectrum) // 2 :] = 0
    time = np.arange(seconds * 16000) / 16000
    return np.fft.irfft(spectrum) * ((start <= time) & (time < end))


def arriving(samples, delays):
    return np.array([np.roll(samples, delay) for delay in delays])


def separate(microphones, track_at, healthy=(True,) * 4, yaw=0.0, **options):
    """The voice on the time line, and the utterances. Estimates come a step late, as the tracker's do."""
    separator, utterances = Separator(ARRAY, VoiceSettings(**options)), Utterances(VoiceSettings(**options))
    padded = np.pad(microphones, ((0, 0), (800, 0))).astype(np.float32)
    voice, done = np.zeros(padded.shape[1]), []
    for step in range(microphones.shape[1] // 1600):
        samples = padded[:, step * 1600 :][:, :1600]
        separator.hear(Block(step / 10, samples, np.ones(1600, bool), np.array(healthy)))
        time = (step - 1) / 10
        before, track = track_at(time - 0.1), track_at(time)
        merged = ((before.id, track.id),) * (before.id != track.id)
        estimate = Estimate(time, Pose.from_rpy((0, 0, yaw)), None, (track,), merged=merged)
        chunks = separator.follow(estimate)
        done += utterances.push(estimate, chunks)
        for chunk in chunks:
            voice[round(chunk.time * 16000) : round(chunk.end * 16000)] += chunk.samples
    return voice[: microphones.shape[1]], done + utterances.finish()


def between(start, end):
    return lambda time: SPEAKING if start <= time <= end else SILENT


def error_db(voice, dry, start=2, end=4):
    span = slice(int(start * 16000), int(end * 16000))
    return 20 * np.log10((voice - dry)[span].std() / dry[span].std())


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(1, 16), st.integers(0, 1000))
def test_elimination_agrees_with_lapack(size, seed):
    values = np.random.default_rng(seed).normal(size=(5, size, size + 1, 2)) @ (1, 1j)
    matrices, vectors = values @ values.conj().swapaxes(1, 2) + np.eye(size), values[..., 0]
    expected = np.linalg.solve(matrices, vectors[..., None])[..., 0]
    assert (
        pytest.approx(expected, abs=1e-5)
        == solve_hermitian(np.triu(matrices).transpose(1, 2, 0), vectors.T).T
    )


def test_a_lone_talker_passes_unchanged_and_on_time():
    dry = sound(0, 2, 4)
    voice, _ = separate(arriving(dry, FROM_THE_LEFT), between(2, 4))
    assert error_db(voice, dry) < -30


def test_the_beam_allows_for_the_heads_pose():
    dry = sound(0, 2, 4)
    voice, _ = separate(arriving(dry, FROM_AHEAD), between(2, 4), yaw=np.pi / 2)
    assert error_db(voice, dry) < -30


@pytest.mark.parametrize(
    "gains", [(1, 1, 1, 1), (0.6, 1.4, 1.1, 0.76), (1e-2,) * 4], ids=["even", "uneven", "quiet"]
)
def test_an_equally_loud_noise_is_suppressed_at_any_gains(gains):
    dry = sound(0, 2, 4)
    mixture = arriving(dry, FROM_THE_LEFT) + arriving(sound(1), FROM_AHEAD)
    voice, _ = separate(mixture * np.c_[list(gains)], between(2, 4))
    assert error_db(voice / np.sqrt(np.mean(np.square(gains))), dry) < -10


def test_a_hissing_microphone_is_left_out():
    dry = sound(0, 2, 4)
    microphones = arriving(dry, FROM_THE_LEFT)
    microphones[1] = 5 * sound(2)
    voice, _ = separate(microphones, between(2, 4), healthy=(True, False, True, True))
    assert error_db(voice, dry) < -30


@pytest.mark.parametrize("healthy", [True, False])
def test_digital_silence_stays_silence(healthy):
    with np.errstate(invalid="raise", divide="raise", over="raise"):
        voice, _ = separate(np.zeros((4, 64000)), between(2, 3), healthy=(healthy,) * 4)
    assert not voice.any()


def test_a_loudspeaker_gets_no_voice():
    loudspeaker = replace(SILENT, p_sounding=1, p_human=0)
    voice, utterances = separate(arriving(sound(0), FROM_THE_LEFT), lambda time: loudspeaker)
    assert not voice.any() and not utterances


def test_the_first_syllables_are_kept_when_the_tracker_is_slow_to_call_it_speech():
    dry, unsure = sound(0, 2, 4), replace(SILENT, p_sounding=1, p_human=0.4)
    _, (utterance,) = separate(
        arriving(dry, FROM_THE_LEFT), lambda time: unsure if 2.1 < time < 3.2 else between(3.2, 4)(time)
    )
    audio = utterance.audio
    assert 1.5 < audio.time < 2 and 4 < audio.end < 4.5
    assert np.abs(audio.samples - dry[round(audio.time * 16000) : round(audio.end * 16000)]).max() < 0.05


@pytest.mark.parametrize("hold_s", [0, 1])
def test_speech_that_resumes_at_once_is_never_delivered_twice(hold_s):
    dry = sound(0, 1, 5)
    voice, utterances = separate(
        arriving(dry, FROM_THE_LEFT),
        lambda time: between(1, 2.5)(time) if time < 3 else between(3.1, 5)(time),
        hold_s=hold_s,
    )
    assert error_db(voice, dry, 1, 5) < -25
    assert [u.speech.start for u in utterances] == pytest.approx([0.95, 3.05])
    assert 2.6 < utterances[1].audio.time < 2.9


def test_a_monologue_is_cut_into_utterances_that_join_up():
    _, utterances = separate(arriving(sound(0, seconds=13), FROM_THE_LEFT), between(1, 12), longest_s=5)
    assert len(utterances) == 3
    assert [u.audio.end for u in utterances[:-1]] == pytest.approx([u.audio.time for u in utterances[1:]])


def test_someone_who_is_recognised_in_mid_sentence_gives_one_whole_utterance():
    microphones = arriving(sound(0, 2, 4), FROM_THE_LEFT)
    _, (whole,) = separate(microphones, between(2, 4))
    _, (joined,) = separate(
        microphones, lambda time: replace(between(2, 4)(time), id=9 if time < 2.95 else 1)
    )
    assert (joined.speech.track.id, joined.speech.start) == (1, whole.speech.start)
    assert joined.audio.samples == pytest.approx(whole.audio.samples, abs=1e-6)
