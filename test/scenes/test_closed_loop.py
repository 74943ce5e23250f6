"""The head, at 90°/s, in whole scenes.

`AVTRACK_REAL_NODES=1 pytest -s` runs the same scenes through real nodes in real time, and prints the figures.
"""

import os

import numpy as np
import pytest

from closed_loop import Trace, in_process, start_nodes


@pytest.fixture
def run(tmp_path):
    def on_real_nodes(scene, changes):
        from ros.harness import Graph

        with Graph(tmp_path) as graph:
            states = start_nodes(graph, scene, changes)
            graph.until(lambda: states[-1].time >= scene["duration_s"], patience_s=300)
            return Trace(states)

    runner = on_real_nodes if os.environ.get("AVTRACK_REAL_NODES") else in_process
    seed = int(os.environ.get("AVTRACK_SEED", 0))
    return lambda scene, changes=None: runner(
        {"seed": seed, "robot": {"motor_db": -30}} | scene, changes or {}
    )


def person(name, azimuth_deg, *turns, **more):
    return {
        "name": name,
        "azimuth_deg": azimuth_deg,
        "distance": 1.2,
        "turns": [list(t) for t in turns],
    } | more


@pytest.mark.parametrize("azimuth_deg", [150, -150])
def test_a_talker_behind_a_silent_face_is_centred_in_three_seconds(run, azimuth_deg):
    trace = run({"duration_s": 6.5, "people": [person("talker", azimuth_deg, (2, 6.5)), person("silent", 0)]})
    print(f"\ncentred after {trace.arrival(azimuth_deg, 2):.2f} s")
    assert trace.arrival(azimuth_deg, 2) <= 3


@pytest.mark.parametrize("azimuth_deg", [140, 180])
def test_a_talker_past_a_joint_limit_leaves_the_head_there_without_hunting(run, azimuth_deg):
    limits = {"attention.pan.min_deg": -90, "attention.pan.max_deg": 90}
    trace = run({"duration_s": 8, "people": [person("talker", azimuth_deg, (2, 8), sway=3)]}, limits)
    print(f"\nat the limit within {np.ptp(trace.between(5)):.2f}°")
    assert abs(trace.between(5)) == pytest.approx(90, abs=0.01) and np.ptp(trace.between(5)) < 0.01


def test_three_people_in_turn_are_faced_through_a_cough_and_an_overlap(run):
    people = [
        person("a", 25, (2, 6), (13, 13.5), (15, 18)),
        person("b", -50, (6.3, 10.5), coughs=[4.2, 14.6]),
        person("c", 0, (10.8, 14.5), coughs=[8.8]),
    ]
    trace, before = run({"duration_s": 18, "people": people}), 0
    for azimuth_deg, start, end in [(25, 2, 6.3), (-50, 6.3, 10.8), (0, 10.8, 15), (25, 15, 18)]:
        delay = trace.arrival(azimuth_deg, start, end) - abs(azimuth_deg - before) / 90
        print(f"\non the speaker after the travel time and {delay:.2f} s")
        assert delay <= 1
        before = azimuth_deg


def test_a_talking_loudspeaker_is_looked_at_once_and_never_again(run):
    radio = {"name": "radio", "sound": "speech", "azimuth_deg": 80, "turns": [[4, 8], [11.5, 16]]}
    trace = run(
        {"duration_s": 16, "people": [person("a", -10, (1.5, 3.8), (8.5, 11))], "loudspeakers": [radio]}
    )
    print(f"\nlooked as far as {trace.between(4, 8).max():.0f}°, later {trace.between(10.5).max():.0f}°")
    assert trace.between(4, 8).max() > 45
    assert trace.between(10.5) == pytest.approx(-10, abs=5)


def test_fans_the_motor_and_the_robots_own_voice_never_move_the_head(run):
    on_head = {"on_head": True, "distance": 0.15}
    noises = [
        {"name": "room-fan", "sound": "fan", "azimuth_deg": -100, "level_db": -6},
        {"name": "head-fan", "sound": "fan", "azimuth_deg": 170, "level_db": -28} | on_head,
        {"name": "own-voice", "sound": "speech", "azimuth_deg": 70, "level_db": -6, "turns": [[7, 11]]}
        | on_head,
    ]
    people = [person("a", 40, (2.5, 6))]
    trace = run({"duration_s": 12, "robot": {"motor_db": -20}, "people": people, "loudspeakers": noises})
    print(f"\nstrayed {abs(trace.between(5.5) - 40).max():.1f}° from the person")
    assert not trace.between(0, 2.5).any()
    assert trace.between(5.5) == pytest.approx(40, abs=5)


def test_a_silent_visitor_is_faced_and_after_they_walk_off_the_head_goes_home(run):
    walk = {"azimuth_deg": {0: 100, 1: 100, 3: 22, 6: 22, 11: 160}, "distance": {6: 1.2, 11: 2.4}}
    trace = run({"duration_s": 13, "people": [person("visitor", 0) | walk]})
    print(f"\nfaced after {trace.arrival(22, 3, 6):.2f} s, followed to {trace.pans_deg.max():.0f}°")
    assert trace.arrival(22, 3, 6) < 2 and trace.pans_deg.max() < 75
    assert trace.between(12) == pytest.approx(0, abs=2)


def test_a_wall_echo_does_not_draw_the_head(run):
    room = {"size": [5, 4, 2.6], "origin": [2, 0.5, 1.3], "rt60_s": 0.7}
    trace = run({"duration_s": 8, "room": room, "people": [person("a", 60, (2, 8), distance=1.8)]})
    assert trace.pans_deg.min() > -1 and trace.arrival(60, 2) < 2.5
