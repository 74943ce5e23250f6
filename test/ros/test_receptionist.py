"""The receptionist example, on the real nodes in the closed loop."""

import sys
from pathlib import Path

from std_msgs.msg import String

from closed_loop import start_nodes

VISITOR = {
    "name": "visitor",
    "distance": 1.0,
    "azimuth_deg": {1.5: 70, 2.5: 10, 16: 10, 17.5: -80, 22: -80, 23: -10},
    "turned_deg": {3: 0, 3.4: 65, 7: 65, 7.4: 0},
    "turns": [[4.5, 6.5], [8.5, 10.5], [13, 15]],
}
"""Comes in, speaks aside, asks the robot, interrupts its answer, walks out and comes back."""
ANSWER = {"name": "robot", "sound": "speech", "on_head": True, "distance": 0.08, "height": -0.2, "voice": 4}
SCENE = {
    "duration_s": 40,
    "rig": {"array": {"preset": "respeaker-usb-v2"}},
    "people": [VISITOR],
    "loudspeakers": [ANSWER | {"turns": [[11.5, 17]], "level_db": -2}],
}
NECK = {"attention.pan.min_deg": -15.0, "attention.pan.max_deg": 15.0}
"""So that the visitor can walk out of view."""


def test_the_receptionist_greets_answers_gives_way_says_goodbye_and_welcomes_back(graph):
    said = graph.listen(String, "say")
    path = Path(__file__).parents[2] / "examples" / "receptionist.py"
    example = graph.run("receptionist", [sys.executable, path])
    graph.until(lambda: graph.node.count_publishers("say"))
    states = start_nodes(graph, SCENE, NECK, others=["voices"])
    answer = "Please take a seat. Someone will be with you shortly."
    graph.until(lambda: any(message.data == answer for message in said))
    assert states[-1].time > 9, "it answered what was said aside"
    graph.until(lambda: said[-1].data == "Welcome back!")

    # A busy machine may cut a turn in two, which is then answered twice.
    words = [message.data for message in said]
    assert [words[0], *words[-2:]] == ["Hello!", "Goodbye!", "Welcome back!"]
    assert words[1] == words[-3] == answer and set(words[1:-2]) == {answer, ""}
    assert len({line.partition(":")[0] for line in example.output.splitlines()}) == 1
