"""The update by sight."""

import math

import numpy as np

from av_localization.core.evidence import FaceEvidence
from av_localization.core.geometry import angles, wrap
from av_tracker.core.filter import Scan
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.beliefs import clamp
from av_tracker.filters.default.roster import Roster
from av_tracker.filters.default.seeing import Sighting, coverage, sightings
from av_tracker.filters.default.target import Target

_GATE = math.radians(12)


def watch(roster: Roster, ambiguity: Ambiguity, scan: Scan, residual: float) -> None:
    """`residual` is the angle by which the rig may be off."""
    origin = scan.array_pose.translation
    latest: dict[Target, Sighting] = {}
    for view in scan.views_of(FaceEvidence):
        if view.camera_pose is None:
            continue
        found = _assign(roster, ambiguity, sightings(view.sight, view.camera_pose, origin, residual))
        for target, sighting in found.items():
            target.mouth.read(sighting.time, sighting.face)
        latest |= found
        for target in roster.targets if view.sight.searched else ():
            if target not in found:
                target.miss(*coverage(view.sight, view.camera_pose, target.places(origin, ambiguity)))
    for target, sighting in latest.items():
        target.see(sighting, scan.time, roster.rng)


def _assign(roster: Roster, ambiguity: Ambiguity, faces: list[Sighting]) -> dict[Target, Sighting]:
    """A face keeps its target; a new one takes the nearest free target, or starts one."""
    owners = {target.face_id: target for target in roster.targets}
    found = {owners[s.face.id]: s for s in faces if s.face.id in owners}
    for sighting in (s for s in faces if s.face.id not in owners):
        misfits = {t: _misfit(t, sighting, ambiguity) for t in roster.targets if t not in found}
        target = min(misfits, key=misfits.__getitem__, default=None)
        if target is None or misfits[target] > 1:
            target = roster.add(sighting.direction, sighting.spread * np.eye(3), sighting.time)
        target.face_id = sighting.face.id
        found[target] = sighting
    return found


def _misfit(target: Target, sighting: Sighting, ambiguity: Ambiguity) -> float:
    """Up to 1 for a face that may be this target's."""
    gate = _GATE + 2 * math.hypot(sighting.spread, *sighting.parallax)
    if target.kind.has_face:
        gate += (math.radians(3) + target.cloud.speed) * clamp(sighting.time - target.active_at, 0, 2)
        apart = math.dist(target.cloud.centre, sighting.direction)
    else:
        apart = min(float(ambiguity.apart(cloud.centre, sighting.direction)) for cloud in target.clouds)
    if target.kind.voice > 2:
        # A voice from behind a screen arrives by way of the ceiling.
        azimuths, _ = angles(np.array([target.cloud.centre, sighting.direction]))
        apart = min(apart, 0.3 * gate + abs(wrap(float(azimuths[0] - azimuths[1]))))
    return (0.5 * (target.id is None) + apart / gate) * (2 if target.is_device else 1)
