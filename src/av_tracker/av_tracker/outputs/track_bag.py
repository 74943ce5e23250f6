"""A ROS 2 bag of the tracks and their markers, for RViz or Foxglove. It needs no ROS."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from av_localization.audio.block import STEP_S
from av_localization.config.rig import Rig
from av_localization.core.evidence import SoundEvidence
from av_localization.core.geometry import Array, Pose
from av_localization.core.inputs import Frame
from av_localization.core.lens import Lens
from av_tracker.core.estimates import Estimate, Track
from av_tracker.outputs.markers import draw, marker_array
from av_tracker.pipeline import Product
from av_tracker.recordings.bag.encoder import Message, nanoseconds
from av_tracker.recordings.bag.writer import BagWriter

_DEFINITIONS = Path(__file__).parent / "msg"
"""Links to the files of `av_msgs`, so that they are packaged with this code."""
_NOBODY = -1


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
            header = {"stamp": self._stamp(product.time), "frame_id": self._frame()}
            sound = next((s for s in self._sounds if abs(s.time - product.time) < STEP_S / 2), None)
            markers = marker_array(draw(product, self._rig, sound, self._lens), header)
            for message in (
                Message("/tracks", "av_msgs/msg/Tracks", self._tracks(product) | {"header": header}),
                Message("/markers", "visualization_msgs/msg/MarkerArray", markers),
            ):
                self._bag.write(message, nanoseconds(product.time, self._epoch))

    def close(self) -> None:
        self._bag.close()

    def _stamp(self, time: float) -> dict[str, int]:
        sec, nanosec = divmod(nanoseconds(time, self._epoch), 10**9)
        return {"sec": sec, "nanosec": nanosec}

    def _tracks(self, estimate: Estimate) -> dict[str, Any]:
        return {
            "tracks": [_track(track) for track in estimate.tracks],
            "speaker_id": _NOBODY if estimate.speaker_id is None else estimate.speaker_id,
            "heads": [
                {"stamp": self._stamp(h.time), "u": h.u, "v": h.v, "width": h.width, "height": h.height}
                for h in estimate.heads
            ],
            "array_pose": _pose(estimate.array_pose),
            "has_camera_pose": estimate.camera_pose is not None,
            "camera_pose": _pose(estimate.camera_pose or Pose()),
        }


def _track(track: Track) -> dict[str, Any]:
    vectors = {"direction": _xyz(track.direction), "position": _xyz(track.position)}
    return vars(track) | vectors | {"covariance": track.covariance.ravel(), "seen": bool(track.seen)}


def _pose(pose: Pose) -> dict[str, Any]:
    return {"position": _xyz(pose.translation), "orientation": _xyz(pose.quaternion)}


def _xyz(vector: Array) -> dict[str, float]:
    return dict(zip("xyzw", vector.tolist(), strict=False))
