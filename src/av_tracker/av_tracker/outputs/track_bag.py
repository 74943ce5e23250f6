"""A ROS 2 bag of the tracks and their markers, for RViz or Foxglove. It needs no ROS."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

from av_localization.audio.block import STEP_S
from av_localization.config.rig import Rig
from av_localization.core.evidence import SoundEvidence
from av_localization.core.inputs import Frame
from av_localization.core.lens import Lens
from av_tracker.core.estimates import Estimate
from av_tracker.outputs.markers import draw, marker_array
from av_tracker.outputs.track_fields import tracks_fields
from av_tracker.pipeline import Product
from av_tracker.recordings.bag.encoder import Message, nanoseconds
from av_tracker.recordings.bag.writer import BagWriter

_DEFINITIONS = Path(__file__).parent / "msg"
"""Links to the files of `av_msgs`, so that they are packaged with this code."""


class TrackBag:
    def __init__(self, path: Path, rig: Rig, epoch: float, frame: Callable[[], str]) -> None:
        """`epoch` is the stamp of time zero, and `frame` gives the name of the tracking frame."""
        texts = {f"av_msgs/msg/{file.stem}": file.read_text() for file in _DEFINITIONS.glob("*.msg")}
        self._bag, self._rig, self._epoch, self._frame = BagWriter(path, texts), rig, epoch, frame
        self._sounds: deque[SoundEvidence] = deque(maxlen=3)
        self._lens: Lens | None = None

    def take(self, product: Product) -> None:
        if isinstance(product, SoundEvidence):
            self._sounds.append(product)
        elif isinstance(product, Frame):
            self._lens = product.lens
        elif isinstance(product, Estimate):
            tracks = tracks_fields(product, self._frame(), self._stamp)
            sound = next((s for s in self._sounds if abs(s.time - product.time) < STEP_S / 2), None)
            markers = marker_array(draw(product, self._rig, sound, self._lens), tracks["header"])
            for message in (
                Message("/tracks", "av_msgs/msg/Tracks", tracks),
                Message("/markers", "visualization_msgs/msg/MarkerArray", markers),
            ):
                self._bag.write(message, nanoseconds(product.time, self._epoch))

    def close(self) -> None:
        self._bag.close()

    def _stamp(self, time: float) -> dict[str, int]:
        sec, nanosec = divmod(nanoseconds(time, self._epoch), 10**9)
        return {"sec": sec, "nanosec": nanosec}
