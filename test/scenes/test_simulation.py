"""The simulator, against answers worked out by hand and against pyroomacoustics on its own."""

import csv
from itertools import pairwise

import numpy as np
import pyroomacoustics
import pytest
import soundfile
from scipy import signal

from av_localization.audio.block import RATE
from av_localization.config.settings import SensorSettings
from av_localization.core.geometry import Pose
from av_localization.vision.detectors import FaceDetector, whole_picture
from av_localization.vision.lips import face_patch, pixel_change
from av_tracker.simulation.random_scenes import random_scene
from av_tracker.simulation.scene import LOOKS, Scene
from av_tracker.simulation.world import World

PAIR = {"channels": [0, 1], "positions": [[0, 0.1715, 0], [0, -0.1715, 0]]}
"""Left and right, 16 samples of travel apart."""


def world(**scene):
    return World(Scene.model_validate({"duration_s": 2, "noise_db": -200} | scene))


def sound(world):
    return np.vstack([chunk.samples for chunk in world.sound()])


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def click_response(tmp_path, rt60_s):
    soundfile.write(tmp_path / "click.wav", np.eye(1, 2 * RATE, 800)[0] / 2, RATE)
    source = {
        "name": "click",
        "file": tmp_path / "click.wav",
        "azimuth_deg": 90,
        "distance": 1,
        "level_db": -30,
    }
    scene = world(rig={"array": PAIR}, picture=None, room={"rt60_s": rt60_s}, loudspeakers=[source])
    return sound(scene)[800:].T / scene.dry["click"].samples.max()


def test_the_left_microphone_leads_until_the_head_has_turned_past_the_source():
    fan = {"name": "fan", "sound": "fan", "azimuth_deg": 30, "distance": 2.5, "height": 0}
    turning = {"yaw_deg": {0.5: 0, 1.5: 120}}
    heard = sound(world(rig={"array": PAIR}, room={"rt60_s": 0}, robot=turning, loudspeakers=[fan]))
    for time, lead in [(0.25, 8), (0.75, 0), (1.0, -8), (1.75, -16)]:
        left, right = np.diff(heard[round(time * RATE) - 200 :][:400], axis=0).T
        assert signal.correlate(right, left).argmax() - (len(left) - 1) == lead


@pytest.mark.parametrize("rt60_s", [0.25, 0.8])
def test_a_click_arrives_on_time_and_dies_away_in_the_reverberation_time(tmp_path, rt60_s):
    response = click_response(tmp_path, rt60_s)[0]
    assert response.argmax() == round(np.hypot(1 - 0.1715, 0.1) / 343 * RATE)
    measured = pyroomacoustics.experimental.measure_rt60(response, RATE, decay_db=30)
    assert measured == pytest.approx(rt60_s, rel=0.1)


def test_reverberation_is_as_strong_as_that_of_all_image_sources(tmp_path):
    response = click_response(tmp_path, 0.4)[0]
    absorption = 1 - np.exp(-0.161 * (7 * 6 * 2.8) / (2 * (42 + 13 * 2.8) * 0.4))
    room = pyroomacoustics.ShoeBox(
        (7, 6, 2.8), RATE, max_order=25, materials=pyroomacoustics.Material(absorption)
    )
    room.add_source((3.2, 3.7, 1.4)).add_microphone((3.2, 2.8715, 1.3)).compute_rir()
    # Image sources are all positive pulses, which pile up below the speech band.
    speech_band = signal.butter(4, 300, "high", fs=RATE, output="sos")
    ours, theirs = (np.sum(signal.sosfilt(speech_band, r) ** 2) for r in (response, room.rir[0][0]))
    assert 10 * np.log10(ours / theirs) == pytest.approx(0, abs=1.5)


def test_late_reverberation_is_diffuse(tmp_path):
    tail = click_response(tmp_path, 1.5)[:, 3000:22000] * 1e3 ** (np.arange(19000) / RATE / 1.5)
    frequencies, cross = signal.csd(*tail, RATE, nperseg=256)
    coherence = cross.real / signal.welch(tail, RATE, nperseg=256)[1].mean(axis=0)
    assert abs(coherence - np.sinc(frequencies / 500))[1:30].mean() < 0.08


def test_the_motor_is_heard_only_while_the_head_turns():
    heard = sound(world(robot={"yaw_deg": {1: 0, 2: 45}, "motor_db": -20}))
    assert heard[RATE:].std() > 1e4 * heard[: RATE - 400].std()


@pytest.mark.parametrize("face", range(LOOKS))
def test_each_face_is_detected_where_the_truth_has_it(face):
    scene = world(
        people=[{"name": "a", "face": face, "azimuth_deg": 20, "distance": 1, "height": 0, "sway": 0}]
    )
    (found,) = FaceDetector(SensorSettings()).find(scene.eye.see(0, Pose()))
    # The camera is 0.08 m forward, and its focal length is 160 px / tan 35°.
    by_hand = (159.5 - 228.5 * 0.342 / (0.940 - 0.08), 119.5)
    assert scene.eye.pixels(0, Pose())["a"] == pytest.approx(by_hand, abs=0.1)
    assert (found.u, found.v) == pytest.approx(by_hand, abs=3)


@pytest.mark.parametrize("look", range(LOOKS))
def test_each_mouth_moves_while_its_voice_sounds(look):
    talker = {"name": "a", "face": look, "voice": look, "distance": 1, "sway": 0, "turns": [[1, 4]]}
    frames = list(world(duration_s=3, people=[talker]).pictures())
    (face,) = FaceDetector(SensorSettings()).find_in(frames[0].image, whole_picture(320, 240))
    patches = [face_patch(frame.image, face) for frame in frames]
    changes = [pixel_change(*pair, face.mouth_offset)[0] for pair in pairwise(patches)]
    assert np.median(changes[16:]) > 0.1 > 2 * max(changes[:12])


def test_a_head_behind_another_or_out_of_view_has_no_pixel():
    places = {"near": (0, 1), "hidden": (1, 2), "beside": (25, 2), "outside": (50, 2)}
    scene = world(people=[{"name": name, "azimuth_deg": a, "distance": d} for name, (a, d) in places.items()])
    assert set(scene.eye.pixels(0, Pose())) == {"near", "beside"}


def test_the_truth_follows_the_dry_voice_and_is_unknown_at_its_edges(talk_folder):
    voice = soundfile.read(talk_folder / "dry-talker.flac")[0]
    truth = [row for row in rows(talk_folder / "truth.csv") if row["target"] == "talker"]
    near = {row["time_s"]: voice[round((float(row["time_s"]) - 0.1) * RATE) :][:3200].std() for row in truth}
    assert all(near[row["time_s"]] > 1e-3 for row in truth if row["sounding"] == "1")
    assert all(near[row["time_s"]] < 1e-3 for row in truth if row["sounding"] == "0")
    assert 4 <= sum(row["sounding"] == "" for row in truth) <= 8
    assert [row["start_s"] for row in rows(talk_folder / "sentences.csv")] == ["1.5", "5.0"]


def test_the_same_seed_gives_the_same_sound_and_another_seed_other_words():
    first, again, other = (world(seed=seed, people=[{"name": "a"}], duration_s=4) for seed in (1, 1, 2))
    assert np.array_equal(sound(first), sound(again))
    assert first.dry["a"].sentences != other.dry["a"].sentences


def test_random_scenes_are_valid_and_span_their_ranges():
    scenes = [random_scene(seed) for seed in range(100)]
    assert {len(scene.array.channels) for scene in scenes} == set(range(3, 17))
    assert {len(scene.people) for scene in scenes} == {1, 2, 3, 4}
    assert all(0.2 <= scene.room.rt60_s <= 0.9 for scene in scenes)
    assert random_scene(7) == scenes[7]
