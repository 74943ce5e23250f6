"""Geometry and the particle toolbox."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.core.geometry import Pose, angles, unit_vectors, wrap
from av_localization.core.lens import Lens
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
