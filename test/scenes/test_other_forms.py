"""One scene, as different hardware would deliver it."""

from dataclasses import replace

import numpy as np
import pytest
import soxr

from av_localization.core.inputs import AudioChunk, Frame, HeadAngle
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.evaluation import evaluate
from av_tracker.outputs.tables import TrackTable
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.bag.writer import write_bag
from av_tracker.recordings.opening import open_recording
from av_tracker.recordings.protocol import due


@pytest.fixture(scope="module")
def talk(talk_folder):
    recording = open_recording(talk_folder, Settings())
    return recording.rig, list(recording.inputs())


def estimates(rig, inputs):
    return [product for product in Pipeline(rig, Settings()).run(inputs) if isinstance(product, Estimate)]


@pytest.fixture(scope="module")
def total(talk, talk_folder, tmp_path_factory):
    def total(inputs):
        out = tmp_path_factory.mktemp("tracks")
        table = TrackTable(out / "tracks.csv")
        for estimate in estimates(talk[0], inputs):
            table.take(estimate)
        table.close()
        return evaluate(talk_folder, out)["total"]

    return total


@pytest.fixture(scope="module")
def clean(talk, total):
    figure = total(talk[1])
    assert figure < 0.2
    return figure


def resounded(inputs, change=lambda sound: sound, rate=16000, size=160, stamp=lambda time: time):
    """The inputs with other sound, in chunks of `size`."""
    sound = np.concatenate([item.samples for item in inputs if isinstance(item, AudioChunk)])
    sound = change(sound if rate == 16000 else soxr.resample(sound, 16000, rate)).astype(np.float32)
    starts = range(0, len(sound), size)
    arrivals = [((n + size) / rate, AudioChunk(stamp(n / rate), sound[n : n + size], rate)) for n in starts]
    arrivals += [(due(item), item) for item in inputs if not isinstance(item, AudioChunk)]
    return [item for _, item in sorted(arrivals, key=lambda arrival: arrival[0])]


def spoiled(change):
    def spoil(sound):
        sound[48000:, 1] = change(sound[48000:, 1], np.random.default_rng(0))
        return sound

    return spoil


def without(inputs, kind, share):
    chance = np.random.default_rng(0)
    return [item for item in inputs if not (isinstance(item, kind) and item.time and chance.random() < share)]


FORMS = {
    "40 dB quieter": lambda inputs: resounded(inputs, lambda sound: sound / 100),
    "44.1 kHz in ragged chunks": lambda inputs: resounded(inputs, rate=44100, size=517),
    "stamps that jitter and drift": lambda inputs: resounded(
        inputs, stamp=lambda time: time * 1.0005 + 0.006 * np.sin(1e5 * time)
    ),
    "a microphone dies": lambda inputs: resounded(inputs, spoiled(lambda x, _: 0 * x)),
    "a microphone hisses": lambda inputs: resounded(
        inputs, spoiled(lambda x, rng: rng.normal(0, 0.1, len(x)))
    ),
    "chunks lost": lambda inputs: without(resounded(inputs, size=512), AudioChunk, 0.05),
    "30% of frames lost": lambda inputs: without(inputs, Frame, 0.3),
    "angles from 0 to 360": lambda inputs: [
        replace(item, yaw=item.yaw % (2 * np.pi)) if isinstance(item, HeadAngle) else item for item in inputs
    ],
}


@pytest.mark.parametrize("form", FORMS)
def test_another_form_of_the_scene_scores_the_same(talk, total, clean, form):
    assert total(FORMS[form](talk[1])) <= clean + 0.03


def test_a_bag_of_24_bits_at_48_khz_scores_the_same(talk, total, clean, tmp_path):
    write_bag(tmp_path / "bag", resounded(talk[1], rate=48000, size=480), talk[0], sample_format="S24LE")
    assert total(open_recording(tmp_path / "bag", Settings()).inputs()) <= clean + 0.02


@pytest.mark.parametrize("change", [lambda sound: sound[:, [0] * sound.shape[1]], lambda sound: 0 * sound])
def test_copies_of_one_channel_or_silence_give_no_track(talk, change):
    sound = [item for item in resounded(talk[1], change) if not isinstance(item, Frame)]
    found = estimates(talk[0], sound)
    assert len(found) == 80 and all(track.p_exists < 0.5 for estimate in found for track in estimate.tracks)


def test_the_second_lap_equals_the_first(talk):
    lap = [item for item in talk[1] if due(item) < 3.001]
    rows = [[(t.id, t.azimuth, t.p_speech) for t in e.tracks] for e in estimates(talk[0], lap + lap)]
    assert any(rows[:29]) and rows[:29] == rows[29:58]


def test_sight_alone_tracks_the_person(talk):
    found = estimates(
        talk[0], [item for item in talk[1] if not isinstance(item, AudioChunk) and item.time < 3]
    )
    (person,) = [track for track in found[-1].tracks if track.p_exists > 0.5]
    assert len(found) > 28 and np.degrees(person.azimuth) == pytest.approx(12, abs=3)


def test_a_row_depends_on_nothing_later_than_a_fifth_of_a_second(talk):
    inputs = resounded(talk[1], rate=48000, size=480)
    short, long = (estimates(talk[0], [item for item in inputs if due(item) <= end]) for end in (2.7, 3.5))
    rows = [
        [(e.time, t.azimuth, t.p_speech) for e in run if e.time < 2.51 for t in e.tracks]
        for run in (short, long)
    ]
    assert rows[0] == rows[1] and rows[0][-1][0] == pytest.approx(2.5)
