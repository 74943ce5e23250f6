import math

import numpy as np
import pytest

from av_localization.config.rig import Rig
from av_localization.core.evidence import SoundEvidence
from av_localization.core.geometry import Pose
from av_localization.core.lens import Lens
from av_tracker.core.estimates import Estimate, Track
from av_tracker.outputs.markers import RED, RING_M, draw
from av_tracker.outputs.palette import COLOURS

RIG = Rig(array={"channels": [0, 1, 2], "positions": [[0.05, 0, 0], [0, 0.05, 0], [0, -0.05, 0]]})
FACING_LEFT = Pose.from_rpy((0, 0, math.pi / 2), (0, 0, 1))


def named(markers, namespace):
    return [marker for marker in markers if marker.namespace == namespace]


def test_a_talker_two_metres_to_the_left_gets_a_ray_a_cone_and_a_label():
    talker = Track(4, math.pi / 2, 0, 1, 1, 1, 1, azimuth_std=0.05, distance=2)
    markers = draw(Estimate(0, FACING_LEFT, tracks=(talker,)), RIG, None, None)
    (ray,), (cone,), (label,) = (named(markers, name) for name in ("rays", "cones", "labels"))
    assert ray.points == pytest.approx(np.array([[0, 0, 1], [0, 2, 1]]))
    assert cone.scale[1] == pytest.approx(0.4, abs=0.01)
    assert (label.text, label.colour) == ("4 speaking", COLOURS["speaking"])


def test_a_track_of_unknown_distance_has_no_nan_and_a_doubtful_one_is_not_drawn():
    tracks = Track(1, 0, 0, 0.9, 1, 0, 0), Track(2, 1, 0, 0.2, 1, 0, 0)
    markers = draw(Estimate(0, Pose(), tracks=tracks), Rig(), None, None)
    assert {marker.id for marker in markers} == {1}
    assert all(np.isfinite([*m.scale, *m.pose.translation, *m.points.flat]).all() for m in markers)


def test_the_ring_turns_with_the_head_and_a_dead_microphone_is_red():
    spectrum = np.zeros((2, 8))
    spectrum[1, 2] = 1
    sound = SoundEvidence(0, spectrum=spectrum, microphones=np.array([1, 0, 1]))
    markers = draw(Estimate(0, FACING_LEFT), RIG, sound, None)
    (ring,) = named(markers, "spectrum")
    assert ring.pose.apply(ring.points[2]) == pytest.approx([-4 * RING_M, 0, 1])
    (dead,) = (marker for marker in named(markers, "microphones") if marker.colour == RED)
    assert dead.points == pytest.approx(RIG.array.offsets[[1]])


def test_the_field_of_view_spans_the_lens():
    (view,) = draw(Estimate(0, Pose(), Pose()), Rig(), None, Lens.from_fov(640, 480, 90))
    assert np.degrees(np.arctan2(view.points[:, 1], view.points[:, 0])).max() == pytest.approx(45, abs=0.2)
