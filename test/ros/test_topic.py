"""An input that follows its publishers, seen through the nodes' diagnostics."""

from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool

from av_localization.ros.messages import to_stamp


def test_a_volatile_and_a_latched_publisher_are_both_heard(graph, talk_folder):
    latched, volatile = (graph.publisher(Bool, "robot_speaking", latched=kept) for kept in (True, False))
    latched.publish(Bool(data=True))
    graph.start("record", {"rig": talk_folder / "rig.yaml", "folder": graph.folder / "saved"})

    def count():
        return int(graph.values("record: recording").get("/robot_speaking", 0))

    graph.until(lambda: count() == 1 and volatile.get_subscription_count())
    volatile.publish(Bool(data=False))
    graph.until(lambda: count() == 2)
    latched.publish(Bool(data=True))
    graph.until(lambda: count() > 2)
    graph.diagnostics.clear()
    assert graph.until(count) == 3


def test_silence_is_a_fault_only_while_simulated_time_runs(graph):
    clock = graph.publisher(Clock, "/clock")
    process = graph.start("attention", {"use_sim_time": True, "attention.enabled": True})
    for _ in range(3):
        graph.diagnostics.clear()
        status = graph.until(lambda: graph.diagnostics.get("attention: tracks"))
    assert status.message == "Simulated time stands still." and "WARN" not in process.output

    times = iter(range(1, 10_000))
    graph.complaint(
        "attention: tracks",
        "Nothing publishes",
        meanwhile=lambda: clock.publish(Clock(clock=to_stamp(next(times)))),
    )
