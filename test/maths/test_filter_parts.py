"""Geometry, the particle toolbox and the default filter's beliefs."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.core.evidence import Face
from av_localization.core.geometry import Pose, angles, unit_vectors, wrap
from av_localization.core.lens import Lens
from av_tracker.filters.default.beliefs import Kind, Sounding
from av_tracker.filters.default.mouth import Mouth
from av_tracker.filters.particles import normalise, resample

quick = settings(max_examples=40, derandomize=True, deadline=None)
triples = st.tuples(*[st.floats(-3, 3)] * 3)


@quick
@given(st.floats(-50, 50), st.floats(-1.5, 1.5))
def test_angles_and_vectors_are_each_others_inverse(azimuth, elevation):
    found = angles(unit_vectors(azimuth, elevation))
    assert (wrap(found[0] - azimuth), found[1]) == pytest.approx((0, elevation), abs=1e-9)


@quick
@given(triples, triples, triples)
def test_a_pose_and_its_inverse_cancel(rpy, translation, point):
    pose = Pose.from_rpy(rpy, translation)
    assert (pose.inverse() @ pose).apply(np.array(point)) == pytest.approx(point, abs=1e-9)


def test_left_in_the_picture_is_a_positive_azimuth_and_a_positive_pitch_looks_down():
    left_edge = Lens.from_fov(640, 480, 90).rays(np.array([[-0.5, 239.5]]))[0]
    assert left_edge == pytest.approx((0.5**0.5, 0.5**0.5, 0))
    assert Pose.from_rpy((0, math.pi / 2, 0)).rotate(np.array([1, 0, 0])) == pytest.approx((0, 0, -1))


@quick
@given(st.floats(40, 600), st.floats(40, 440), st.floats(-0.1, 0.1))
def test_a_distorting_lens_returns_a_ray_to_its_pixel(u, v, k1):
    lens = Lens.from_fov(640, 480, 70, (k1, 0, 0, 0))
    assert lens.pixels(lens.rays(np.array([[u, v]])))[0] == pytest.approx((u, v), abs=0.1)


@quick
@given(st.lists(st.floats(-1000, 1000) | st.just(-math.inf), min_size=1, max_size=30), st.integers(0, 99))
def test_each_particle_survives_as_often_as_its_weight_says(log_weights, seed):
    weights, _ = normalise(np.array([log_weights, log_weights[::-1]]))
    for own, survivors in zip(weights, resample(weights, np.random.default_rng(seed), 100), strict=True):
        assert np.abs(np.bincount(survivors, minlength=len(own)) - 100 * own).max() < 1 + 1e-6


def test_a_gap_between_words_is_bridged_and_the_end_of_a_turn_is_not():
    chain, heard = Sounding(), []
    for log_ratio in [-2] * 3 + [20, 20, -2, -2, 20, 20] + [-2] * 7:
        chain.update(log_ratio)
        heard.append(chain.before >= 0.5)
    assert heard[1:10] == [False] * 3 + [True] * 6 and not any(heard[13:])


def test_no_face_counts_only_as_far_as_the_target_is_in_view():
    seen, half_seen = Kind(), Kind()
    for _ in range(50):
        for kind, in_view in ((seen, 1.0), (half_seen, 0.5)):
            kind.hear(1.0, others=[])
            kind.see_no_face(in_view, 0.5 * in_view)
    assert seen.log_odds < -3 and seen.seen and half_seen.log_odds > 0 and not half_seen.seen


@pytest.mark.parametrize(("pictures", "is_own"), [(4, True), (40, False)], ids=["a glimpse", "a long look"])
def test_still_lips_are_remembered_out_of_view_only_after(pictures, is_own):
    mouth = Mouth()
    for picture in range(pictures):
        mouth.read(picture / 15, Face(1, 0, 0, 70, 1, 0.06))
        mouth.update(1.0)
    assert mouth.log_odds < 0
    for _ in range(20):
        mouth.update(1.0)
    assert (mouth.log_odds > 0) == is_own


@pytest.mark.parametrize(
    ("resting", "sounding", "is_own"),
    [(0.001, 0.006, True), (0.001, 0.001, False), (0.01, 0.01, False), (0.01, 0.025, True)],
    ids=["a faint talker", "a still listener", "a listener with lively lips", "a talker with lively lips"],
)
def test_a_mouth_is_judged_against_its_own_rest(resting, sounding, is_own):
    mouth, rng = Mouth(), np.random.default_rng(0)
    for picture in range(120):
        is_on = picture >= 75
        mouth.read(picture / 15, Face(1, 0, 0, 70, 1, 0.06 + rng.normal(0, sounding if is_on else resting)))
        mouth.update(float(is_on))
    assert (mouth.log_odds > 0) == is_own
