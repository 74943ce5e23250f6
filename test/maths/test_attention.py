"""Choosing whom to face and moving there, on tracks written by hand."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from av_localization.core.geometry import Pose, wrap
from av_tracker.attention.control import HeadControl
from av_tracker.attention.gaze import Gaze, Request
from av_tracker.attention.motion import TICK_S
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.settings import AttentionSettings
from av_tracker.simulation.trajectory_controller import TrajectoryController


def person(id_, azimuth_deg, speaking=True, seen=True, elevation_deg=0):
    speech = 0.9 if speaking else 0.05
    return Track(id_, *np.radians([azimuth_deg, elevation_deg]), 1, speech, 0.9, speech, seen=seen)


def loudspeaker(id_, azimuth_deg, seen=True):
    return Track(id_, np.radians(azimuth_deg), 0, 1, 0.9, 0.05, 0.04, seen=seen)


class Robot:
    """A head whose servos lag by `lag_s`, unless it is `held`. It has been at rest for a second."""

    def __init__(self, start_deg=0, base=None, lag_s=1e-9, **changes):
        self.gaze = Gaze(AttentionSettings.model_validate({"enabled": True} | changes))
        self.angles = self.setpoint = np.radians([start_deg, 0])[: len(self.gaze.settings.joints)]
        self.base, self.lag_s, self.held, self.ticks = base or Pose(), lag_s, False, -50
        self.commands, self.paths, self.errors_deg = [], [], []
        self.hear(1, tracking=False)

    @property
    def now(self):
        return self.ticks * TICK_S

    def hear(self, seconds, *tracks, tracking=True, measuring=True, other_publisher_deg=None):
        """Returns the pan, in degrees, after each tick."""
        pans = []
        for _ in range(round(seconds / TICK_S)):
            now, feedback = self.now, self.gaze.control.feedback
            if measuring:
                feedback.add(now, wrap(self.angles).tolist(), now)
            if other_publisher_deg is not None and self.ticks % 25 == 0:
                feedback.add(now, [np.radians(other_publisher_deg)], now)
            if tracking and self.ticks % 5 == 0:
                signs = [-1 if joint.reversed else 1 for joint in self.gaze.settings.joints]
                pan, tilt = np.append(signs * self.angles, 0)[:2]
                self.gaze.attend(Estimate(now, self.base @ Pose.from_rpy((0, tilt, pan)), tracks=tracks))
            path = self.gaze.command(now)
            self.commands.append(None if path is None else path[1])
            if path is not None:
                self.setpoint = path[1]
                self.paths.append(path)
                self.errors_deg.append(np.degrees(abs(path - self.angles).max()))
            if not self.held:
                self.angles = self.setpoint + (self.angles - self.setpoint) * np.exp(-TICK_S / self.lag_s)
            self.ticks += 1
            pans.append(np.degrees(self.angles[0]))
        return np.array(pans)

    def walk(self, id_, azimuths_deg, distances=np.nan, speaking=False):
        """A step every 0.1 s."""
        steps = zip(*np.broadcast_arrays(azimuths_deg, distances), strict=True)
        return np.concatenate(
            [self.hear(0.1, replace(person(id_, a, speaking), distance=d)) for a, d in steps]
        )

    @property
    def fault(self):
        return self.gaze.control.fault(self.now)

    def switch(self, enabled):
        self.gaze.settings = self.gaze.settings.model_copy(update={"enabled": enabled})


def test_the_head_turns_from_a_silent_face_to_a_talker_without_overshoot():
    pans = Robot().hear(2, person(1, 0, speaking=False), person(2, 70, seen=False))
    assert pans[-1] == pytest.approx(70) and pans.max() == pytest.approx(70)


@pytest.mark.parametrize("seconds", [0.1, 0.5])
def test_a_stray_frame_or_a_cough_moves_nothing(seconds):
    robot = Robot(arrivals=False)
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


def test_the_head_returns_from_a_loudspeaker_and_stays_away_while_the_tracker_knows_it():
    robot, listener = Robot(), person(1, 0, speaking=False)
    robot.hear(1, person(1, 0))
    assert robot.hear(2, listener, person(2, 80, seen=False))[-1] == pytest.approx(80)
    assert robot.hear(2, listener, loudspeaker(2, 80))[-1] == pytest.approx(0, abs=1e-6)
    assert robot.hear(3, listener, loudspeaker(2, 80)) == pytest.approx(0, abs=1e-6)


def test_a_radio_past_the_limit_gives_way_to_a_silent_person_for_good():
    robot, listener, radio = Robot(), person(1, 10, speaking=False), person(2, 170, seen=False)
    assert robot.hear(5, listener, radio)[-1] == pytest.approx(90)
    robot.hear(8, listener, radio)
    assert robot.hear(20, listener, radio) == pytest.approx(10)


def test_a_voice_that_cannot_be_seen_does_not_keep_the_head_from_a_person():
    robot = Robot()
    robot.hear(2, person(1, 170, seen=False))
    assert robot.hear(2, person(1, 170, seen=False), person(2, 60))[-1] == pytest.approx(60)


def test_an_id_that_a_restarted_tracker_gives_to_a_silent_person_does_not_draw_the_head():
    robot = Robot(arrivals=False)
    robot.hear(2, person(1, 30))
    robot.gaze.ask(Request(np.inf, track_id=1))
    robot.hear(2, tracking=False)
    assert robot.hear(1.5, person(1, -60, speaking=False)) == pytest.approx(30)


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


@pytest.mark.parametrize("trouble", ["tracking", "measuring", "pause"])
def test_the_head_stops_and_is_let_go_when_paused_or_stale(trouble):
    robot = Robot(pan={"speed_deg_s": 20})
    robot.hear(1, person(1, 80))
    robot.switch(trouble != "pause")
    pans = robot.hear(3, person(1, 80), tracking=trouble != "tracking", measuring=trouble != "measuring")
    assert pans[-1] < 35 and robot.commands[-1] is None

    robot.switch(False)
    robot.angles = robot.setpoint = np.radians([-50.0])
    robot.hear(4, person(1, 80))
    robot.switch(True)
    assert robot.hear(0.2, person(1, 80)) == pytest.approx(-50, abs=4)


def test_a_head_that_starts_outside_its_limits_is_not_jerked_inside():
    robot = Robot(start_deg=120)
    assert robot.hear(2, person(1, 0)) == pytest.approx(120)
    assert "120°" in robot.fault


def test_a_held_head_is_stopped_and_released_into_a_small_step():
    robot = Robot()
    robot.held = True
    robot.hear(2.5, person(1, 80))
    assert "head_pan does not follow" in robot.fault and robot.commands[-1] == pytest.approx(0, abs=1e-9)
    for _ in range(20):
        robot.hear(0.5, person(1, 80))
        assert robot.fault and robot.errors_deg[-1] <= 6 + 1e-9
    robot.held = False
    assert robot.hear(6, person(1, 80))[-1] == pytest.approx(80)
    assert max(robot.errors_deg) <= 15 and not robot.fault


@pytest.mark.parametrize("lag_s", [0.05, 0.2, 1.0])
def test_a_slow_servo_sets_the_pace_and_is_no_fault(lag_s):
    robot = Robot(lag_s=lag_s, pan={"speed_deg_s": 300})
    for _ in range(120):
        pans = robot.hear(0.1, person(1, 80))
        assert not robot.fault
    assert pans[-1] == pytest.approx(80, abs=0.1) and max(robot.errors_deg) <= 15


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_second_publisher_of_the_angle_stops_the_head_without_a_jump(from_the_start):
    robot = Robot()
    robot.hear(1, person(1, 80), other_publisher_deg=-70 if from_the_start else None)
    pans = robot.hear(5, person(1, 80), other_publisher_deg=-70)
    assert "jumps between -70°" in robot.fault and np.ptp(pans[25:]) == 0 and abs(np.diff(pans)).max() < 2
    assert robot.hear(6, person(1, 80))[-1] == pytest.approx(80)


def test_a_head_that_is_forced_aside_is_not_pulled_back_in_one_step():
    robot = Robot()
    robot.hear(2, person(1, 30))
    robot.held = True
    for _ in range(20):
        robot.angles = robot.angles - np.radians(4)
        robot.hear(TICK_S, person(1, 30))
    assert max(robot.errors_deg) <= 15


@pytest.mark.parametrize("late_ticks", [0, 0.4, 3])
@pytest.mark.parametrize("cycle_s", [0.01, 0.001])
def test_a_trajectory_controller_never_steps_backwards_on_a_lagging_servo(late_ticks, cycle_s):
    control, controller = HeadControl(AttentionSettings(controller="trajectory")), TrajectoryController()
    angle, due, commands, rng = np.zeros(1), 0.0, [], np.random.default_rng(0)
    for now in np.arange(0, 3, cycle_s):
        if now >= due - 1e-9:
            due = now + TICK_S * (1 + late_ticks * rng.random())
            control.feedback.add(now, angle.tolist(), now)
            if (path := control.command(now, [np.radians(80)])) is not None:
                controller.start(now, angle, now + TICK_S * np.arange(len(path)), path)
        if (command := controller.sample(now + cycle_s)) is not None:
            commands.append(np.degrees(command[0]))
            angle = angle + (command - angle) * -np.expm1(-cycle_s / 0.05)
    speeds = np.diff(commands) / cycle_s
    assert commands[-1] == pytest.approx(80) and speeds.min() > -0.01 and speeds.max() < 90.01


def test_the_simulated_controller_leads_from_the_measured_angle_to_a_first_point_that_is_not_yet_due():
    controller = TrajectoryController()
    controller.start(5.0, np.array([1.0]), [5.02, 5.04], np.array([[3.0], [4.0]]))
    assert [controller.sample(time)[0] for time in (5.01, 5.03, 6)] == pytest.approx([2, 3.5, 4])
    controller.start(6.0, np.array([1.0]), [5.0, 5.5], np.array([[7.0], [8.0]]))
    assert controller.sample(6.01) == [4]


def test_someone_who_arrives_in_silence_is_faced_and_followed_to_the_desk():
    robot = Robot()
    assert robot.hear(2, person(1, 60, speaking=False))[-1] == pytest.approx(60)
    robot.walk(1, np.linspace(60, -10, 30), np.linspace(4, 1, 30))
    assert robot.hear(10, person(1, -10, speaking=False))[-1] == pytest.approx(-10, abs=2)


def test_an_arrival_waits_for_a_lull_and_is_faced_once():
    robot, newcomer = Robot(), person(2, 25, speaking=False)
    robot.hear(2, person(1, 0))
    assert not robot.hear(4, person(1, 0), newcomer).any()
    assert not robot.hear(2.5, person(1, 0, False), newcomer).any()
    assert robot.hear(2, person(1, 0, False), newcomer)[-1] == pytest.approx(25)
    robot.hear(2, person(1, 0), newcomer)
    assert robot.hear(10, person(1, 0, False), newcomer) == pytest.approx(0, abs=1e-6)


def test_someone_whom_a_turn_brings_into_view_has_not_arrived():
    robot, bystander = Robot(), person(2, 85, speaking=False)
    robot.hear(1.2, person(1, 60))
    robot.hear(1, person(1, 60), bystander)
    assert robot.hear(10, person(1, 60, False), bystander) == pytest.approx(60)


@pytest.mark.parametrize("base_deg", [0, 120])
def test_a_leaver_is_let_go_although_their_track_stays(base_deg):
    robot = Robot(base=Pose.from_rpy((0, 0, np.radians(base_deg))), pan={"min_deg": -170, "max_deg": 170})
    robot.hear(2, person(1, base_deg + 10))
    assert robot.walk(1, base_deg + np.linspace(10, 160, 50)).max() < 60
    assert robot.hear(3, person(1, base_deg + 160, False))[-1] == pytest.approx(0, abs=2)
    assert robot.hear(3, person(1, base_deg + 160))[-1] == pytest.approx(160)


def test_someone_who_walks_straight_off_is_let_go_but_a_talker_is_followed():
    robot = Robot()
    robot.walk(1, np.linspace(0, 70, 40), np.linspace(1, 3, 40), speaking=True)
    assert robot.hear(1, person(1, 70))[-1] == pytest.approx(70, abs=2)
    assert robot.walk(1, 70, np.linspace(1, 5, 70))[-1] == pytest.approx(0, abs=2)


def test_an_empty_room_sends_the_head_home_once_and_then_leaves_it_to_others():
    robot = Robot(pan={"home_deg": -20})
    robot.hear(2, person(1, 60))
    assert robot.hear(1.5) == pytest.approx(60)
    assert robot.hear(3)[-1] == pytest.approx(-20, abs=0.5) and robot.commands[-1] is None
    robot.angles = robot.setpoint = np.radians([-15.0])
    assert robot.hear(5) == pytest.approx(-15)


def test_going_home_can_be_switched_off():
    robot = Robot(return_home=False)
    robot.hear(2, person(1, 60))
    assert robot.hear(10) == pytest.approx(60)


def test_a_request_overrules_a_talker_until_it_runs_out_or_its_person_is_gone():
    robot, talker, silent = Robot(), person(1, 30), person(2, -40, speaking=False)
    robot.hear(2, talker, silent)
    assert not robot.gaze.ask(Request(robot.now + 3, point=np.array([1.0, 2.0, 0.0])))
    assert robot.hear(2.9, talker, silent)[-1] == pytest.approx(63.43, abs=0.01)
    assert robot.hear(2, talker, silent)[-1] == pytest.approx(30)
    robot.gaze.ask(Request(np.inf))
    assert robot.hear(2, talker, silent)[-1] == pytest.approx(0, abs=1e-6)
    robot.gaze.ask(Request(np.inf, track_id=2))
    assert robot.hear(10, talker, silent)[-1] == pytest.approx(-40)
    assert robot.hear(2, talker)[-1] == pytest.approx(30) and not robot.gaze.request


def test_a_request_follows_its_person_to_the_id_that_they_turn_out_to_have():
    robot = Robot()
    robot.hear(1, person(1, 30), person(9, -40, speaking=False))
    robot.gaze.ask(Request(np.inf, track_id=9))
    tracks = person(1, 30), person(2, -40, speaking=False)
    robot.gaze.attend(Estimate(robot.now, Pose(), tracks=tracks, merged=((9, 2),)))
    assert robot.hear(3, *tracks)[-1] == pytest.approx(-40)


@pytest.mark.parametrize("what", [{"track_id": 9}, {"point": np.zeros(3)}, {"point": np.full(3, np.nan)}])
def test_a_request_that_cannot_be_met_is_refused(what):
    robot = Robot()
    robot.hear(2, person(1, 30))
    assert robot.gaze.ask(Request(np.inf, **what)) and robot.hear(1, person(1, 30)) == pytest.approx(30)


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
        commands += [*robot.paths[-1][2:], robot.paths[-1][-1]]
    assert max(robot.errors_deg, default=0) <= 15
    for joint, degrees in zip((pan, tilt), np.degrees(commands).T, strict=True):
        assert joint["min_deg"] - 1e-9 <= degrees.min() and degrees.max() <= joint["max_deg"] + 1e-9
        assert abs(np.diff(degrees)).max() / TICK_S <= joint["speed_deg_s"] + 1e-6
        assert abs(np.diff(degrees, 2)).max() / TICK_S**2 <= joint["acceleration_deg_s2"] + 1e-6
