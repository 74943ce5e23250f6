"""The default method on simulated scenes, each built around one trouble."""

import csv
import itertools
import shutil

import h5py
import numpy as np
import pytest
import soundfile
import yaml
from scipy.signal import fftconvolve

from av_tracker.evaluation import evaluate
from av_tracker.methods import load_settings
from av_tracker.simulation.scene import LOOKS
from av_tracker.tracking import track

PAIR = {"channels": [0, 1], "positions": [[0, 0.05, 0], [0, -0.05, 0]]}
ARRAYS = {
    "four on a small board": {"preset": "respeaker-usb-v2"},
    "a tilted board": {"preset": "respeaker-6-mic-hat", "rpy_deg": [0, 30, 0]},
    "an upright board of sixteen": {"preset": "minidsp-uma-16", "rpy_deg": [0, 90, 0]},
    "a straight array": {"preset": "ps-eye"},
    "two microphones": PAIR,
}


def person(azimuth_deg, turns=((1.2, 5),), name="talker", **more):
    return {"name": name, "azimuth_deg": azimuth_deg, "distance": 1.0, "turns": turns} | more


def radio(azimuth_deg, sound="speech", **more):
    return {"name": "radio", "azimuth_deg": azimuth_deg, "sound": sound} | more


@pytest.fixture
def run(render, tmp_path):
    """`run(overrides, **scene)` gives the figures, and the rows of the tracks that exist."""
    folders = (tmp_path / str(number) for number in itertools.count())

    def run(overrides=None, bag=False, **scene):
        recording, out = render({"duration_s": 5} | scene, bag), next(folders)
        track(recording, out, load_settings(overrides=overrides))
        with (out / "tracks.csv").open() as file:
            rows = [{key: float(cell or "nan") for key, cell in row.items()} for row in csv.DictReader(file)]
        return evaluate(recording, out), [row for row in rows if row["p_exists"] >= 0.5]

    return run


def ids(rows):
    return {row["track_id"] for row in rows}


def speech_s(rows):
    return sum(row["p_speech"] >= 0.5 for row in rows) / 10


@pytest.mark.parametrize("array", ARRAYS.values(), ids=ARRAYS)
def test_an_unseen_talker_is_one_track_ahead_with(run, array):
    figures, rows = run(rig={"array": array}, picture=None, people=[person(35)])
    assert len(ids(rows)) == 1 and figures["total"] <= 0.1 and figures["azimuth_deg"] <= 4, figures


def test_sixty_four_microphones_two_centimetres_apart_hear_one_talker(run):
    grid = [[0.02 * (x - 3.5), 0.02 * (y - 3.5), 0] for x in range(8) for y in range(8)]
    rig = {"array": {"channels": list(range(64)), "positions": grid}}
    figures, rows = run(duration_s=3, rig=rig, picture=None, people=[person(35, [(0.5, 3)])])
    assert len(ids(rows)) == 1 and figures["total"] <= 0.1 and figures["azimuth_deg"] <= 4, figures


def test_a_talker_ahead_of_two_measured_ears_is_ahead_and_speaks(render, tmp_path):
    """Ahead and behind differ only by a notch that both ears share, as on a real head."""
    azimuths, taps = np.radians(np.arange(0, 360, 5.0)), np.arange(64) - 20
    sides = np.sin(azimuths)[:, None, None] * np.array([[1], [-1]])
    notch = 0.3 * np.cos(azimuths)[:, None, None]
    responses = (1 + 0.5 * sides) * (np.sinc(taps + 5 * sides) + notch * np.sinc(taps - 3 + 5 * sides))
    with h5py.File(tmp_path / "head.sofa", "w") as file:
        file["Data.IR"], file["Data.SamplingRate"], file["Data.Delay"] = responses, [16000.0], [[0, 0]]
        file["SourcePosition"] = np.column_stack([np.degrees(azimuths), 0 * azimuths, 1 + 0 * azimuths])
        file["SourcePosition"].attrs["Type"] = np.bytes_("spherical")
    # The room's noise would go through the same response, and be a source ahead.
    scene = render(
        {"duration_s": 5, "noise_db": -90, "rig": {"array": PAIR}, "picture": None, "people": [person(0)]}
    )
    recording = shutil.copytree(scene, tmp_path / "recording")
    voice, rate = soundfile.read(recording / "audio.flac")
    heard = fftconvolve(voice[:, :1], responses[0].T, axes=0)
    soundfile.write(
        recording / "audio.flac", heard + np.random.default_rng(0).normal(0, 1e-4, heard.shape), rate
    )
    (recording / "rig.yaml").write_text(yaml.safe_dump({"array": PAIR | {"responses": "../head.sofa"}}))
    track(recording, tmp_path / "out")
    figures = evaluate(recording, tmp_path / "out")
    assert figures["total"] <= 0.1 and figures["ghost"] == 0, figures


def test_a_talker_thirty_degrees_above_a_flat_array_is_found_there(run):
    figures, rows = run(picture=None, people=[person(-120, height=0.58)])
    assert figures["azimuth_deg"] <= 2 and rows[-1]["elevation_deg"] == pytest.approx(30, abs=5)


@pytest.mark.parametrize("array", [{"preset": "ps-eye"}, PAIR], ids=["straight", "pair"])
@pytest.mark.parametrize("azimuth_deg", [40, 140])
def test_a_turn_tells_a_talker_from_the_mirror_image(run, array, azimuth_deg):
    people, robot = [person(azimuth_deg, [(0.5, 6)])], {"yaw_deg": {2: 0, 3: 30}}
    _, rows = run(duration_s=6, rig={"array": array}, picture=None, people=people, robot=robot)
    before = [row["azimuth_deg"] for row in rows if 1.5 < row["time_s"] < 2]
    after = [row["azimuth_deg"] for row in rows if row["time_s"] > 5]
    assert len(ids(rows)) == 1
    assert before == pytest.approx([40] * 4, abs=8) and after == pytest.approx([azimuth_deg] * 9, abs=8)


def test_six_people_in_turn_keep_six_ids(run):
    people = [person(60 * k - 160, [(1 + 1.6 * k, 2.4 + 1.6 * k)], f"person{k}") for k in range(6)]
    figures, rows = run(duration_s=11, picture=None, people=people)
    assert len(ids(row for row in rows if row["time_s"] > 10.5)) == 6 and figures["ghost"] == 0


def test_an_id_survives_long_pauses_and_then_the_list_empties(run):
    turns = [(1, 3), (4, 6), (16, 18)]
    figures, rows = run(duration_s=42, rig={"array": PAIR}, picture=None, people=[person(20, turns)])
    assert len(ids(rows)) == 1 and figures["e1"] <= 0.1
    assert 28 < rows[-1]["time_s"] < 40 and len(rows) > 10 * (rows[-1]["time_s"] - 2)


def test_nobody_comes_to_be_in_a_room_that_has_fallen_silent(run):
    rig = {"array": {"preset": "respeaker-usb-v2"}}
    _, rows = run(duration_s=40, rig=rig, picture=None, people=[person(-80, [(1, 3)])])
    assert len(ids(rows)) == 1


def test_an_unseen_walker_keeps_one_id(run):
    figures, rows = run(duration_s=6, picture=None, people=[person({1: 60, 6: 240}, [(1, 6)])])
    assert len(ids(rows)) == 1 and figures["total"] <= 0.1 and figures["azimuth_deg"] <= 4, figures


@pytest.mark.parametrize("sound", ["music", "fan", "clatter"])
def test_unseen_and_without_a_voice_is_a_track_but_no_person(run, sound):
    figures, rows = run(picture=None, loudspeakers=[radio(150, sound)])
    assert figures["found"] >= 0.7 and speech_s(rows) == 0


@pytest.mark.parametrize("seed", range(3))
def test_an_unseen_talker_who_goes_on_and_on_does_not_become_a_song(run, seed):
    scene = {"duration_s": 15, "seed": seed, "room": {"rt60_s": 0.6}, "picture": None}
    figures, _ = run(people=[person(100, [(1.2, 15)], distance=1.6, voice=seed)], **scene)
    assert figures["total"] <= 0.05, figures


def test_unseen_clatter_does_not_become_a_person_while_somebody_talks(run):
    scene = {"duration_s": 12, "seed": 5, "room": {"rt60_s": 0.5}, "picture": None}
    figures, rows = run(
        people=[person(15, [(2, 12)], distance=1.5)], loudspeakers=[radio(60, "clatter")], **scene
    )
    assert figures["total"] <= 0.05 and len(ids(row for row in rows if row["p_speech"] >= 0.5)) == 1


def test_a_talking_radio_stays_a_loudspeaker_after_it_leaves_the_view(run):
    figures, rows = run(loudspeakers=[radio(-10)], robot={"yaw_deg": {1.5: 0, 2.5: 90}})
    assert figures["e2"] == 0 and figures["found"] == 1 and rows[-1]["p_human"] < 0.1


def test_a_flat_board_hears_a_far_radio_too_high_but_knows_that_it_is_in_view(run):
    scene = {"rig": {"array": {"preset": "respeaker-usb-v2"}}, "room": {"rt60_s": 0.6}}
    assert run(loudspeakers=[radio(10, distance=2.5)], **scene)[0]["e2"] <= 0.1
    above_the_view = person(10, distance=0.8, height=0.55)
    assert run(people=[above_the_view], **scene)[0]["total"] <= 0.1


def test_a_mask_makes_an_unseen_voice_a_loudspeaker(run):
    scene = {"picture": None, "loudspeakers": [radio(175)]}
    assert speech_s(run(**scene)[1]) > 3
    assert speech_s(run({"targets.masks_deg": [-178.0]}, **scene)[1]) == 0


@pytest.mark.parametrize(
    ("face", "doubt_s"),
    [
        ({"photographs": [{"name": "photo", "distance": 0.9}]}, 0.6),
        ({"people": [person(0, [], sway=2, distance=0.9)]}, 1.2),
    ],
    ids=["a photograph", "a swaying listener"],
)
def test_a_loudspeakers_words_are_soon_not_credited_to(run, face, doubt_s):
    _, rows = run(loudspeakers=[radio(0, turns=[(2, 5)], distance=1.2)], **face)
    assert speech_s(row for row in rows if row["time_s"] > 2 + doubt_s) == 0


@pytest.mark.parametrize(
    "habit",
    [{"sway": 3}, {"turned_deg": {2: 0, 2.5: 75, 4: 75, 4.5: 0}}, {"distance": 2.2}],
    ids=["sways", "turns away", "is too far for lip reading"],
)
def test_speech_is_kept_for_a_talker_who(run, habit):
    figures, rows = run(people=[person(10, **habit)])
    assert len(ids(rows)) == 1 and figures["total"] <= 0.05, figures


def test_a_talker_who_is_interrupted_and_talks_on_stays_a_person_and_is_heard(run):
    people = [person(-15, [(0, 14)]), person(15, [(4, 5.5), (8, 10.5)], "other", face=1)]
    figures, rows = run(duration_s=14, people=people)
    assert figures["total"] <= 0.1 and min(row["p_human"] for row in rows) > 0.5, figures


def test_a_talker_keeps_an_id_while_somebody_passes_in_front(run):
    passer = person({1: -30, 5: 30}, [], "passer", distance=0.8)
    figures, _ = run(people=[person(0, distance=1.3), passer])
    assert figures["ids_per_person"] == 1 and figures["total"] <= 0.1, figures


def test_a_face_too_small_for_the_whole_picture_is_found_where_its_voice_is(run):
    scene = {
        "room": {"size": [9, 7, 2.8], "origin": [2, 3.5, 1.3], "rt60_s": 0.3},
        "picture": {"width": 640, "height": 480},
        "people": [person(25, [(0.2, 5)], distance=5.5)],
    }

    def found_at(look_at_sounds):
        _, rows = run({"sight.look_at_sounds": look_at_sounds}, **scene)
        return next((row["time_s"] for row in rows if row["distance_m"] > 0), 5)

    assert found_at(True) < min(found_at(False), 1)


@pytest.mark.parametrize("face", range(LOOKS))
def test_a_small_face_of_any_skin_is_a_person_beside_a_radio(run, face):
    figures, _ = run(people=[person(12, distance=2.2, face=face)], loudspeakers=[radio(-18, level_db=-6)])
    assert figures["total"] <= 0.1 and figures["found"] >= 0.95, figures


def test_a_near_talker_is_one_target_despite_parallax(run):
    rig = {"camera": {"position": [0, 0.15, 0], "rpy_deg": [0, 0, 0]}}
    figures, rows = run(rig=rig, people=[person(-5, distance=0.8)])
    assert len(ids(rows)) == 1 and figures["total"] <= 0.05 and figures["azimuth_deg"] <= 2, figures
    assert rows[-1]["distance_m"] == pytest.approx(0.8, rel=0.25)


def test_a_fan_on_the_head_and_the_motor_are_no_targets_once_it_has_turned(run):
    fan = radio(160, "fan", on_head=True, distance=0.3, level_db=-20)
    robot = {"yaw_deg": {1: 0, 2.5: 60, 4: 60, 5: 0}, "motor_db": -25}
    _, rows = run(duration_s=7, picture=None, loudspeakers=[fan], robot=robot)
    assert speech_s(rows) == 0 and not [row for row in rows if row["time_s"] > 2.5]


def test_the_robots_own_voice_is_no_speech(run):
    voice = radio(30, on_head=True, distance=0.2, level_db=-10, turns=[(1, 4)])
    assert run(bag=True, picture=None, loudspeakers=[voice])[1] == []


def test_the_uncertainty_covers_the_error(run):
    _, rows = run(picture=None, people=[person(100, sway=0)])
    errors = np.array([(row["azimuth_deg"] - 100) / row["azimuth_std_deg"] for row in rows])
    assert np.abs(errors).max() < 4 and rows[-1]["azimuth_std_deg"] < 3
