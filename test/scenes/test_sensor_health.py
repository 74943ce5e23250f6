"""Cameras that show nothing or are rolled, and head angles that the picture contradicts."""

import math
import shutil
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from av_localization.config.rig import Rig
from av_localization.core.evidence import SightEvidence
from av_localization.core.inputs import Frame, HeadAngle
from av_localization.core.lens import Lens
from av_localization.errors import InputError
from av_localization.vision.freeze import FROZEN
from av_localization.vision.sight import Sight
from av_tracker.core.estimates import Estimate
from av_tracker.core.head_motion import HeadMotion
from av_tracker.core.settings import Settings
from av_tracker.evaluation import evaluate
from av_tracker.methods import load_settings
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.opening import open_recording
from av_tracker.tf.poses import PoseHistory
from av_tracker.tf.settings import FrameSettings
from av_tracker.tracking import track

NOISE = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)


@cache
def load(folder):
    recording = open_recording(folder)
    return recording.rig, list(recording.inputs())


def run(folder, change=lambda item: item, **camera):
    """The estimates and all faults."""
    rig, inputs = load(folder)
    pipeline = Pipeline(rig.model_copy(update={"camera": rig.camera.model_copy(update=camera)}), Settings())
    estimates, faults = [], set()
    for product in pipeline.run(filter(None, map(change, inputs))):
        if isinstance(product, Estimate):
            estimates.append(product)
            faults.update(pipeline.faults)
    return estimates, " ".join(faults)


def pictures(change, turns=0):
    def alter(item):
        lens = isinstance(item, Frame) and replace(item.lens.turned(turns), turns=0)
        return Frame(item.time, lens, lambda: np.ascontiguousarray(change(item.image))) if lens else item

    return alter


def rolled(turns):
    return pictures(lambda image: np.rot90(image, turns), turns)


def yaws(change):
    return lambda item: replace(item, yaw=change(item.yaw)) if isinstance(item, HeadAngle) else item


def speech(estimates):
    return [[round(math.degrees(t.azimuth)) for t in e.tracks if t.speaking] for e in estimates]


def heads(estimates):
    return {head.time: (head.u, head.v) for estimate in estimates for head in estimate.heads}


def talker_share(estimates):
    during = speech(e for e in estimates if 2 < e.time < 3.5 or 5.5 < e.time < 7)
    return np.mean([len(found) == 1 and abs(found[0] - 12) < 5 for found in during])


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.integers(0, 3), st.integers(0, 63), st.integers(0, 47))
def test_a_turned_lens_gives_a_turned_pixel_the_same_ray(turns, u, v):
    lens, picture = Lens(64, 48, 50, 55, 30, 25, (-0.1, 0.02, 0.01, -0.01)), np.zeros((48, 64))
    picture[v, u] = 1
    pixel, turned = np.argwhere(np.rot90(picture, turns))[:, ::-1].astype(float), lens.turned(turns)
    assert turned.rays(pixel) == pytest.approx(lens.rays(np.array([[u, v]], float)))
    assert turned.pixels(turned.rays(pixel)) == pytest.approx(pixel, abs=0.05)
    assert turned.unturned(*pixel[0]) == (u, v)


def test_a_healthy_recording_has_no_fault(talk_folder):
    assert run(talk_folder)[1] == ""


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda image: image // 64, "too dark"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 40), "no detail"),
        (lambda image: NOISE, "garbled"),
        (lambda image: np.resize(image, (240, 290, 3)), "garbled"),
    ],
    ids=["dark", "covered", "noise", "a wrong row length"],
)
def test_pictures_that_show_nothing_are_named_and_are_no_evidence(talk_folder, change, words):
    estimates, faults = run(talk_folder, pictures(change))
    blind, _ = run(talk_folder, lambda item: None if isinstance(item, Frame) else item)
    assert words in faults and speech(estimates) == speech(blind) and talker_share(estimates) > 0.8


@pytest.mark.parametrize(("turns", "roll"), [(1, 90), (2, 180), (3, -90)])
def test_a_rolled_camera_sees_the_same_head_in_its_own_pixels(talk_folder, turns, roll):
    estimates, faults = run(talk_folder, rolled(turns), rpy_deg=(roll, 0, 0))
    assert faults == "" and talker_share(estimates) > 0.8
    upright, found, lens = (
        heads(run(talk_folder)[0]),
        heads(estimates),
        Lens.from_fov(320, 240, 70).turned(turns),
    )
    errors = [math.dist(lens.unturned(*found[time]), upright[time]) for time in found.keys() & upright]
    assert len(errors) > 50 and np.median(errors) < 1


@pytest.mark.parametrize(("turns", "roll"), [(1, 90), (2, 180)])
def test_a_roll_that_nobody_declared_is_named_and_silences_nobody(talk_folder, turns, roll):
    estimates, faults = run(talk_folder, rolled(turns))
    assert f"a roll of {roll}°" in faults and talker_share(estimates) > 0.8


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (math.radians, "57 times as far"),
        (math.degrees, "in degrees"),
        (lambda yaw: -yaw, "the opposite way"),
        (lambda yaw: -math.degrees(yaw) % 360, "the opposite way"),
    ],
    ids=["radians", "degrees", "reversed", "a compass"],
)
def test_a_head_angle_in_other_units_or_reversed_is_right_from_when_that_is_known(talk_folder, change, words):
    estimates, faults = run(talk_folder, yaws(change))
    assert words in faults and "That is corrected" in faults
    assert estimates[-1].array_pose.rotation == pytest.approx(run(talk_folder)[0][-1].array_pose.rotation)
    assert np.mean([found == pytest.approx([12], abs=5) for found in speech(estimates[58:70])]) > 0.8


def test_a_reversed_tilt_is_corrected_and_the_pan_is_left_alone():
    poses = PoseHistory(
        Rig.model_validate({"camera": {"position": (0, 0, 0)}}), FrameSettings(tilt_joint="nod")
    )
    motion, lens = HeadMotion(poses), Lens.from_fov(320, 240, 70)

    def truth(time):
        return 0.1 * math.sin(time), 0.4 * math.sin(1.5 * time)

    for time in np.arange(40) * 0.15:
        poses.add(HeadAngle(time, truth(time)[0], -truth(time)[1]))
        before, after = Rotation.from_euler("ZY", [truth(time - 0.15), truth(time)])
        seen = SightEvidence(time, lens, picture_motion=(0.15, *(before.inv() * after).as_rotvec()))
        motion.take(time, poses.camera(time), [seen])
    assert poses.joints.scales == (1, -1) and not motion.faults


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (yaws(lambda yaw: 0.0), "the head's pose hardly does"),
        (yaws(lambda yaw: yaw / 3), "times as far"),
        (pictures(lambda image: image[:, ::-1]), "so it is mirrored"),
    ],
    ids=["stuck", "geared", "a mirrored picture"],
)
def test_a_head_angle_that_the_picture_contradicts_otherwise_is_named_and_left(talk_folder, change, words):
    faults = run(talk_folder, change)[1]
    assert words in faults and "corrected" not in faults


def with_angles(folder, copy, factor):
    shutil.copytree(folder, copy)
    table = np.loadtxt(folder / "head.csv", delimiter=",", skiprows=1) * (1, factor)
    np.savetxt(copy / "head.csv", table, delimiter=",", header="time_s,yaw_deg", comments="")
    return copy


@pytest.mark.parametrize("factor", [math.radians(1), -1], ids=["radians", "reversed"])
def test_track_puts_a_head_angle_right_for_the_whole_recording(talk_folder, tmp_path, caplog, factor):
    track(with_angles(talk_folder, tmp_path / "wrong", factor), tmp_path / "mended")
    (warning,) = caplog.messages
    assert f"frames.joint_scale to {1 / factor:.4g}." in warning
    track(talk_folder, tmp_path / "clean")
    mended, clean = (evaluate(talk_folder, tmp_path / name)["total"] for name in ("mended", "clean"))
    assert mended == pytest.approx(clean, abs=0.03)


def test_track_refuses_a_geared_angle_and_both_remedies_work(talk_folder, tmp_path, caplog):
    geared = with_angles(talk_folder, tmp_path / "geared", 1 / 3)
    with pytest.raises(InputError, match=r"times as far.*frames.joint_scale.*frames.check_motion=false"):
        track(geared, tmp_path / "out")
    assert not (tmp_path / "out" / "tracks.csv").exists()
    caplog.clear()
    for name, value in (("frames.joint_scale", 3.0), ("frames.check_motion", False)):
        track(geared, tmp_path / name, load_settings(overrides={name: value}))
    assert not caplog.messages


def test_a_frozen_camera_is_named_and_is_no_evidence_until_it_moves_again(talk_folder):
    rig, inputs = load(talk_folder)
    sight, rng, usable, faults = Sight(rig, Settings()), np.random.default_rng(0), {}, set()
    room = next(item for item in inputs if isinstance(item, Frame))
    for time in np.arange(75) / 10:
        # A key frame changes the frozen picture once.
        if not 2.5 < time < 6 or time == 4:
            image = np.clip(room.image + rng.normal(0, 2, room.image.shape), 0, 255).astype(np.uint8)
        if evidence := sight.process(Frame(time, room.lens, image.copy)):
            usable[time] = evidence.usable
        faults.update(sight.faults)
    assert faults == {FROZEN} and not sight.faults
    assert all(usable[time] for time in usable if not 2.5 < time < 6.8)
    assert not any(usable[time] for time in usable if 3.5 < time < 6)


def test_a_camera_that_was_always_frozen_is_found_by_a_turn_and_then_left_out(talk_folder):
    first = next(item.image for item in load(talk_folder)[1] if isinstance(item, Frame))
    estimates, faults = run(talk_folder, pictures(lambda image: first))
    assert "not frozen" in faults and max(heads(estimates), default=0) < 6
    assert np.mean([found == pytest.approx([12], abs=5) for found in speech(estimates[60:70])]) > 0.8


@pytest.mark.parametrize(("grain", "faults"), [(2, [FROZEN]), (0, [])], ids=["filmed", "drawn"])
def test_a_face_that_never_changes_is_frozen_if_it_was_filmed(talk_folder, grain, faults):
    rig, inputs = load(talk_folder)
    sight, room = Sight(rig, Settings()), next(item for item in inputs if isinstance(item, Frame))
    image = np.clip(room.image + np.random.default_rng(0).normal(0, grain, room.image.shape), 0, 255)
    for time in np.arange(30) / 10:
        sight.process(Frame(time, room.lens, lambda: image.astype(np.uint8)))
    assert sight.faults == faults


def test_a_still_scene_without_noise_is_not_frozen(render, talk_scene):
    empty = talk_scene | {"people": [], "duration_s": 6, "robot": {"yaw_deg": {0: 0, 3: 5}}}
    assert run(render(empty))[1] == ""


@pytest.mark.parametrize(("late", "words"), [(0.25, "s late"), (-0.25, "s early")])
def test_pictures_whose_stamps_are_a_little_off_are_timed_by_the_heads_turns(talk_folder, late, words):
    estimates, faults = run(
        talk_folder, lambda item: replace(item, time=item.time + late) if isinstance(item, Frame) else item
    )
    assert any(f"0.{n} {words}" in faults for n in range(23, 28)) and talker_share(estimates) > 0.8
