"""A head that tilts and a base that drives, read from a bag's TF."""

import pytest

from av_tracker.evaluation import evaluate
from av_tracker.methods import load_settings
from av_tracker.tracking import track

ROBOTS = {
    "the head tilts": {"tilt_deg": {1: 0, 2.5: 30, 5.5: -30, 8: 20}},
    "the base drives past": {"x": {2: 0, 6: 1}},
}


@pytest.mark.parametrize("robot", ROBOTS.values(), ids=ROBOTS)
def test_a_talker_keeps_one_id_while(render, tmp_path, robot):
    talker = {"name": "talker", "azimuth_deg": 30, "distance": 1.1, "turns": [[1.2, 4.2], [5, 8]]}
    bag = render({"duration_s": 8, "robot": robot, "people": [talker]}, bag=True)
    track(bag, tmp_path, load_settings(overrides={"frames.tracking": "odom"}))
    figures = evaluate(bag, tmp_path)
    assert figures["total"] <= 0.05 and figures["ids_per_person"] == 1, figures
