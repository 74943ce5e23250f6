"""What RViz shows of an estimate, as plain shapes that a node can publish or a bag can hold."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from av_localization.config.rig import Rig
from av_localization.core.evidence import SoundEvidence
from av_localization.core.geometry import ASSUMED_DISTANCE_M, Array, Pose, unit_vectors
from av_localization.core.lens import Lens
from av_tracker.core.estimates import YES, Estimate, Track
from av_tracker.outputs.palette import COLOURS, Colour, kind, label
from av_tracker.outputs.track_fields import pose_fields

RING_M = 0.3
VIEW_M = 0.8
LIFETIME_S = 1
WHITE, RED, YELLOW = (235, 235, 235), (230, 50, 50), (240, 228, 66)
_DELETE_ALL = 3


class Shape(IntEnum):
    """The values of `visualization_msgs/Marker`."""

    ARROW = 0
    SPHERE = 2
    LINE_STRIP = 4
    LINE_LIST = 5
    SPHERE_LIST = 7
    TEXT = 9


@dataclass(frozen=True, eq=False)
class Marker:
    """`points` (N, 3) are in the frame that `pose` places in the tracking frame. `scale` is RViz's."""

    namespace: str
    id: int
    shape: Shape
    scale: tuple[float, float, float]
    colour: Colour
    alpha: float = 1.0
    pose: Pose = field(default_factory=Pose)
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))
    text: str = ""


def draw(estimate: Estimate, rig: Rig, sound: SoundEvidence | None, lens: Lens | None) -> list[Marker]:
    """Everything is in the tracking frame, so RViz needs no TF."""
    markers: list[Marker] = []
    for track in estimate.tracks:
        if track.p_exists >= YES:
            markers += _track(track, estimate.array_pose.translation)
    if rig.array:
        used = sound.microphones > 0 if sound else np.ones(0, bool)
        markers += _microphones(rig.array.offsets, used, estimate.array_pose)
    if sound and sound.spectrum.size:
        markers.append(_ring(sound.spectrum, estimate.array_pose))
    if lens and estimate.camera_pose:
        markers.append(_field_of_view(lens, estimate.camera_pose))
    return markers


def _track(track: Track, origin: Array) -> Iterator[Marker]:
    colour, located = COLOURS[kind(track)], math.isfinite(track.distance)
    length = track.distance if located else ASSUMED_DISTANCE_M
    end = origin + length * track.direction
    width = 0.03 if track.p_sounding >= YES else 0.01
    yield Marker("rays", track.id, Shape.LINE_LIST, (width, 0, 0), colour, points=np.array([origin, end]))
    if math.isfinite(track.azimuth_std):
        # An arrow that is all head, pointing at the array, is a cone of two standard deviations.
        spread = 2 * length * math.tan(min(max(2 * track.azimuth_std, 0.01), 0.5))
        scale = (0.001, spread, 0.99 * length)
        yield Marker("cones", track.id, Shape.ARROW, scale, colour, 0.25, points=np.array([end, origin]))
    if located:
        yield Marker("places", track.id, Shape.SPHERE, (0.2, 0.2, 0.2), colour, pose=Pose(translation=end))
    above = Pose(translation=end + np.array([0, 0, 0.25]))
    # RViz 2 takes the width of a space from the scale's x.
    yield Marker("labels", track.id, Shape.TEXT, (0.05, 0, 0.14), colour, pose=above, text=label(track))


def _microphones(offsets: Array, used: Array, pose: Pose) -> Iterator[Marker]:
    used = used if len(used) == len(offsets) else np.ones(len(offsets), bool)
    for number, (colour, points) in enumerate([(WHITE, offsets[used]), (RED, offsets[~used])]):
        if len(points):
            yield Marker("microphones", number, Shape.SPHERE_LIST, (0.025,) * 3, colour, 1, pose, points)


def _ring(spectrum: Array, pose: Pose) -> Marker:
    """A circle that bulges towards sound at any elevation."""
    strength = np.nan_to_num(spectrum).max(axis=0)
    strength = np.append(strength, strength[0])
    points = RING_M * (1 + 3 * strength[:, None]) * unit_vectors(np.linspace(0, 2 * np.pi, len(strength)))
    return Marker("spectrum", 0, Shape.LINE_STRIP, (0.012, 0, 0), YELLOW, 1, pose, points)


def _field_of_view(lens: Lens, pose: Pose) -> Marker:
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (lens.width - 1, lens.height - 1)
    ends = VIEW_M * lens.rays(corners)
    edges = np.stack([np.zeros((4, 3)), ends, ends, np.roll(ends, 1, axis=0)], axis=1)
    return Marker("field of view", 0, Shape.LINE_LIST, (0.005, 0, 0), WHITE, 0.6, pose, edges.reshape(-1, 3))


def marker_array(markers: list[Marker], header: Any) -> dict[str, Any]:
    """The fields of a `MarkerArray` that replaces all that RViz shows, and expires unless another follows."""
    return {"markers": [{"header": header, "action": _DELETE_ALL}, *(_fields(m, header) for m in markers)]}


def _fields(marker: Marker, header: Any) -> dict[str, Any]:
    return {
        "header": header,
        "ns": marker.namespace,
        "id": int(marker.id),
        "type": int(marker.shape),
        "pose": pose_fields(marker.pose),
        "scale": _named("xyz", marker.scale),
        "color": _named("rgba", [*np.divide(marker.colour, 255), marker.alpha]),
        "lifetime": {"sec": LIFETIME_S},
        "points": [_named("xyz", point) for point in marker.points.tolist()],
        "text": marker.text,
    }


def _named(names: str, values: Iterable[float]) -> dict[str, float]:
    return dict(zip(names, map(float, values), strict=True))
