from av_msgs.msg import Tracks
from sensor_msgs.msg import Image
from visualization_msgs.msg import Marker, MarkerArray

from av_localization.core.geometry import Pose
from av_localization.ros.messages import to_header
from av_tracker.core.estimates import Estimate, Track
from av_tracker.ros.messages import to_tracks

THREE = tuple(Track(number, 0.2 * number, 0, 1, 1, 1, 1) for number in range(3))


def teller(graph):
    publisher = graph.publisher(Tracks, "tracks")
    return lambda tracks: publisher.publish(to_tracks(Estimate(5.0, Pose(), Pose(), tracks), "odom"))


def labels(message):
    return [marker.text for marker in message.markers if marker.type == Marker.TEXT_VIEW_FACING]


def test_tracks_that_go_or_a_node_that_is_killed_leave_no_stale_marker(graph, talk_folder):
    graph.start("view", {"rig": talk_folder / "rig.yaml"})
    tell, shown = teller(graph), graph.listen(MarkerArray, "markers")
    graph.until(lambda: shown, lambda: tell(THREE))
    assert labels(shown[0]) == ["0 speaking", "1 speaking", "2 speaking"]
    graph.until(lambda: not labels(shown[-1]), lambda: tell(()))
    for first, *rest in (message.markers for message in shown):
        assert first.action == Marker.DELETEALL
        assert {(marker.lifetime.sec, marker.header.frame_id) for marker in rest} == {(1, "odom")}


def test_pictures_are_read_only_while_somebody_watches(graph, talk_folder):
    graph.start("view", {"rig": talk_folder / "rig.yaml"})
    tell, camera = teller(graph), graph.publisher(Image, "image_raw")
    black = Image(header=to_header(5.0), width=160, height=120, encoding="bgr8", data=bytes(160 * 120 * 3))
    graph.until(lambda: graph.node.count_publishers("annotated_image"))
    assert graph.node.count_subscribers("image_raw") == graph.node.count_subscribers("tracks") == 0

    shown = []
    watching = graph.node.create_subscription(Image, "annotated_image", shown.append, 1)
    graph.until(lambda: shown and shown[-1].width == 160, lambda: (camera.publish(black), tell(THREE)))
    assert (shown[-1].encoding, shown[-1].step, shown[-1].header.stamp.sec) == ("bgr8", 480, 5)
    assert any(shown[-1].data)

    graph.node.destroy_subscription(watching)
    graph.until(lambda: graph.node.count_subscribers("image_raw") == 0)
