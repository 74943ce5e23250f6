import numpy as np
import pytest

from av_localization.config.rig import Rig
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.inputs import RobotSpeaking
from av_tracker.core import scheduler as scheduling
from av_tracker.core.settings import Settings

RIG = Rig.model_validate({"array": {"preset": "ps-eye"}})


class Echo:
    """A filter whose estimate is the scan that it was given."""

    def step(self, scan):
        return scan

    def finish(self):
        return None


@pytest.fixture
def scheduler(monkeypatch):
    monkeypatch.setattr(scheduling, "make_filter", lambda *_: Echo())
    return scheduling.Scheduler(RIG, Settings())


def sounds(start, end):
    """Each with the time of its arrival."""
    return [(n / 10 + 0.051, SoundEvidence(n / 10)) for n in range(round(start * 10), round(end * 10))]


def sights(start, end, late=0.0, clock=0.0):
    lens = RIG.camera.lens(64, 48)
    return [(n / 25 + late, SightEvidence(n / 25 + clock, lens)) for n in range(start * 25, end * 25)]


def run(scheduler, *streams):
    arrivals = sorted((arrival for stream in streams for arrival in stream), key=lambda arrival: arrival[0])
    return [scan for _, measurement in arrivals for scan in scheduler.push(measurement)]


def times(scans):
    return [round(scan.time, 3) for scan in scans]


def steps(start, end):
    return [n / 10 for n in range(round(start * 10), round(end * 10))]


def seen(scans):
    return [view.sight.time for scan in scans for view in scan.views]


@pytest.mark.parametrize("late", [0, 0.2])
def test_a_slow_detector_never_holds_up_the_sound_and_no_step_sees_the_future(scheduler, late):
    scans = run(scheduler, sounds(0, 4), sights(0, 3, late))
    assert times(scans) == steps(0, 4) and all(scan.sound for scan in scans)
    assert seen(scans) == [n / 25 for n in range(75)]
    assert all(view.sight.time < scan.time + 0.051 for scan in scans for view in scan.views)


def test_pictures_out_of_order_are_not_a_loop(scheduler):
    noise, first = np.random.default_rng(0), scheduler.filter
    scans = run(scheduler, sounds(0, 4), [(t + noise.uniform(0, 0.3), sight) for t, sight in sights(0, 3)])
    assert scheduler.filter is first and times(scans) == steps(0, 4) and len(seen(scans)) == 75


def test_sight_takes_over_while_the_sound_is_unplugged(scheduler):
    before = run(scheduler, sounds(0, 1), sights(0, 3))
    assert times(before) == steps(0, 3)
    scans = before + run(scheduler, sounds(3, 5), sights(3, 5))
    assert times(scans) == steps(0, 5) and len(seen(scans)) == 124
    assert times(scan for scan in scans if not scan.sound) == steps(1, 3)


def test_sound_in_chunks_of_a_second_soon_sets_the_pace(scheduler):
    bursts = [(int(sound.time) + 1.001, sound) for _, sound in sounds(0, 5)]
    scans = run(scheduler, bursts, sights(0, 5))
    assert times(scan for scan in scans if scan.sound) == steps(1, 5)


def test_sight_alone_keeps_the_same_steps_to_the_end(scheduler):
    scans = run(scheduler, sights(0, 2)) + scheduler.finish()
    assert times(scans) == steps(0, 2.1) and len(seen(scans)) == 50


def test_lost_sound_still_gives_every_step_but_a_leap_of_years_does_not(scheduler):
    assert times(run(scheduler, sounds(0, 1), sounds(2, 3))) == steps(0, 3)
    assert len(run(scheduler, sounds(1e8, 1e8 + 1))) < 120


@pytest.mark.parametrize("streams", [(sounds(0, 3), sights(0, 3)), (sounds(0, 3),), (sights(0, 3),)])
def test_a_backward_jump_starts_a_new_filter_on_the_same_steps(scheduler, streams):
    first, old = run(scheduler, *streams), scheduler.filter
    second = run(scheduler, *streams)
    assert scheduler.filter is not old
    assert (times(second), seen(second)) == (times(first), seen(first))


@pytest.mark.parametrize("clock", [-1000, 1000])
def test_a_camera_on_another_clock_is_reported_and_does_not_disturb_the_sound(scheduler, clock):
    scans = run(scheduler, sounds(0, 4), sights(0, 4, clock=clock))
    assert times(scans) == steps(0, 4) and not seen(scans)
    assert "1000 s away" in scheduler.faults[0]


def test_the_robots_own_voice_counts_by_its_stamps_and_rings_on(scheduler):
    voice = [(0.0, RobotSpeaking(1.0, True)), (0.1, RobotSpeaking(2.0, False))]
    assert times(m for m in run(scheduler, sounds(0, 3), voice) if m.robot_speaking) == steps(1, 2.4)
