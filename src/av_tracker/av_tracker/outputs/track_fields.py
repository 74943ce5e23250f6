"""An estimate as the plain fields of `av_msgs/Tracks`, for a publisher and a bag alike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from av_localization.core.geometry import Array, Pose
from av_tracker.core.estimates import Estimate, Track

NOBODY = -1
# The messages' fields are fixed, so they are listed here and not taken from the dataclasses.
TRACK_FLOATS = (
    *("azimuth", "elevation", "azimuth_std", "elevation_std", "distance", "distance_std"),
    *("p_exists", "p_sounding", "p_human", "p_speech"),
)
OUTLINE_FLOATS = ("u", "v", "width", "height")


def tracks_fields(estimate: Estimate, frame: str, stamp: Callable[[float], Any]) -> dict[str, Any]:
    """`stamp` turns one of the estimate's times into the value of a stamp field."""
    return {
        "header": {"stamp": stamp(estimate.time), "frame_id": frame},
        "tracks": [track_fields(track) for track in estimate.tracks],
        "speaker_id": NOBODY if estimate.speaker_id is None else int(estimate.speaker_id),
        "heads": [{"stamp": stamp(head.time), **_floats(head, OUTLINE_FLOATS)} for head in estimate.heads],
        "array_pose": pose_fields(estimate.array_pose),
        "has_camera_pose": estimate.camera_pose is not None,
        "camera_pose": pose_fields(estimate.camera_pose or Pose()),
    }


def track_fields(track: Track) -> dict[str, Any]:
    return _floats(track, TRACK_FLOATS) | {
        "id": int(track.id),
        "direction": _xyz(track.direction),
        "position": _xyz(track.position),
        "covariance": np.asarray(track.covariance, float).ravel(),
        "seen": bool(track.seen),
    }


def pose_fields(pose: Pose) -> dict[str, Any]:
    return {"position": _xyz(pose.translation), "orientation": _xyz(pose.quaternion)}


def _floats(source: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: float(getattr(source, name)) for name in names}


def _xyz(vector: Array) -> dict[str, float]:
    return dict(zip("xyzw", map(float, vector), strict=False))
