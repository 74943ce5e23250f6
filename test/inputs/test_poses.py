import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.config.rig import Rig
from av_localization.core.geometry import Pose, wrap
from av_localization.core.inputs import HeadAngle, Transform
from av_tracker.tf.buffer import PoseSeries
from av_tracker.tf.decoder import PICTURE_LINK, SOUND_LINK, JointDecoder, sensor_link
from av_tracker.tf.poses import PoseHistory
from av_tracker.tf.settings import FrameSettings

RIG = Rig.model_validate({"array": {"preset": "ps-eye"}, "camera": {"position": [0.1, 0, 0]}})
OPTICAL = (-90, 0, -90)


def edge(parent, child, rpy_deg=(0, 0, 0), xyz=(0, 0, 0), time=None):
    return Transform(time or 0.0, parent, child, Pose.from_rpy(np.radians(rpy_deg), xyz), static=time is None)


def history(*measurements, rig=RIG, **frames):
    poses = PoseHistory(rig, FrameSettings(**frames))
    for item in measurements:
        poses.add(item)
    return poses


def yaw_deg(pose):
    return math.degrees(math.atan2(pose.rotation[1, 0], pose.rotation[0, 0]))


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(-7, 7), st.floats(-0.3, 0.3), st.integers(-1, 1), st.floats(0, 1))
def test_an_angle_that_wraps_is_no_jump(start, turn, laps, share):
    poses = history(HeadAngle(0.0, start), HeadAngle(1.0, start + turn + 2 * math.pi * laps))
    assert abs(wrap(math.radians(yaw_deg(poses.array(share))) - start - share * turn)) < 1e-3


def test_poses_that_lag_the_sound_are_carried_on_briefly_and_then_missed():
    poses = history(*(HeadAngle(time, math.radians(60 * time)) for time in np.arange(51) / 50))
    assert yaw_deg(poses.array(1.05)) == pytest.approx(63, abs=0.1)
    assert poses.faults(1.05) == []
    path = [yaw_deg(poses.array(time)) for time in np.arange(1, 3, 0.05)]
    assert path == sorted(path) and path[-1] < 73, "a pose never jumps back"
    assert "angle of the head is 2 s away" in poses.faults(3.0)[0]


def test_a_pose_out_of_order_is_not_a_loop_but_a_jump_back_is():
    poses = history(HeadAngle(5.0, 0.0), HeadAngle(5.2, 0.0), HeadAngle(5.1, 0.5))
    assert [yaw_deg(poses.array(time)) for time in (5.0, 5.1)] == pytest.approx([0, math.degrees(0.5)])
    poses.add(HeadAngle(1.0, 0.0))
    assert yaw_deg(poses.array(5.1)) == 0


def test_history_is_bounded():
    motion = PoseSeries()
    for step in range(10_000):
        motion.add(step / 100, Pose())
    assert len(motion.times) < 510


def test_a_tilting_head_on_a_driving_base_is_a_full_transform():
    poses = history(
        edge("odom", "base_link", (0, 0, 90), (0, 0, 0), time=1),
        edge("odom", "base_link", (0, 0, 90), (2, 0, 0), time=2),
        edge("base_link", "neck", xyz=(0.5, 0, 1)),
        edge("neck", "head", (0, -30, 0), time=1.5),
        tracking="odom",
    )
    assert poses.array(1.5).translation == pytest.approx([1, 0.5, 1])
    assert poses.array(1.5).rotation[:, 0] == pytest.approx([0, math.sqrt(0.75), 0.5])
    assert poses.camera(1.5).translation == pytest.approx([1, 0.5 + 0.1 * math.sqrt(0.75), 1.05])
    assert poses.faults(1.5) == []


@pytest.mark.parametrize(
    ("frame", "rpy"),
    [("eye", (0, 0, 0)), ("eye", OPTICAL), ("eye_optical_frame", OPTICAL), ("camera", OPTICAL)],
)
def test_tf_overrides_the_rigs_camera_whether_its_frame_is_optical_or_not(frame, rpy):
    poses = history(
        sensor_link(PICTURE_LINK, frame),
        edge("base_link", "head", (0, 0, 20), time=1),
        edge("head", "mount", (0, 0, 100), (0, 0, 0.3)),
        edge("mount", frame, rpy),
    )
    assert poses.camera(1).rotation == pytest.approx(Pose.from_rpy((0, 0, math.radians(120))).rotation)
    assert poses.camera(1).translation == pytest.approx([0, 0, 0.3])


@pytest.mark.parametrize(("head", "named"), [("skull", "/skull"), ("Head", "")])
def test_the_arrays_frame_is_found_from_the_sounds_header_or_in_another_case(head, named):
    poses = history(
        sensor_link(SOUND_LINK, named),
        edge("torso", head, (0, 0, 40), time=1),
        edge(head, "eye", OPTICAL, (0.1, 0, 0)),
    )
    assert yaw_deg(poses.array(1)) == pytest.approx(40)
    assert poses.array(1).translation == pytest.approx([0, 0, 0])
    assert (poses.tracking_frame, poses.faults(1)) == ("torso", [])


def test_a_turntable_carries_a_camera_that_is_static_in_tf():
    poses = history(edge("head", "camera", (0, 0, 10)), HeadAngle(1, math.radians(30)))
    assert (yaw_deg(poses.array(1)), yaw_deg(poses.camera(1))) == pytest.approx((30, 40))
    assert poses.faults(1) == []


def test_a_joint_that_tf_already_follows_is_not_applied_twice():
    poses = history(edge("base_link", "head", (0, 0, 30), time=1), HeadAngle(1, math.radians(30)))
    assert yaw_deg(poses.array(1)) == pytest.approx(30)


def test_a_missing_transform_is_named_until_it_comes():
    poses = history(edge("neck", "head"))
    assert "from `head` to `base_link`" in poses.faults(1)[0]
    poses.add(edge("base_link", "neck", time=1))
    assert poses.faults(1) == []
    assert "`neck` on /tf" in poses.faults(3)[0]


def test_an_array_that_tf_cannot_place_is_said_unless_nothing_could_move_it():
    tree = edge("base_link", "skull", (0, 0, 40), time=1)
    assert "frames.array" in history(tree).unplaced and "base_link, skull" in history(tree).unplaced
    assert yaw_deg(history(tree, array="skull").array(1)) == pytest.approx(40)
    assert history(tree, array="base_link").faults(1) == []
    assert history(edge("odom", "base_link", time=1)).faults(1) == []
    assert "`mics`" in history(array="mics").unplaced


def test_a_loop_in_the_tree_is_ignored():
    poses = history(edge("base_link", "head", (0, 0, 10)), edge("head", "base_link", (0, 0, 50)))
    assert yaw_deg(poses.array(0)) == pytest.approx(10)


def test_a_turntable_without_the_tracking_frame_that_was_asked_for_says_so():
    (fault,) = history(HeadAngle(0.0, 0.0), tracking="odom").faults(0.0)
    assert "TF has no frame `odom`" in fault


def test_a_camera_that_turns_leaves_open_whether_the_array_turns_too():
    tree = (
        sensor_link(PICTURE_LINK, "eye"),
        edge("base_link", "neck", (0, 0, 15), time=1),
        edge("neck", "eye"),
    )
    assert "frames.array" in history(*tree).unplaced
    in_torso = history(*tree, array="base_link")
    assert (yaw_deg(in_torso.array(1)), yaw_deg(in_torso.camera(1))) == pytest.approx((0, 15))
    assert in_torso.faults(1) == []


def test_a_camera_that_is_fixed_to_the_base_places_the_array_whatever_else_moves():
    fixed = edge("base_link", "eye", (0, 0, 20), (0.1, 0, 1))
    poses = history(sensor_link(PICTURE_LINK, "eye"), fixed, edge("base_link", "wheel", time=1))
    assert yaw_deg(poses.array(1)) == pytest.approx(20) and poses.faults(1) == []


def test_a_camera_with_a_tree_of_its_own_does_not_hide_a_head_that_turns():
    own = sensor_link(PICTURE_LINK, "eye_optical"), edge("camera_link", "eye_optical", OPTICAL)
    assert "pan_link" in history(*own, edge("base_link", "pan_link", time=1)).unplaced


@pytest.mark.parametrize(
    "edges",
    [
        [edge("base_link", "voice_v1", time=1)],
        [edge("eye", "face_1", time=1), edge("face_1", "gaze_1", time=1)],
        [edge("base_link", "body_a", time=1), edge("body_a", "head_a", time=1)],
        [edge("eye", "tag36h11:0", time=1)],
        [
            edge("base_link", "ball", xyz=(1, 0, 0), time=0.9),
            edge("base_link", "ball", xyz=(1.1, 0, 0), time=1),
        ],
    ],
)
def test_frames_that_are_no_part_of_the_robot_change_nothing(edges):
    poses = history(sensor_link(PICTURE_LINK, "eye"), *edges)
    assert (poses.tracking_frame, poses.faults(9)) == ("base_link", [])
    assert poses.camera(9).translation == pytest.approx([0.1, 0, 0])


def test_an_angle_in_degrees_is_told_from_a_turntable_that_spins_on():
    times = np.arange(100) / 50
    poses = history(*(HeadAngle(t, 20 * t) for t in times))
    assert "in degrees" in poses.joints.faults[0]
    assert poses.array(1).rotation == pytest.approx(Pose.from_rpy((0, 0, math.radians(20))).rotation)
    assert history(*(HeadAngle(t, 20 + 2 * t) for t in times)).joints.faults == []


def joints(**positions):
    header = Message(stamp=Message(sec=1, nanosec=0))
    return Message(header=header, name=list(positions), position=list(positions.values()))


def test_a_gripper_that_shares_the_topic_does_not_turn_the_head():
    decoder = JointDecoder(FrameSettings())
    found = [
        decoder.decode(message, 0) for message in (joints(gripper=2), joints(pan=0.5), joints(gripper=1))
    ]
    assert found == [None, HeadAngle(1, 0.5), None] and not decoder.unclear


def test_pan_and_tilt_without_tf_are_listed_and_once_named_both_move_the_head():
    unnamed, named = JointDecoder(FrameSettings()), JointDecoder(FrameSettings(joint="a", tilt_joint="b"))
    assert unnamed.decode(joints(a=1, b=0.5), 0) is None and "has a, b." in unnamed.unclear
    poses = history(named.decode(joints(a=1, b=0.5), 0))
    assert poses.array(1).rotation == pytest.approx(Pose.from_rpy((0, 0.5, 1)).rotation)


@pytest.mark.parametrize("rpy", [(180, 0, 0), (90, 0, 90)], ids=["body", "optical"])
def test_a_camera_may_hang_upside_down_in_tf(rpy):
    assert history(edge("head", "camera", rpy)).camera(0).rotation == pytest.approx(np.diag([1, -1, -1]))
