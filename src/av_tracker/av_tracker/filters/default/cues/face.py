"""Heads in the pictures, found by face or by body, as measurements in the tracking frame."""

import math
from dataclasses import dataclass, field

import numpy as np

from av_localization.core.evidence import Face, FaceEvidence, face_places
from av_localization.core.geometry import Array, angles, lengths, wrap
from av_tracker.core.filter import Scan
from av_tracker.filters.default import states as s
from av_tracker.filters.default.cues.appearance import NO_LOOK, Appearance
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.track import Bernoulli

TERMS = {"head_bias": s.HEADED, "head_score": s.HEADED, "head_body_score": s.HEADED}
_GAP_S = 1.5
_AT_EDGE = 0.7
"""In face widths. What the picture's side leaves of a head seems to stand still, and is no sure guide."""


@dataclass(eq=False)
class Sighting:
    """One tracklet during one step, where it was last seen from the array."""

    readings: list[tuple[float, Face]] = field(default_factory=list)
    """The time of each picture, and the face in it."""
    appearance: Appearance = NO_LOOK
    angles: Array = field(init=False)
    variances: Array = field(init=False)
    distance: float = math.nan

    @property
    def face(self) -> Face:
        return self.readings[-1][1]

    @property
    def time(self) -> float:
        return self.readings[-1][0]


def sightings(scan: Scan, residual: float, turn_rate: float, p: Parameters) -> list[Sighting]:
    """`residual` is the angle by which the rig may be off, and `turn_rate` how fast the head turns."""
    found: dict[int, Sighting] = {}
    for view in scan.views_of(FaceEvidence):
        sight, camera = view.sight, view.camera_pose
        if camera is None or not sight.faces:
            continue
        from_camera = camera.rotate(face_places([face.extent for face in sight.faces], sight.lens))
        place = camera.translation - scan.array_pose.translation + from_camera
        # The distance is only as sure as the size of a face, which shows as parallax.
        here, further = np.transpose(
            angles(np.array([place, place + p.size_spread * from_camera])), (1, 2, 0)
        )
        variances = wrap(further - here) ** 2 + math.radians(p.pointing_deg) ** 2 + residual**2
        variances[:, 0] += (turn_rate * p.stamp_error_s) ** 2
        for index, face in enumerate(sight.faces):
            if min(face.u, sight.lens.width - face.u) < _AT_EDGE * face.width:
                variances[index, 0] += (face.width / sight.lens.fx) ** 2
            sighting = found.setdefault(face.id, Sighting())
            sighting.readings.append((sight.time, face))
            sighting.angles, sighting.variances = here[index], variances[index]
            sighting.distance = float(lengths(place[index]))
            if len(sight.colours):
                sighting.appearance = Appearance.of(sight.colours[index], sight.textures[index])
    return list(found.values())


def features(count: int, assigned: dict[int, Sighting]) -> Array:
    rows = np.zeros((count, len(TERMS)))
    for row, sighting in assigned.items():
        rows[row] = 1, sighting.face.score, sighting.face.body_score
    return rows


def learn(track: Bernoulli, sighting: Sighting, time: float) -> None:
    if not track.has_face and track.label is None:
        track.born_at = time
    if time - track.seen_at > _GAP_S:
        track.latest, track.lost_at = NO_LOOK, track.seen_at
    track.face_id, track.seen_at, track.distance = sighting.face.id, time, sighting.distance
    track.misses, track.unambiguous = [0.0] * 3, True
    track.appearance = track.appearance.with_look(sighting.appearance)
    track.latest = track.latest.with_look(sighting.appearance)
