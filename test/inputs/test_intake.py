import numpy as np
import pytest
import scipy.signal
import soundfile

from av_localization.audio.assembler import BlockAssembler
from av_localization.audio.stft import Stft
from av_localization.config.rig import Rig, load_rig
from av_localization.config.settings import SensorSettings
from av_localization.core.inputs import AudioChunk
from av_localization.errors import InputError

ARRAY = Rig.model_validate({"array": {"preset": "respeaker-usb-v2", "playback_channels": []}}).array


def room(seconds=3, rate=16000):
    """Six channels of one coloured sound, each a little later and with a little noise of its own."""
    rng = np.random.default_rng(0)
    sound = scipy.signal.lfilter([0.01], [1, -0.95], rng.normal(size=round(seconds * rate)))
    channels = np.column_stack([np.roll(sound, delay) for delay in range(6)])
    return (channels + rng.normal(0, 3e-4, channels.shape)).astype(np.float32)


def chunks(samples, rate=16000, size=160, stamp=lambda time: time):
    return [AudioChunk(stamp(n / rate), samples[n : n + size], rate) for n in range(0, len(samples), size)]


def run(stream, array=ARRAY):
    assembler = BlockAssembler(array, SensorSettings())
    return assembler, [block for chunk in stream for block in assembler.push(chunk)]


def joined(blocks, name="samples"):
    """From the stream's first sample on."""
    return np.concatenate([getattr(block, name) for block in blocks], axis=-1)[..., 800:]


@pytest.mark.parametrize("size", [1, 333, 1600, 48000])
def test_chunks_of_any_size_give_the_same_blocks(size):
    sound = room(0.55)
    _, blocks = run(chunks(sound, size=size))
    assert [block.time for block in blocks] == pytest.approx(np.arange(6) / 10)
    assert np.array_equal(joined(blocks), sound.T[1:5])


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000])
def test_any_rate_comes_out_on_time_also_after_a_gap(rate):
    def tone(times):
        return np.sin(2 * np.pi * (997 * times[:, None] + np.arange(6) / 7)).astype(np.float32)

    stream = chunks(tone(np.arange(2 * rate) / rate), rate, rate // 50)
    _, blocks = run(stream[:50] + stream[52:])
    heard, present = joined(blocks), joined(blocks, "present")
    assert np.flatnonzero(~present).tolist() == list(range(16000, 16640))
    error = np.abs(heard - tone(np.arange(heard.shape[1]) / 16000).T[1:5])
    assert max(error[:, 100:15900].max(), error[:, 16740:].max()) < 0.02


def test_no_analysis_window_spans_lost_chunks():
    sound, lost = room(6), np.random.default_rng(1).random(600) < 0.1
    lost[:50] = lost[-20:] = False
    assembler, blocks = run(chunk for chunk, gone in zip(chunks(sound), lost, strict=True) if not gone)
    present = joined(blocks, "present")
    assert np.array_equal(present, ~np.repeat(lost, 160)[: len(present)])
    assert np.array_equal(joined(blocks), sound.T[1:5, : len(present)] * present)
    assert "lost" in assembler.faults[0]
    stft = Stft(512, 256)
    for spectra in map(stft.push, blocks):
        for centre in np.rint(spectra.times[spectra.whole] * 16000).astype(int):
            assert present[centre - 256 : centre + 256].all()


@pytest.mark.parametrize(
    "stamp",
    [
        lambda time, noise: time + noise.uniform(-0.008, 0.008) * (time > 0),
        lambda time, noise: time + noise.exponential(0.003) * (time > 0),
        lambda time, noise: time * 1.001,
        lambda time, noise: 2.3 if 2 < time < 2.3 else time,
        lambda time, noise: np.ceil(time / 0.05 - 1e-6) * 0.05,
    ],
    ids=["jitter", "lateness", "drift", "stall", "batches"],
)
def test_time_follows_the_sample_count_when_stamps_jitter_or_drift(stamp):
    sound, noise = room(6.05), np.random.default_rng(2)
    assembler, blocks = run(chunks(sound, stamp=lambda time: stamp(time, noise)))
    assert np.array_equal(joined(blocks), sound.T[1:5])
    assert [block.time for block in blocks] == pytest.approx(np.arange(61) / 10, abs=0.01)
    assert assembler.faults == []


def test_a_minute_of_arrival_times_in_place_of_stamps_shows_no_loss():
    sound, lateness = room(0.01), np.random.default_rng(0).exponential(0.003, 6000)
    arrivals = np.maximum.accumulate(np.arange(6000) / 100 + lateness)
    _, blocks = run(AudioChunk(time, sound, 16000) for time in arrivals)
    assert joined(blocks, "present").all()


@pytest.mark.parametrize("speed", [0.998, 1.002])
def test_minutes_of_drift_do_not_part_the_sound_from_the_other_sensors(speed):
    sound = room(0.1)
    _, blocks = run(AudioChunk(step / 10 * speed, sound, 16000) for step in range(3000))
    assert len(blocks) == 3000 and all(block.present.all() for block in blocks[1:])
    assert blocks[-1].time == pytest.approx(299.9 * speed, abs=0.025)


def test_a_second_lap_gives_the_first_laps_blocks_and_a_long_gap_gives_none():
    lap = chunks(room(1, 48000), 48000, 480)
    _, blocks = run(lap + lap + chunks(room(1, 48000), 48000, 480, lambda time: time + 3600))
    assert [block.time for block in blocks[:20]] == pytest.approx([*np.arange(10) / 10] * 2)
    assert np.array_equal(joined(blocks[:10]), joined(blocks[10:20]))
    assert [round(block.time, 1) for block in blocks[20:22]] == [1.0, 3600.0]


TROUBLES = {
    "dead": (lambda x, noise: 0 * x, "dead or stuck"),
    "stuck": (lambda x, noise: 0 * x + 0.3, "dead or stuck"),
    "unplugged": (lambda x, noise: 1e-4 * noise, "far quieter"),
    "clipping": (lambda x, noise: np.clip(40 * x, -1, 1), "clips"),
    "clipping early": (lambda x, noise: np.clip(x, -0.01, 0.01), "clips"),
    "hiss": (lambda x, noise: x + 0.05 * noise, "hisses"),
    "only hiss": (lambda x, noise: 0.03 * noise, "hisses"),
    "nan": (lambda x, noise: x * np.nan, "not numbers"),
}


@pytest.mark.parametrize("gain", [1, 0.01])
@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_microphone_that_fails_mid_run_is_named_and_left_out_until_it_recovers(trouble, gain):
    spoil, words = TROUBLES[trouble]
    sound = room(6)
    sound[16000:40000, 3] = spoil(sound[16000:40000, 3], np.random.default_rng(3).normal(size=24000))
    stream = chunks(sound * gain)
    (fault,) = run(stream[:200])[0].faults
    assert fault.startswith("Channel 3 ") and words in fault
    assembler, blocks = run(stream)
    healthy = np.array([block.healthy for block in blocks])
    assert healthy[:, [0, 1, 3]].all() and healthy[:10].all() and not healthy[14:25, 2].any()
    assert healthy[-1].all() and not assembler.faults and np.isfinite(joined(blocks)).all()


def test_all_microphones_silent_is_said_and_sound_is_used_as_soon_as_it_comes():
    sound = room()
    sound[:32000] = 0
    assert "All microphones are silent" in run(chunks(sound[:32000]))[0].faults[0]
    assert all(block.healthy.all() for block in run(chunks(sound))[1][20:])


def test_copies_of_one_channel_name_the_firmware_and_are_never_used():
    assembler, blocks = run(chunks(room()[:, :1] * np.float32([1, 1, 1, 0.5, -1, 1])))
    assert all(block.healthy.sum() == 1 for block in blocks)
    assert "2, 3, 4 is a copy" in assembler.faults[0] and "firmware" in assembler.faults[0]


def test_too_few_channels_name_the_firmware():
    with pytest.raises(InputError, match=r"mono.*needs 5.*firmware"):
        run(chunks(room()[:, :1]))


def test_no_microphone_of_the_reference_data_is_blamed(request):
    folders = sorted(request.config.rootpath.parent.glob("shared/*/*/rig.yaml"))
    if not folders:
        pytest.skip("the reference data is not beside the checkout")
    for rig in folders:
        sound, rate = soundfile.read(rig.with_name("audio.flac"), dtype="float32")
        _, blocks = run(chunks(sound, rate, rate), load_rig(rig).array)
        assert all(block.healthy.all() for block in blocks), rig


@pytest.mark.parametrize("phase", [0.0, 0.003, 0.007])
def test_a_driver_that_runs_twice_is_named_and_the_clock_recovers_within_two_seconds(phase):
    once = list(chunks(room(13)))
    twice = [AudioChunk(c.time + phase, c.samples, c.rate) for c in once if 1 <= c.time < 9]
    assembler, _ = run([])
    for chunk in sorted(once + twice, key=lambda chunk: chunk.time):
        for block in assembler.push(chunk):
            assert abs(block.time + 0.04 - chunk.time) < (0.05 if chunk.time > 11 else 0.2)
        assert not 2 < chunk.time < 9 or "second publisher" in assembler.faults[0]
    assert assembler.faults == []
