"""Cameras that show nothing or are rolled, and head angles that the picture contradicts."""

import math
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.core.inputs import Frame, HeadAngle
from av_localization.core.lens import Lens
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.pipeline import Pipeline
from av_tracker.recordings.opening import open_recording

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
    return [[round(math.degrees(track.azimuth)) for track in e.tracks if track.speaking] for e in estimates]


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
        (lambda yaw: 0.0, "the head's pose hardly does"),
        (lambda yaw: yaw / 3, "times as far"),
    ],
    ids=["radians", "degrees", "reversed", "absent", "geared"],
)
def test_a_head_angle_that_the_picture_contradicts_is_named(talk_folder, change, words):
    assert words in run(talk_folder, yaws(change))[1]


@pytest.mark.parametrize(("late", "words"), [(0.25, "s late"), (-0.25, "s early")])
def test_pictures_whose_stamps_are_a_little_off_are_timed_by_the_heads_turns(talk_folder, late, words):
    estimates, faults = run(
        talk_folder, lambda item: replace(item, time=item.time + late) if isinstance(item, Frame) else item
    )
    assert any(f"0.{n} {words}" in faults for n in range(23, 28)) and talker_share(estimates) > 0.8
