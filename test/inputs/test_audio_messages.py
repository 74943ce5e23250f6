from array import array
from itertools import pairwise
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.audio.decoder import AudioDecoder
from av_localization.audio.pcm import Framer, PcmFormat
from av_localization.config.settings import AudioSettings
from av_localization.errors import InputError

quick = settings(derandomize=True, deadline=None, max_examples=50, database=None)
HALVES = [[0.5, -0.5]]
S16 = b"\x00\x40\x00\xc0"


def header(sec):
    return Message(stamp=Message(sec=sec, nanosec=0), frame_id="")


def info(**changes):
    fields = {"channels": 2, "sample_rate": 16000, "sample_format": "S16LE", "coding_format": "wave"}
    return Message(**fields | changes)


def stamped(data, sec=5):
    return Message(header=header(sec), audio=Message(data=data))


def told(**changes):
    decoder = AudioDecoder(AudioSettings())
    decoder.read_info(info(**changes))
    return decoder


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("U8", "c0 40"),
        ("S8", "40 c0"),
        ("S16LE", "0040 00c0"),
        ("S16BE", "4000 c000"),
        ("S24LE", "000040 0000c0"),
        ("S24BE", "400000 c00000"),
        ("S24_32LE", "00004000 0000c0ff"),
        ("S32LE", "00000040 000000c0"),
        ("F32LE", "0000003f 000000bf"),
    ],
)
def test_each_bit_depth_gives_the_same_samples(name, data):
    assert told(sample_format=name).decode(stamped(bytes.fromhex(data)), 0).samples.tolist() == HALVES
    assert PcmFormat(2, 16000, name).encode(np.array(HALVES)) == bytes.fromhex(data)


def test_each_family_gives_the_time_of_the_first_sample():
    theirs = Message(
        audio_data=Message(int16_data=array("h", [16384, -16384] * 1600)),
        info=Message(format=8, channels=2, rate=16000),
    )
    frame = {
        "format": "signed_16",
        "channel_count": 2,
        "sampling_frequency": 16000,
        "frame_sample_count": 1600,
    }
    for message, time in [
        (stamped(S16 * 1600), 5.0),
        (stamped(S16 * 1600, sec=0), 8.9),
        (Message(data=S16 * 1600), 8.9),
        (Message(header=header(5), audio=theirs), 5.0),
        (Message(header=header(5), data=S16 * 1600, **frame), 4.9),
    ]:
        chunk = told().decode(message, received=9.0)
        assert (chunk.time, chunk.rate, chunk.samples.tolist()) == (pytest.approx(time), 16000, HALVES * 1600)


def test_mp3_is_refused_with_the_option_that_mends_it():
    with pytest.raises(InputError, match=r"mp3.*format:=wave"):
        told(coding_format="mp3", channels=1).decode(stamped(S16), 0)


def test_a_late_format_message_is_waited_for():
    decoder = AudioDecoder(AudioSettings())
    with pytest.raises(InputError, match=r"audio_info.*audio\.channels"):
        decoder.decode(stamped(S16), 0)
    decoder.read_info(info())
    assert decoder.decode(stamped(S16), 0).samples.tolist() == HALVES


def test_settings_stand_in_for_the_format_message_and_a_conflict_shows_both_values():
    decoder = AudioDecoder(AudioSettings(channels=2, rate=16000, sample_format="s16_le", delay_s=0.25))
    chunk = decoder.decode(stamped(S16), 0)
    assert (chunk.time, chunk.samples.tolist()) == (4.75, HALVES)
    decoder.read_info(info(sample_rate=48000))
    with pytest.raises(InputError, match=r"48000.*audio\.rate is 16000"):
        decoder.decode(stamped(S16), 0)


@quick
@given(st.lists(st.integers(0, 400).filter(lambda size: size == 0 or size % 12), min_size=1, max_size=30))
def test_a_stream_cut_at_any_byte_is_joined_again(sizes):
    stream, framer = np.random.default_rng(0).bytes(sum(sizes)), Framer(12)
    joined = b"".join(framer.push(stream[a:b])[0] for a, b in pairwise(np.cumsum([0, *sizes])))
    assert joined == stream[: len(stream) // 12 * 12]


@quick
@given(st.dictionaries(st.integers(0, 9), st.integers(0, 119), max_size=6))
def test_a_partial_chunk_never_shifts_the_channels(cuts):
    frame, framer = bytes(range(12)), Framer(12)
    for index in range(40):
        whole = index % 4 or index // 4 not in cuts
        data, _ = framer.push((frame * 10)[: None if whole else cuts[index // 4]])
        assert data == frame * (10 if whole else len(data) // 12)
