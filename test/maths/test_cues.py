"""Each cue of the default filter against an answer worked out by hand."""

import math

import numpy as np
import pytest

from av_localization.audio.bin_model import BinModel
from av_localization.config.rig import MicrophoneArray
from av_localization.core.evidence import Cut, Face, FaceEvidence, OnsetEvidence, Window
from av_localization.core.geometry import Pose, normalised, unit_vectors
from av_localization.core.lens import Lens
from av_localization.vision.appearance import looks
from av_localization.vision.changes import Changes
from av_localization.vision.cuts import cut_strength
from av_localization.vision.lips import face_patch, pixel_change
from av_localization.vision.outlines import head_of
from av_tracker.core.filter import Scan, View
from av_tracker.filters.default import states as s
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.belief import Belief
from av_tracker.filters.default.cues import (
    absence,
    appearance,
    cuts,
    face,
    facing,
    lips,
    robot,
    snapshots,
    turns,
    voice,
)
from av_tracker.filters.default.mixture import Mixture
from av_tracker.filters.default.motion import Clouds
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.track import Bernoulli, Levels

P = Parameters()
LENS = Lens.from_fov(640, 480, 90)
SQUARE = MicrophoneArray.model_validate({"preset": "respeaker-4-mic-hat"})
MODEL = BinModel(SQUARE, np.ones(4, bool))


def at(degrees):
    return unit_vectors(np.radians(degrees))


def track(states=s.PERSON & s.SILENT, **known):
    return Bernoulli(Belief.of(states / states.sum()), 0.0, **known)


def clouds_at(*degrees):
    clouds = Clouds(32, P, np.random.default_rng(0))
    for each in degrees:
        clouds.add(at(each), np.zeros((3, 3)))
    return clouds


def scan(time=1.0, yaw_deg=0, **sight):
    pose = Pose.from_rpy((0, 0, math.radians(yaw_deg)))
    return Scan(time, pose, pose, None, (View(FaceEvidence(time, LENS, **sight), pose),))


def sound_from(degrees, bins=slice(60, 70)):
    """Ten snapshots of the usual rise that are exactly one plane wave."""
    waves = MODEL.signatures(at([degrees]))
    onsets = np.zeros((len(waves), 1), np.float32)
    onsets[bins] = 5
    snapshots = (waves / np.linalg.norm(waves, axis=-1, keepdims=True)).view(np.float32)
    return OnsetEvidence(0.0, snapshots=snapshots, onsets=onsets)


def mixture(sound, degrees, pose=None):
    priors = np.tile(np.float32([0.1, 0, 1]), (len(degrees), 1))
    return Mixture(MODEL, pose or Pose(), sound, at(degrees), priors, P)


def test_a_lone_plane_wave_has_the_gamma_models_ratio_in_each_snapshot():
    ratio = (1 - 0.86) ** -3
    found = mixture(sound_from(40), [40]).log_ratios[0]
    assert found == pytest.approx([10 * math.log(1 + P.faint_share * (ratio - 1)), 0], rel=1e-3)


def test_a_neighbour_gets_no_credit_for_a_side_lobe():
    alone, beside = mixture(sound_from(40), [58]), mixture(sound_from(40), [40, 58])
    assert alone.log_ratios[0][0] > 1.5 and beside.log_ratios[1][0] < 0.1
    assert [fresh for fresh, _ in beside.counts] == pytest.approx([10, 0], abs=0.2)


def test_a_track_is_measured_against_its_past_and_its_neighbour():
    cue, tracks = snapshots.Snapshots(SQUARE, P, np.random.default_rng(0)), [track(), track()]
    for _ in range(2):
        shared = mixture(sound_from(40), [40, -90, 160])
        talker, other = cue.measures(shared, tracks, at([40, -90]), {0: (9.0, 0.05)}, turning=False)
    strength = math.asinh(5 * math.log(1 + P.faint_share * ((1 - 0.86) ** -3 - 1)))
    assert (talker.strength, talker.last, talker.recent, other.rival) == pytest.approx(
        strength * np.array([1, 1, 0.2, 1]), rel=0.01
    )
    assert (talker.snapshots, other.masking) == pytest.approx([math.log(11)] * 2, abs=0.02)
    assert (talker.votes, talker.offset, talker.rival, other.votes) == pytest.approx((math.log(4), 0.5, 0, 0))


def test_the_network_adds_its_hidden_units_and_lets_silence_make_no_source():
    nothing = snapshots.Measures(1, 2, *[0] * 22)
    measures = np.array([nothing, nothing._replace(best=3), nothing._replace(seen=1)], float)
    hidden, output = np.zeros((24, 1)), np.zeros((25, 6))
    hidden[:2, 0], output[[0, 1, -1]] = (1, -0.25), [[1], [3], [-2]]
    expected = np.full((3, 6), 7 - 2 * math.tanh(0.5))
    expected[0, 2] = 0
    assert snapshots.network(measures, hidden, output)[0] == pytest.approx(expected)


def test_an_overlap_counts_against_the_one_who_has_had_more_of_the_air():
    radio = track(s.SPEECH, label=1, spell=(9, 10.0), airtime_s=5, overlapped_s=2)
    person = track(s.SPEECH, label=2, spell=(8, 10.0), airtime_s=3)
    lately = (2 + 0.1 * (0.5 - 2 / 20) - 1) / 4
    expected = np.array([[1, 0.5, lately, 0.5, lately], [1, 0, 0, 0, 0]])
    assert turns.features([radio, person], 10.0) == pytest.approx(expected)
    turns.learn(radio, 11.5)
    assert (*radio.spell, radio.airtime_s) == pytest.approx((11.5, 11.5, 5 + 0.1 * (1 - 5 / 20)))


def test_a_short_remark_is_no_overlap_and_a_screen_that_has_cut_may_talk_on():
    screen = track(s.SPEECH, label=1, spell=(0, 10.0), airtime_s=9, was_cut=True)
    for began, overlap in (9.6, 0), (9.25, 0.5):
        person = track(s.SPEECH, label=2, spell=(began, 10.0))
        assert turns.features([screen, person], 10.0)[0] == pytest.approx([1, overlap, 0, 0, 0])


def test_a_verdict_on_a_voice_counts_by_the_tracks_share_of_the_snapshots():
    rows = voice.features([track(), track(), track()], {0: 1.0, 2: 0.0}, [6.0, 1, 2])
    sure = math.log(101) / 4
    expected = [[1, 1, sure, 0, 0.6 * sure, 0, sure], [0] * 7, [1, 1, 0, sure, 0, 0.2 * sure, 0]]
    assert rows == pytest.approx(np.array(expected))


@pytest.mark.parametrize(("heard_deg", "sign"), [(0, 1), (-30, -1)], ids=["turned along", "stayed"])
def test_a_turn_shows_whether_a_source(heard_deg, sign):
    tracks, clouds = [track()], clouds_at(0)
    for yaw_deg, heard in ((0, 0), (30, heard_deg)):
        now = scan(yaw_deg=yaw_deg)
        shared = mixture(sound_from(heard), [0], now.array_pose)
        advantage = robot.compare_anchors(tracks, clouds, shared, Ambiguity(MODEL, now.array_pose), now)
    assert sign * advantage[0] > 2


def test_the_robot_has_one_voice():
    rows = robot.features([track(s.OWN_VOICE), track()], {}, turning=False, speaking_s=5.0)
    assert rows[:, list(robot.TERMS).index("own_voice_announced")].tolist() == [1, -1]


def test_a_face_is_placed_by_its_pixel_and_its_width():
    # Half way to the left edge of a 90° view, and as wide as 0.17 m is at a depth of 2 m.
    seen = scan(yaw_deg=10, faces=(Face(1, 159.5, 239.5, 27.2, 0.9),))
    (sighting,) = face.sightings(seen, residual=0.0, turn_rate=1.0, p=P)
    assert sighting.angles == pytest.approx([math.atan(0.5) + math.radians(10), 0])
    assert sighting.distance == pytest.approx(math.sqrt(5))
    assert sighting.variances == pytest.approx(
        math.radians(P.pointing_deg) ** 2 + np.array([P.stamp_error_s**2, 0])
    )


def test_a_search_speaks_only_against_what_it_could_have_found_and_less_each_time():
    degrees = {"searched": 0, "outside the window": 35, "behind the camera": 180, "hidden": -15}
    tracks, clouds = [track(levels=Levels(best_share=99.0)) for _ in degrees], clouds_at(*degrees.values())
    searched = scan(faces=(Face(1, 405, 240, 40, 0.9),), searched=(Window(320, 240, 320, for_bodies=True),))
    column = list(absence.TERMS).index("missed_body")
    first, second = (absence.features(searched, tracks, clouds, Ambiguity(None, Pose())) for _ in range(2))
    assert first[:, column] == pytest.approx([1, 0, 0, 0]) and second[0, column] == pytest.approx(0.5)


@pytest.mark.parametrize(("width", "weight"), [(12, 0), (24, 0.5), (80, 1)])
def test_lips_count_by_how_well_they_can_be_read(width, weight):
    talking = Face(1, 0, 0, width, 0.9, mouth_change=0.4, upper_change=0.05, parting=0.02)
    tracks = [track(resting_level=-0.5, parting=-0.5), track()]
    rows = lips.features(tracks, {0: face.Sighting([(1.0, talking)])})
    level = math.log(0.425 / 0.2)
    expected = [1, level, 0, 0, level + 0.5, level, 0.5 * math.tanh(2)]
    assert rows[0, :7] == pytest.approx(weight * np.array(expected), abs=1e-9)
    assert not rows[1].any()


def textured(seed, shape=(240, 320)):
    coarse = np.random.default_rng(seed).integers(40, 215, (shape[0] // 8, shape[1] // 8, 3), np.uint8)
    return coarse.repeat(8, axis=0).repeat(8, axis=1)


def test_the_mouths_change_leaves_out_the_heads_motion_and_the_light():
    head, picture = Face(1, 160, 100, 64, 1), textured(0)
    opened = picture.copy()
    opened[122:136, 148:172] = 20
    moved = (0.9 * np.roll(picture, 1, axis=1)).astype(np.uint8)
    before = face_patch(picture, head)
    still, talking = (pixel_change(before, face_patch(each, head), (0, 0.45)) for each in (moved, opened))
    assert still[0] < 0.1 and talking[0] > 1 and talking[1] < 0.05


@pytest.mark.parametrize("cells", [-0.4, 0.4])
def test_the_lower_lips_shift_is_the_lips_parting(cells):
    rows = np.indices((52, 52), np.float32)[0]
    lip = 25.5 + 32 * 0.45
    before, now = (128 + 60 * np.sin((rows - shift * (rows > lip)) / 2) for shift in (0, cells))
    parting = pixel_change(before.astype(np.float32), now.astype(np.float32), (0, 0.45))[2]
    assert parting == pytest.approx(cells / 32, rel=0.15)


@pytest.mark.parametrize(
    ("changed", "strength"),
    [(np.s_[60:140, 100:220], 1), (np.s_[60:140, 100:170], 0), (np.s_[:, :], 0)],
    ids=["a screen", "one side", "the whole picture"],
)
def test_a_cut_is_a_sudden_change_on_both_sides_of_a_face(changed, strength):
    changes, picture, found = Changes(), textured(0), []
    cut = picture.copy()
    cut[changed] = textured(1)[changed]
    for k, each in enumerate([picture, picture, cut]):
        changes.take(each, k / 10)
        found.append(cut_strength(changes, Face(1, 160, 100, 24, 1)))
    assert found == pytest.approx([0, 0, strength], abs=0.1)


@pytest.mark.parametrize(
    ("changed", "head_u", "pixels"),
    [(np.s_[60:200, 224:256], 60, [(240, 60)]), (np.s_[60:200, 224:256], 220, []), (np.s_[:, :], 60, [])],
    ids=["somebody new", "an arm", "a turn of the camera"],
)
def test_what_stirs_away_from_the_known_heads_draws_a_look(changed, head_u, pixels):
    changes, moved = Changes(), textured(0)
    moved[changed] = 255 - moved[changed]
    changes.take(textured(0), 0)
    changes.take(moved, 0.1)
    found = changes.stirring([Face(1, head_u, 40, 24, 1)])
    assert np.reshape(found, (-1, 2)) == pytest.approx(np.reshape(pixels, (-1, 2)), abs=4)


def test_a_cut_counts_against_the_face_that_it_took():
    seen = scan(cuts=(Cut(1, 0.45, True), Cut(2, 0.9, False), Cut(3, 0.2, True)))
    rows = cuts.features(seen, [track(face_id=k, seen_at=1.0) for k in (1, 2, 3, None)])
    assert rows == pytest.approx(np.array([[0.2, 0, 0], [0, 0.25, 1], [0, 0, 1], [0, 0, 1]]))


def test_other_light_is_told_from_other_clothes():
    colours = np.log(np.random.default_rng(0).uniform(30, 200, (8, 3)))
    redressed = colours + np.array([[0, 0, 0]] * 4 + [[0.9, 0, -0.9], [-0.9, 0, 0.9]] * 2)
    own, dimmer, other = (
        appearance.Appearance.of(each, np.zeros((6, 2)))
        for each in (colours, colours - 0.3 / math.sqrt(3), redressed)
    )
    least = math.log(0.3)
    assert appearance.features(own, dimmer) == pytest.approx([1, *[least] * 6, math.log(1.3), least, least])
    assert appearance.log_ratio(own, dimmer, P) > appearance.log_ratio(own, other, P) + 2
    assert appearance.log_ratio(own, appearance.NO_LOOK, P) == 0


def test_stripes_show_in_the_texture_of_their_band_in_any_light():
    picture = np.full((240, 320, 3), 190, np.uint8)
    picture[150:190].reshape(40, 20, 16, 3)[:, :, :8] = 90
    bright, dim = (looks(each, Face(1, 163.5, 90, 40, 1))[1] for each in (picture, picture // 2 - 5))
    # Every second cell differs from the next by a factor of two.
    assert bright[-1] == pytest.approx(np.log([math.log(2) / 2 + 0.02, 0.02]), abs=0.05)
    assert bright[:4] == pytest.approx(math.log(0.02)) and dim == pytest.approx(bright, abs=0.02)


def test_a_turn_to_the_robot_shows_within_a_second_and_a_glance_aside_does_not():
    def faces_after(person, start, seconds, turn_deg):
        seen = Face(1, 0, 0, 60, 0.9, turn=math.radians(turn_deg))
        facing.learn(person, face.Sighting([(start + k / 15, seen) for k in range(round(15 * seconds))]))
        return facing.probability(person, P) > 0.5

    person = track()
    assert math.isnan(facing.probability(person, P))
    assert not faces_after(person, 0, 2, 60) and faces_after(person, 2, 1, 2)
    assert faces_after(person, 3, 3, 2) and faces_after(person, 6, 0.4, 22)


def test_particles_find_a_measured_direction_and_its_speed():
    clouds = clouds_at(170)
    for step in range(1, 21):
        clouds.predict(np.ones(1), np.zeros(1, bool))
        clouds.observe([0], np.radians([[170 + 3 * step, 0]]), np.radians([[1, 1]]) ** 2, np.zeros(1))
    assert clouds.centres[0] == pytest.approx(normalised(at(230)), abs=0.03)
    assert math.degrees(clouds.speeds[0]) == pytest.approx(30, abs=8)


@pytest.mark.parametrize(("shoulders", "head"), [(45, (130, 86, 40)), (20, None)], ids=["a bust", "a box"])
def test_a_head_is_the_top_of_an_outline_with_shoulders(shoulders, head):
    mask = np.zeros((256, 256), bool)
    mask[60:120, 110:150] = mask[120:, 130 - shoulders : 130 + shoulders] = True
    assert head_of(mask) == head
