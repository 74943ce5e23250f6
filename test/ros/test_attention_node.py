"""The attention node, with tracks written by hand and a head that obeys it."""

import time
from dataclasses import replace

import numpy as np
import pytest
from av_msgs.msg import LookAt, Tracks
from geometry_msgs.msg import Point, PointStamped, Quaternion, TransformStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from av_localization.core.geometry import Pose
from av_localization.ros.messages import to_header
from av_tracker.core.estimates import Estimate, Track
from av_tracker.ros.messages import to_tracks

SETTINGS = {"attention.enabled": True, "attention.controller": "position", "attention.stale_s": 3}


def person(id_, azimuth_deg, speaking=True):
    return Track(id_, np.radians(azimuth_deg), 0, 1, float(speaking), 1, float(speaking), seen=True)


class Head:
    """At 10 Hz, it goes to its last command unless it is `held`, and publishes its angle and `people`."""

    def __init__(self, graph, *people, **changes):
        self.graph, self.people, self.held, self.angle = graph, people, False, 0.0
        self.parameters = SETTINGS | {f"attention.{name}": value for name, value in changes.items()}
        self.node = graph.start("attention", self.parameters)
        self.commands = graph.listen(Float64MultiArray, "head_controller/commands")
        self.trajectories = graph.listen(JointTrajectory, "head_controller/joint_trajectory")
        self.targets = graph.listen(PointStamped, "attention/target")
        self._tracks, self._joints = (
            graph.publisher(Tracks, "tracks"),
            graph.publisher(JointState, "joint_states"),
        )
        self._requests = graph.publisher(LookAt, "attention/look_at")
        graph.node.create_timer(0.1, self._step)

    @property
    def commands_deg(self):
        return np.degrees([command.data[0] for command in self.commands])

    def faces(self, azimuth_deg):
        self.graph.until(lambda: abs(np.degrees(self.angle) - azimuth_deg) < 0.5)

    def ask(self, **fields):
        self.graph.until(self._requests.get_subscription_count)
        self._requests.publish(LookAt(**{"duration": np.inf} | fields))

    def _step(self):
        if self.commands and not self.held:
            self.angle = self.commands[-1].data[0]
        if self.trajectories:
            self.angle = self.trajectories[-1].points[0].positions[0]
        now = time.time()
        state = JointState(header=to_header(now), name=["wheel", "head_pan"], position=[9, self.angle])
        self._joints.publish(state)
        estimate = Estimate(now, Pose.from_rpy((0, 0, self.angle)), tracks=self.people)
        self._tracks.publish(to_tracks(estimate, "base_link"))


def received(graph, count):
    """Wait until the node has had this many tracks."""
    graph.until(lambda: int(graph.values("attention: tracks").get("messages", 0)) > count)


def test_trajectories_come_only_while_switched_on_start_at_once_and_end_at_rest(graph):
    head = Head(graph, person(7, 30), enabled=False, controller="trajectory", **{"pan.max_deg": 25})
    received(graph, 10)
    assert not head.targets and not head.trajectories

    assert graph.set_parameter("attention", "attention.enabled", True).successful
    graph.until(lambda: head.targets and head.angle == pytest.approx(np.radians(25)))
    target = head.targets[-1]
    assert target.header.frame_id == "base_link"
    assert np.degrees(np.arctan2(target.point.y, target.point.x)) == pytest.approx(30)
    for trajectory in head.trajectories:
        pans = np.degrees([point.positions[0] for point in trajectory.points])
        assert trajectory.joint_names == ["head_pan"] and pans.max() <= 25 + 1e-9 and pans[-1] == pans[-2]
        assert [point.time_from_start.nanosec for point in trajectory.points[:2]] == [0, 20_000_000]
    graph.node.destroy_timer(next(graph.node.timers))
    graph.complaint("attention: head", "No fresh tracks")


def test_a_held_head_is_never_commanded_over_15_degrees_away(graph):
    head = Head(graph, person(1, 80))
    head.held = True
    graph.complaint("attention: head", "head_pan does not follow")
    assert 4 < head.commands_deg.max() <= 15
    head.held = False
    head.faces(80)


def test_a_second_publisher_of_joint_states_stops_the_head(graph):
    head = Head(graph, person(1, 80), **{"pan.speed_deg_s": 10})
    graph.until(lambda: head.angle > 0.05)
    other = graph.publisher(JointState, "joint_states")

    def disagree():
        other.publish(
            JointState(header=to_header(time.time()), name=["head_pan"], position=[np.radians(-70)])
        )

    graph.complaint("attention: head", "jumps between -70°", "only one node", meanwhile=disagree)
    assert head.commands_deg.min() >= 0


def test_a_paused_node_that_is_killed_and_started_again_stays_paused(graph):
    head = Head(graph)
    assert graph.set_parameter("attention", "attention.enabled", False).successful
    head.node.kill()
    head.node.wait()
    head.people = (person(1, 60),)
    restarted = graph.start("attention", head.parameters)
    graph.until(lambda: "Keeping" in restarted.output)
    graph.diagnostics.clear()
    received(graph, 20)
    assert not head.commands and not head.targets
    assert graph.set_parameter("attention", "attention.enabled", True).successful
    head.faces(60)


def test_a_node_that_was_switched_on_at_run_time_starts_again_switched_off(graph):
    node = graph.start("attention")
    for name, value in (("attention.enabled", True), ("attention.onset_s", 2.0)):
        assert graph.set_parameter("attention", name, value).successful
    node.kill()
    restarted = graph.start("attention")
    graph.until(lambda: 'restart: {"attention.onset_s": 2.0}' in restarted.output)


def test_a_silent_arrival_is_faced_a_leaver_is_let_go_and_the_head_goes_home(graph):
    head = Head(graph, person(1, 20, speaking=False), home_s=0.5, **{"pan.home_deg": -10, "pan.max_deg": 170})
    head.faces(20)
    head.people = (person(1, 50, speaking=False),)
    head.faces(50)
    head.people = (person(1, 160, speaking=False),)
    head.faces(-10)
    assert head.commands_deg.max() < 51


def test_an_application_steers_the_head_to_a_person_or_a_point_in_any_frame(graph):
    head = Head(graph, person(1, 30), person(2, -20, speaking=False))
    head.faces(30)
    head.ask(type=LookAt.PERSON, id=2)
    head.faces(-20)
    head.ask(type=LookAt.POINT, header=Header(frame_id="head"), point=Point(x=1.0, y=1.0))
    head.faces(25)

    desk = TransformStamped(header=Header(frame_id="base_link"), child_frame_id="desk")
    desk.transform.translation.x = 2.0
    graph.publisher(TFMessage, "/tf_static", latched=True).publish(TFMessage(transforms=[desk]))
    head.ask(type=LookAt.POINT, header=Header(frame_id="desk"), point=Point(y=-2.0))
    head.faces(-45)
    assert (head.targets[-1].point.x, head.targets[-1].point.y) == (2, -2)

    head.ask(type=LookAt.PERSON, id=9)
    graph.complaint("attention: requests", "no track 9")
    head.ask(type=LookAt.POINT, header=Header(frame_id="nowhere"))
    graph.complaint("attention: requests", "TF does not link 'nowhere'")
    assert np.degrees(head.angle) == pytest.approx(-45, abs=0.5)
    head.ask(type=LookAt.RELEASE)
    head.faces(30)


def test_tracks_that_make_no_sense_are_dropped_and_counted_by_every_node(graph, talk_folder):
    nodes = ("attention", "hri_bridge", "voices", "print_tracks")
    for node in (*nodes, "view"):
        graph.start(node, {"rig": talk_folder / "rig.yaml"})
    markers, tracker = graph.listen(MarkerArray, "markers"), graph.publisher(Tracks, "tracks")
    good = Estimate(100, Pose(), Pose(), (person(1, 30),))
    graph.until(
        lambda: markers and tracker.get_subscription_count() == 5,
        lambda: tracker.publish(to_tracks(good, "a")),
    )

    bad = [to_tracks(good, "a") for _ in range(4)]
    bad[0].array_pose.orientation = Quaternion(w=0.0)
    bad[1].array_pose.orientation = Quaternion(w=np.nan)
    bad[2].camera_pose.position.x = np.inf
    bad[3].tracks[0].azimuth = np.nan
    for message in bad:
        tracker.publish(message)
    graph.until(lambda: all(graph.values(f"{node}: tracks").get("dropped") == "4" for node in nodes))
    later = to_tracks(replace(good, time=101), "a")
    graph.until(lambda: markers[-1].markers[-1].header.stamp.sec == 101, lambda: tracker.publish(later))
