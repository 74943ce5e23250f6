"""What one picture says about directions from the array, in the tracking frame."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from av_localization.core.evidence import Face, FaceEvidence, face_places
from av_localization.core.geometry import Array, Pose

SIZE_DOUBT = 0.12
"""How much the widths of faces, and so their distances, are unsure."""
_POINTING = math.radians(1.0)
_EDGE_MARGIN = math.radians(4)
_FINDS_IN_CLOSE_UP, _FINDS_IN_WHOLE = 0.85, 0.5


@dataclass(frozen=True, eq=False)
class Sighting:
    """A face as the array would see it."""

    face: Face
    time: float
    direction: Array
    distance: float
    spread: float
    parallax: Array
    """How the direction changes if the face is `SIZE_DOUBT` further from the camera."""

    def log_likelihoods(self, directions: Array) -> Array:
        """A Gaussian about `direction`, drawn out along `parallax`."""
        off = directions - self.direction
        excused = (off @ self.parallax) ** 2 / (self.spread**2 + self.parallax @ self.parallax)
        return (excused - np.einsum("...i,...i->...", off, off)) / (2 * self.spread**2)


def sightings(sight: FaceEvidence, camera: Pose, origin: Array, residual: float) -> list[Sighting]:
    """`origin` is the array's centre, and `residual` the angle by which the rig may be off."""
    if not sight.faces:
        return []
    found = []
    for face, from_camera in zip(
        sight.faces,
        camera.rotate(face_places([face.extent for face in sight.faces], sight.lens)),
        strict=True,
    ):
        place = camera.translation + from_camera - origin
        distance = math.sqrt(place @ place)
        direction = place / distance
        parallax = (from_camera - (from_camera @ direction) * direction) * (SIZE_DOUBT / distance)
        found.append(
            Sighting(face, sight.time, direction, distance, math.hypot(_POINTING, residual), parallax)
        )
    return found


def coverage(sight: FaceEvidence, camera: Pose, places: Array) -> tuple[float, float]:
    """For a target's possible places (P, 3): the share in view, and the chance that its face was found."""
    pixels = sight.lens.pixels((places - camera.translation) @ camera.rotation)
    margin = _EDGE_MARGIN * sight.lens.fx
    in_view = sight.lens.contains(pixels, margin)
    chance = 0.0
    for window in sight.searched:
        inside = in_view & (np.abs(pixels - (window.u, window.v)).max(axis=1) < window.size / 2 - margin)
        is_whole = window.size > 0.75 * sight.lens.width
        chance = max(chance, inside.mean() * (_FINDS_IN_WHOLE if is_whole else _FINDS_IN_CLOSE_UP))
    return float(in_view.mean()), float(chance)
