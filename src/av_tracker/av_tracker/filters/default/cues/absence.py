"""Not seeing: a search that covered a track and found no head, and a track that has strayed."""

import math

import numpy as np

from av_localization.core.evidence import FACE_WIDTH_M, FaceEvidence
from av_localization.core.geometry import ASSUMED_DISTANCE_M, Array
from av_tracker.core.filter import Scan, View
from av_tracker.filters.default import states as s
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.motion import Clouds
from av_tracker.filters.default.track import Bernoulli

TERMS = {
    "missed_in_whole": s.HEADED,
    "missed_close_up": s.HEADED,
    "missed_body": s.HEADED,
    "missed_again_silent": s.EXISTS & s.SILENT,
    "missed_again_sounding": s.HEADED & s.SOUNDING,
    "scattered": s.EXISTS & s.SILENT,
    "moving": s.DEVICE | s.ROBOT,
    "scattered_sounding": s.EXISTS & s.SOUNDING,
    "glimpsed": s.EXISTS & s.SILENT,
    "shadowed_moving": s.SHADOWED,
    "shadowed_unseen": s.SHADOWED,
}
_HEARD_MARGIN, _SEEN_MARGIN = math.radians(6), math.radians(2)
"""How far inside the picture a track must be. One that was seen must fit in whole."""
_CLOSE_SHARE = 20.0
"""Fresh snapshots for each diffuse one in the best block of a source that has hardly any echoes."""
_HIDING = 1.3
"""A head hides what is within so many of its widths, and its body what is below."""


def features(scan: Scan, tracks: list[Bernoulli], clouds: Clouds, ambiguity: Ambiguity) -> Array:
    values: list[float] = []
    for track, strayed, speed in zip(tracks, clouds.scattered.tolist(), clouds.speeds.tolist(), strict=True):
        speed, is_lost = min(abs(speed), 0.5), -math.inf < track.seen_at < scan.time
        glimpsed = math.exp((track.born_at - track.active_at) / 0.7) if is_lost else 0
        values += 0, 0, 0, 0, 0, strayed, speed, strayed, glimpsed, speed, not track.has_face
    rows = np.array(values, float).reshape(-1, len(TERMS))
    views = [view for view in scan.views_of(FaceEvidence) if view.sight.searched and view.camera_pose]
    unseen = [row for row, track in enumerate(tracks) if track.seen_at < scan.time] if views else []
    if not unseen:
        return rows
    places = np.array(
        [
            _places(tracks[row], each, ambiguity)
            for row, each in zip(unseen, clouds.directions(unseen), strict=True)
        ]
    )
    margins = np.array([_margin(tracks[row]) for row in unseen])
    for view in views:
        sort, covered = coverage(view, scan.array_pose.translation + places, margins[:, None])
        for row, share in zip(
            unseen, np.einsum("tp,tp->t", covered, clouds.weights(unseen)).tolist(), strict=True
        ):
            # What has hidden a head once may well hide it again, so each miss says less than the last.
            surprise = share**2 / (1 + tracks[row].misses[sort])
            tracks[row].misses[sort] += share
            if tracks[row].has_face:
                rows[row, 3:5] += share**2, surprise
            else:
                rows[row, sort] += surprise
    return rows


def _margin(track: Bernoulli) -> float:
    return _SEEN_MARGIN + FACE_WIDTH_M / 2 / track.distance if track.has_face else _HEARD_MARGIN


def _places(track: Bernoulli, directions: Array, ambiguity: Ambiguity) -> Array:
    """Where its head would be, from the array's centre."""
    if track.has_face:
        return track.distance * directions
    return ASSUMED_DISTANCE_M * ambiguity.without_echoes(
        directions, min(track.levels.best_share / _CLOSE_SHARE, 1)
    )


def coverage(view: View[FaceEvidence], places: Array, margins: Array) -> tuple[int, Array]:
    """The search's column in `TERMS`, and which of the places (T, P, 3) it covered, unhidden."""
    assert view.camera_pose
    sight, window = view.sight, view.sight.searched[0]
    pixels = sight.lens.pixels(
        (places.reshape(-1, 3) - view.camera_pose.translation) @ view.camera_pose.rotation
    )
    covered = sight.lens.contains(pixels, np.broadcast_to(margins * sight.lens.fx, places.shape[:2]).ravel())
    u, v = pixels.T
    covered &= np.maximum(np.abs(u - window.u), np.abs(v - window.v)) < 0.45 * window.size
    for face in sight.faces:
        reach = _HIDING * face.width
        covered &= (np.abs(u - face.u) > reach) | (v < face.v - 2 * reach)
    is_close = window.size < 0.75 * max(sight.lens.width, sight.lens.height)
    return 2 if window.for_bodies else int(is_close), covered.reshape(places.shape[:2])
