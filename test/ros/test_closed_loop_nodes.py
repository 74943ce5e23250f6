"""The whole loop on real nodes. How fast it is depends on the machine, and is measured elsewhere."""

import pytest

from closed_loop import start_nodes


def test_the_simulated_head_turns_to_a_talker_behind_it(graph):
    scene = {"duration_s": 30, "people": [{"name": "a", "azimuth_deg": 150, "distance": 1, "height": 0.3}]}
    states = start_nodes(graph, scene, {"attention.controller": "trajectory"})
    graph.until(lambda: states[-1].angles_deg == pytest.approx([150, -16.7], abs=4))
