"""Choosing whom to face and moving there, on tracks written by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.core.geometry import Pose
from av_tracker.attention.gaze import Gaze
from av_tracker.attention.motion import TICK_S
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.settings import AttentionSettings


def person(id_, azimuth_deg, speaking=True, seen=True, elevation_deg=0):
    speech = 0.9 if speaking else 0.05
    return Track(id_, *np.radians([azimuth_deg, elevation_deg]), 1, speech, 0.9, speech, seen=seen)


def loudspeaker(id_, azimuth_deg, seen=True):
    return Track(id_, np.radians(azimuth_deg), 0, 1, 0.9, 0.05, 0.04, seen=seen)


class Robot:
    """A head that is at once where it was told to be."""

    def __init__(self, start_deg=0, base=None, **changes):
        self.gaze = Gaze(AttentionSettings.model_validate({"enabled": True} | changes))
        self.angles = np.radians([start_deg, 0])[: len(self.gaze.settings.joints)]
        self.base, self.ticks, self.commands = base or Pose(), 0, []

    def hear(self, seconds, *tracks, tracking=True, feeling=True):
        """Returns the pan, in degrees, after each tick."""
        pans = []
        for _ in range(round(seconds / TICK_S)):
            now = self.ticks * TICK_S
            if feeling:
                self.gaze.feel(now, self.angles)
            if tracking and self.ticks % 5 == 0:
                signs = [-1 if joint.reversed else 1 for joint in self.gaze.settings.joints]
                pan, tilt = np.append(signs * self.angles, 0)[:2]
                self.gaze.attend(Estimate(now, self.base @ Pose.from_rpy((0, tilt, pan)), tracks=tracks))
            self.commands.append(self.gaze.command(now))
            self.angles = self.angles if self.commands[-1] is None else self.commands[-1]
            self.ticks += 1
            pans.append(np.degrees(self.angles[0]))
        return np.array(pans)

    def switch(self, enabled):
        self.gaze.settings = self.gaze.settings.model_copy(update={"enabled": enabled})


def test_the_head_turns_from_a_silent_face_to_a_talker_without_overshoot():
    pans = Robot().hear(2, person(1, 0, speaking=False), person(2, 70, seen=False))
    assert pans[-1] == pytest.approx(70) and pans.max() == pytest.approx(70)


@pytest.mark.parametrize("seconds", [0.1, 0.5])
def test_a_stray_frame_or_a_cough_moves_nothing(seconds):
    robot = Robot()
    for _ in range(5):
        robot.hear(seconds, person(1, 60))
        robot.hear(0.5, person(1, 60, speaking=False))
    assert all(command is None for command in robot.commands)


def test_a_stray_frame_of_speech_from_a_steady_noise_moves_nothing():
    robot = Robot()
    for _ in range(3):
        robot.hear(2, loudspeaker(1, 60, seen=False))
        assert not robot.hear(0.3, person(1, 60, seen=False)).any()


@pytest.mark.parametrize("first_goes_on", [True, False])
def test_half_a_second_of_overlap_does_not_move_the_head(first_goes_on):
    robot = Robot()
    robot.hear(2, person(1, 30), person(2, -40, False))
    robot.hear(0.5, person(1, 30), person(2, -40))
    robot.hear(0.2, person(1, 30, first_goes_on), person(2, -40))
    assert robot.hear(2, person(1, 30, first_goes_on), person(2, -40, False)) == pytest.approx(30)


def test_a_long_interruption_is_faced_once_the_first_speaker_gives_way():
    robot = Robot()
    robot.hear(2, person(1, 30))
    assert robot.hear(3, person(1, 30), person(2, -40)) == pytest.approx(30)
    assert robot.hear(1.4, person(1, 30, False), person(2, -40))[-1] == pytest.approx(-40)


def test_a_loudspeaker_is_looked_at_once_and_remembered_under_a_new_id():
    robot, listener = Robot(), person(1, 0, speaking=False)
    robot.hear(1, person(1, 0))
    assert robot.hear(2, listener, person(2, 80, seen=False))[-1] == pytest.approx(80)
    assert robot.hear(2, listener, loudspeaker(2, 80))[-1] == pytest.approx(0, abs=1e-6)
    robot.hear(60, listener)
    assert robot.hear(3, listener, person(3, 83, seen=False)) == pytest.approx(0, abs=1e-6)


def test_a_person_seen_beside_a_remembered_loudspeaker_is_faced():
    robot = Robot()
    robot.hear(1, loudspeaker(1, 20))
    assert robot.hear(2, person(2, 24))[-1] == pytest.approx(24)


def test_someone_once_taken_for_a_loudspeaker_is_turned_to_again_after_being_seen_to_speak():
    robot = Robot()
    robot.hear(1, loudspeaker(1, 60))
    robot.hear(2, person(1, 60))
    robot.hear(2, person(2, -30))
    assert robot.hear(2.5, person(3, 60, seen=False))[-1] == pytest.approx(60)


def test_a_voice_that_cannot_be_seen_does_not_keep_the_head_from_a_person():
    robot = Robot()
    robot.hear(2, person(1, 170, seen=False))
    assert robot.hear(2, person(1, 170, seen=False), person(2, 60))[-1] == pytest.approx(60)


def test_an_id_that_a_restarted_tracker_gives_to_a_silent_person_does_not_draw_the_head():
    robot = Robot()
    robot.hear(2, person(1, 30))
    robot.hear(2, tracking=False)
    assert robot.hear(2, person(1, -60, speaking=False)) == pytest.approx(30)


def test_a_fan_is_never_faced():
    assert not Robot().hear(5, loudspeaker(1, 60, seen=False)).any()


def test_a_talker_straight_behind_leaves_the_head_at_one_limit():
    robot = Robot()
    robot.hear(2, person(1, 176))
    for azimuth_deg in [-176, 178, -175, 175] * 3:
        assert robot.hear(0.5, person(1, azimuth_deg)) == pytest.approx(90)


def test_a_head_that_can_turn_right_round_takes_the_short_way_across_180():
    robot = Robot(start_deg=160, pan={"min_deg": -360, "max_deg": 360})
    assert robot.hear(2, person(1, -170))[-1] == pytest.approx(190)


@pytest.mark.parametrize(("reverse", "expected_deg"), [(False, (40, -20)), (True, (-40, 20))])
def test_a_pan_tilt_head_on_a_turned_base_looks_up_at_a_standing_talker(reverse, expected_deg):
    joints = {"pan": {"reversed": reverse}, "tilt": {"joint": "head_tilt", "reversed": reverse}}
    robot = Robot(base=Pose.from_rpy((0, 0, np.radians(100))), **joints)
    robot.hear(2, person(1, 140, elevation_deg=20))
    assert np.degrees(robot.angles) == pytest.approx(expected_deg)


def test_nothing_moves_until_it_is_switched_on():
    assert not AttentionSettings().enabled
    robot = Robot(enabled=False)
    robot.hear(2, person(1, 60))
    assert all(command is None for command in robot.commands)
    robot.switch(True)
    assert robot.hear(2, person(1, 60))[-1] == pytest.approx(60)


@pytest.mark.parametrize("trouble", ["tracking", "feeling", "pause"])
def test_the_head_stops_and_is_let_go_when_paused_or_stale(trouble):
    robot = Robot(pan={"speed_deg_s": 20})
    robot.hear(1, person(1, 80))
    robot.switch(trouble != "pause")
    pans = robot.hear(3, person(1, 80), tracking=trouble != "tracking", feeling=trouble != "feeling")
    assert pans[-1] < 35 and robot.commands[-1] is None

    robot.angles = np.radians([-50.0])
    robot.switch(True)
    assert robot.hear(0.2, person(1, 80)) == pytest.approx(-50, abs=4)


def test_a_head_that_starts_outside_its_limits_is_not_jerked_inside():
    robot = Robot(start_deg=120)
    assert robot.hear(2, person(1, 0)) == pytest.approx(120)
    assert "120°" in robot.gaze.joints_fault(2)


def joints(reach_deg):
    return st.fixed_dictionaries(
        {
            "joint": st.just("any"),
            "min_deg": st.floats(-reach_deg, -1),
            "max_deg": st.floats(1, reach_deg),
            "speed_deg_s": st.floats(1, 720),
            "acceleration_deg_s2": st.floats(10, 10_000),
            "reversed": st.booleans(),
        }
    )


likely = st.sampled_from([1.0, 1.0, 1.0, 0.0, np.nan])
angle = st.floats(-4, 4) | st.floats(width=32)
track = st.builds(Track, st.integers(0, 2), angle, angle, likely, likely, likely, likely, seen=st.booleans())
spell = st.tuples(st.floats(0.1, 1), st.lists(track, max_size=3), st.sampled_from([True, True, True, False]))


@pytest.mark.filterwarnings("ignore:invalid value")
@settings(max_examples=100, deadline=None, derandomize=True)
@given(joints(720), joints(90), st.lists(spell, min_size=4, max_size=12))
def test_no_command_ever_exceeds_a_limit(pan, tilt, spells):
    robot = Robot(pan=pan, tilt=tilt, onset_s=0.1, stale_s=0.3)
    for seconds, tracks, enabled in spells:
        robot.switch(enabled)
        robot.hear(seconds, *tracks, tracking=len(tracks) > 0)
    commands = [np.zeros(2)] * 2
    for command in robot.commands:
        commands.append(commands[-1] if command is None else command)
    if robot.commands[-1] is not None:
        commands += [*robot.gaze.way_to_rest()[1:], robot.gaze.way_to_rest()[-1]]
    for joint, degrees in zip((pan, tilt), np.degrees(commands).T, strict=True):
        assert joint["min_deg"] - 1e-9 <= degrees.min() and degrees.max() <= joint["max_deg"] + 1e-9
        assert abs(np.diff(degrees)).max() / TICK_S <= joint["speed_deg_s"] + 1e-6
        assert abs(np.diff(degrees, 2)).max() / TICK_S**2 <= joint["acceleration_deg_s2"] + 1e-6
