"""What RViz shows: markers and the annotated image. Each is made only while somebody subscribes to it."""

from collections import deque
from typing import Any

from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from av_localization.core.evidence import SoundEvidence
from av_localization.core.inputs import Frame
from av_localization.core.lens import Lens
from av_localization.ros.messages import from_lens, from_message, to_header
from av_localization.ros.node import Node
from av_localization.ros.sensors import CameraInput
from av_localization.ros.topic import Topic
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.outputs.markers import draw, marker_array
from av_tracker.ros.fields import filled
from av_tracker.ros.tracks_input import TracksInput

SUBSCRIBER_CHECK_S = 0.5
FRAMES_KEPT = 20
STALE_S = 1.0


class ViewNode(Node[Settings]):
    uses = ()

    def __init__(self) -> None:
        super().__init__("view", Settings)
        self._outputs: dict[type, Any] = {
            _MarkerView: self.create_publisher(MarkerArray, "markers", 5),
            _ImageView: self.create_publisher(Image, "annotated_image", 1),
        }
        self._views: dict[type, Any] = {}
        self._tracks: TracksInput | None = None
        _ = self.rig  # A bad rig is refused now, not when somebody first looks.
        self.every(SUBSCRIBER_CHECK_S, self._match_subscribers)

    def _match_subscribers(self) -> None:
        for kind, publisher in self._outputs.items():
            watched = publisher.get_subscription_count() > 0
            if watched and kind not in self._views:
                self._views[kind] = kind(self)
            elif not watched and kind in self._views:
                self._views.pop(kind).close()
        if self._views and not self._tracks:
            self._tracks = TracksInput(self, 1, self._show)
        elif self._tracks and not self._views:
            self._tracks.close()
            self._tracks = None

    def _show(self, estimate: Estimate) -> None:
        assert self._tracks
        header = to_header(estimate.time, self._tracks.frame_id)
        for kind, view in self._views.items():
            self._outputs[kind].publish(view.render(estimate, header))


class _MarkerView:
    def __init__(self, node: ViewNode) -> None:
        self._rig = node.rig
        self._sounds = Topic(node, "sound_evidence", "av_msgs/msg/SoundEvidence", 1)
        self._sights = Topic(node, "sight_evidence", "av_msgs/msg/SightEvidence", 1)
        self._sound: SoundEvidence | None = None
        self._lens: Lens | None = None

    def render(self, estimate: Estimate, header: Any) -> MarkerArray:
        for sound in self._sounds.take():
            self._sound = from_message(SoundEvidence, sound)
        for sight in self._sights.take():
            self._lens = from_lens(sight.lens)
        if self._sound and abs(self._sound.time - estimate.time) > STALE_S:
            self._sound = None
        markers = draw(estimate, self._rig, self._sound, self._lens)
        return filled(MarkerArray(), marker_array(markers, header))

    def close(self) -> None:
        self._sounds.close()
        self._sights.close()


class _ImageView:
    """Draws on the picture of the estimate's own time or, without pictures, draws the plan alone."""

    def __init__(self, node: ViewNode) -> None:
        from cv_bridge import CvBridge

        self._bridge = CvBridge()
        self._camera = CameraInput(node)
        self._frames: deque[Frame] = deque(maxlen=FRAMES_KEPT)

    def render(self, estimate: Estimate, header: Any) -> Image:
        from av_tracker.outputs.annotate import annotate, plan_view

        self._frames += self._camera.take()
        frame = min(self._frames, key=lambda frame: abs(frame.time - estimate.time), default=None)
        if frame and abs(frame.time - estimate.time) < STALE_S:
            picture, header = annotate(frame, estimate), to_header(frame.time, self._camera.decoder.frame_id)
        else:
            picture = plan_view(estimate)
        image = self._bridge.cv2_to_imgmsg(picture, "bgr8")
        image.header = header
        return image

    def close(self) -> None:
        self._camera.close()
