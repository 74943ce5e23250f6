"""What each node declares, and what reaches a method of one's own."""

from pathlib import Path

import pytest
import yaml
from rcl_interfaces.msg import ParameterType

from av_localization.ros.parameters import used_leaves
from av_tracker.methods import load_settings
from ros.robot import Robot, speech_at

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_method"


def test_a_node_declares_only_what_it_uses_with_types_and_ranges(graph):
    graph.start("attention", {"attention.onset_s": 3, "sight.rate_hz": 4, "rig": "unread.yaml"})
    declared = graph.parameters("attention")
    sections = {name.partition(".")[0] for name in declared}
    assert sections == {"attention", "frames", "use_sim_time", "start_type_description_service"}

    onset = declared["attention.onset_s"]
    assert (onset.type, onset.dynamic_typing, onset.read_only) == (
        ParameterType.PARAMETER_DOUBLE,
        False,
        False,
    )
    assert [(limits.from_value, limits.to_value) for limits in onset.floating_point_range] == [(0, 10)]
    assert declared["attention.pan.max_deg"].read_only

    assert graph.set_parameter("attention", "attention.onset_s", 2).successful
    for name, value, words in [
        ("attention.onset_s", 11.0, "Max: 10"),
        ("attention.onset_s", "soon", "Wrong parameter type"),
        ("sight.rate_hz", 5.0, "attention does not use sight.rate_hz"),
    ]:
        result = graph.set_parameter("attention", name, value)
        assert not result.successful and words in result.reason


def test_a_live_list_takes_whole_numbers_and_can_be_emptied(graph, talk_folder):
    graph.start("tracker", {"rig": talk_folder / "rig.yaml"})
    for value in ([30, -40], [12.5], []):
        assert graph.set_parameter("tracker", "targets.masks_deg", value).successful


@pytest.mark.parametrize(
    ("changes", "sections"),
    [
        ({"filter": "asoh"}, {"filter", "asoh"}),
        ({"filter": "gatica-perez"}, {"filter", "gatica_perez"}),
        ({"filter": "mine:Filter", "custom.a.b": 1}, {"filter", "custom", "targets", "asoh", "gatica_perez"}),
    ],
)
def test_the_settings_of_a_method_that_does_not_run_are_left_out(changes, sections):
    leaves = used_leaves(load_settings(overrides=changes), ["filter"])
    assert {name.partition(".")[0] for name, *_ in leaves} == sections


def test_the_example_method_runs_in_the_real_nodes(graph, render):
    robot = Robot(
        graph, render({"duration_s": 4, "people": [{"name": "a", "azimuth_deg": 60, "turns": [[0.2, 4]]}]})
    )
    parameters = yaml.safe_load((EXAMPLE / "loudest.yaml").read_text())["/**"]["ros__parameters"]
    path = f"{EXAMPLE}:{graph.environment.get('PYTHONPATH', '')}"
    for node in ("sound", "tracker"):
        robot.start(node, parameters, environment={"PYTHONPATH": path})
    robot.ready("sound", "tracker").play(4, ["sound", "tracker"])
    assert speech_at(robot.estimates, 60, 1, 3.5) > 0.5
    assert {track.p_human for estimate in robot.estimates for track in estimate.tracks} == {1}
    assert "custom.least_coherence" in graph.parameters("tracker")
