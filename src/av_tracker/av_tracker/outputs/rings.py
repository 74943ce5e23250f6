"""Where each track is in a picture."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from av_localization.core.evidence import FaceEvidence
from av_localization.core.geometry import ASSUMED_DISTANCE_M, Array
from av_localization.core.inputs import Frame
from av_tracker.core.estimates import YES, Estimate

RADIUS_M = 0.17
RADIUS_FACE_WIDTHS = 1.0
GATE_RAD = math.radians(12)
"""A face this near to a person's direction is theirs."""
LONGEST_GAP_S = 0.4
_SAME_PICTURE_S = 0.02


@dataclass(frozen=True, eq=False)
class Ring:
    """A circle about a head, in pixels."""

    centre: Array
    radius: float
    face_score: float = 0.0
    """The detector's confidence, where the ring is on a face that it found."""


class RecentFaces:
    """In the pixels of the upright picture."""

    def __init__(self) -> None:
        self._seen: deque[tuple[float, dict[int, Array]]] = deque(maxlen=200)

    def add(self, sight: FaceEvidence) -> None:
        faces = {f.id: np.array([f.u, f.v, f.width, f.score]) for f in sight.faces}
        self._seen.append((sight.time, faces))

    def at(self, time: float) -> list[Ring]:
        """The sight stage skips pictures, so a face is interpolated between two that it saw."""
        start, before = next(
            (s for s in reversed(self._seen) if s[0] <= time + _SAME_PICTURE_S), (-math.inf, {})
        )
        end, after = next((s for s in self._seen if s[0] > time + _SAME_PICTURE_S), (math.inf, {}))
        faces = list(before.values()) if time - start <= _SAME_PICTURE_S else []
        if not faces and end - start <= LONGEST_GAP_S:
            share = (time - start) / (end - start)
            faces = [face + share * (after[key] - face) for key, face in before.items() if key in after]
        return [Ring(face[:2], RADIUS_FACE_WIDTHS * face[2], face[3]) for face in faces]


def rings_of(frame: Frame, estimate: Estimate, faces: Sequence[Ring] = ()) -> dict[int, Ring]:
    """The tracks in view, by id.

    A person's ring goes on their face where one was found. Their direction alone misses it by the head's
    speed times any delay of the picture that the rig does not know of.
    """
    camera, lens, rings = estimate.camera_pose, frame.lens, {}
    tracks = [track for track in estimate.tracks if track.p_exists >= YES]
    for track in tracks if camera else ():
        assert camera
        distance = ASSUMED_DISTANCE_M if math.isnan(track.distance) else track.distance
        point = camera.inverse().apply(estimate.array_pose.translation + distance * track.direction)
        if np.isfinite(centre := lens.pixels(point[None])[0]).all():
            radius = np.clip(lens.fx * RADIUS_M / point[0], lens.height / 40, lens.height / 3)
            rings[track.id] = Ring(centre, float(radius))
    people = [track.id for track in tracks if track.id in rings and track.p_human >= YES]
    pairs = product(people, range(len(faces)))
    taken: dict[int, int] = {}
    for apart, key, face in sorted((math.dist(rings[k].centre, faces[n].centre), k, n) for k, n in pairs):
        if apart < GATE_RAD * lens.fx and key not in taken and face not in taken.values():
            taken[key] = face
    rings |= {key: faces[face] for key, face in taken.items()}
    head = min(estimate.heads, key=lambda head: abs(head.time - frame.time), default=None)
    if (
        not camera
        and head
        and abs(head.time - frame.time) <= _SAME_PICTURE_S
        and estimate.speaker_id is not None
    ):
        rings[estimate.speaker_id] = Ring(np.array([head.u, head.v]), 0.75 * head.height)
    return {key: ring for key, ring in rings.items() if lens.contains(ring.centre[None])[0]}
