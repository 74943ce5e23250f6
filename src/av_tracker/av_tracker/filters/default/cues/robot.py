"""What the robot does. A turn shows whether a source stayed, turned along, or was its own mirror image."""

import math

import numpy as np

from av_localization.core.geometry import Array
from av_tracker.core.filter import Scan
from av_tracker.filters.default import states as s
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.cues.snapshots import Mixture
from av_tracker.filters.default.motion import Clouds
from av_tracker.filters.default.track import Anchor, Bernoulli

TERMS = {
    "robot_carried": s.ROBOT,
    "motor_bias": s.MOTOR & s.SOUNDING,
    "motor_turning": s.MOTOR & s.SOUNDING,
    "own_voice_bias": s.OWN_VOICE & s.SOUNDING,
    "own_voice_announced": s.OWN_VOICE & s.SOUNDING,
}
_LEAST_TURN, _MOST_TURN = math.radians(4), math.radians(45)
_ENOUGH_TESTS = 8
_RULED_OUT = -6.0


def features(tracks: list[Bernoulli], carried: Array, turning: Array, speaking: bool) -> Array:
    """The motor sounds while the head turns. While the robot speaks, one track is its voice."""
    own = np.array([track.belief @ s.OWN_VOICE for track in tracks])
    vacant, ones = np.maximum(1 - (own.sum() - own), 0), np.ones(len(tracks))
    return np.array([carried, ones, turning, ones, speaking * (2 * vacant - 1)]).T


def compare_anchors(
    tracks: list[Bernoulli], clouds: Clouds, mixture: Mixture, ambiguity: Ambiguity, scan: Scan
) -> Array:
    """For each track, how much better its sound fits having turned along than having stayed.

    A track whose mirror image fits better is moved there.
    """
    pose, rows, places = scan.array_pose, [], []
    for row, track in enumerate(tracks):
        anchor = track.anchor
        turned = pose.angle_to(anchor.pose) if anchor else 0.0
        if anchor is None or turned < 1e-3 or track.seen_at == scan.time or _is_spent(anchor, turned):
            mirror = None if track.unambiguous else ambiguity.mirror_image(clouds.centres[row])
            track.anchor = Anchor(clouds.centres[row], pose, mirror)
        elif turned > _LEAST_TURN:
            carried = pose.rotate(anchor.direction @ anchor.pose.rotation)
            rows.append(row)
            places += [
                anchor.direction,
                carried,
                anchor.direction if anchor.mirror is None else anchor.mirror,
            ]
    advantages = np.zeros(len(tracks))
    if not rows:
        return advantages
    strengths = np.arcsinh(
        np.maximum(mixture.log_ratios_at(np.repeat(rows, 3).tolist(), np.array(places)), 0) / 2
    )
    for row, (stayed, turned_along, mirrored) in zip(rows, strengths.reshape(-1, 3).tolist(), strict=True):
        track, anchor = tracks[row], tracks[row].anchor
        assert anchor
        advantages[row] = turned_along - max(stayed, mirrored)
        anchor.tests += max(stayed, turned_along, mirrored) > 1.5
        if anchor.mirror is not None:
            anchor.mirror_log_odds += max(mirrored - 1, 0) - max(stayed - 1, 0)
            if anchor.mirror_log_odds > 1:
                anchor.direction, anchor.mirror, anchor.mirror_log_odds = (
                    anchor.mirror,
                    anchor.direction,
                    -1.0,
                )
                clouds.redraw(row, anchor.direction, ambiguity.spread / 2)
                track.previous = track.previous and (track.previous[0], clouds.means[row])
            elif anchor.mirror_log_odds < _RULED_OUT:
                anchor.mirror, track.unambiguous = None, True
    return advantages


def _is_spent(anchor: Anchor, turned: float) -> bool:
    """A walker leaves every anchor behind, so one serves for a few tests, or more while a mirror is open."""
    return anchor.tests > _ENOUGH_TESTS * (1 if anchor.mirror is None else 4) or (
        anchor.mirror is None and turned > _MOST_TURN
    )
