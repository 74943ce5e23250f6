"""What the robot does. A turn shows whether a source stayed, turned along, or was its own mirror image."""

import math

import numpy as np

from av_localization.core.geometry import Array
from av_tracker.core.filter import Scan
from av_tracker.filters.default import states as s
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.cues.snapshots import strength_of
from av_tracker.filters.default.mixture import Mixture
from av_tracker.filters.default.motion import Clouds
from av_tracker.filters.default.track import Anchor, Bernoulli

TERMS = {
    "robot_carried": s.ROBOT,
    "motor_bias": s.MOTOR & s.SOUNDING,
    "motor_turning": s.MOTOR & s.SOUNDING,
    "motor_turning_strength": s.MOTOR & s.SOUNDING,
    "own_voice_bias": s.OWN_VOICE & s.SOUNDING,
    "own_voice_announced": s.OWN_VOICE & s.SOUNDING,
    "own_voice_begins": s.OWN_VOICE,
}
_LEAST_TURN, _MOST_TURN = math.radians(4), math.radians(45)
_ENOUGH_TESTS, _WORTH_TESTING = 8, 0.05
_BEGINNING_S, _CLEAR = 0.7, 1.5
_RULED_OUT = -6.0


def features(tracks: list[Bernoulli], carried: dict[int, float], turning: bool, speaking_s: float) -> Array:
    """The motor sounds while the head turns. While the robot speaks, one track is its voice.

    That is most likely one which is new as it begins. `speaking_s` is for how long it has, or 0.
    """
    voices = sum(track.belief.own_voice for track in tracks)
    speaking = speaking_s > 0
    beginning = speaking * math.exp(-speaking_s / _BEGINNING_S)
    rows: list[float] = []
    for row, track in enumerate(tracks):
        vacant = max(1 - voices + track.belief.own_voice, 0)
        # What is known to be in the room may sound during a turn too.
        is_new, strength = turning and track.label is None, max(track.levels.last, track.levels.steady)
        rows += carried.get(row, 0), 1, is_new, is_new * strength, 1, speaking * (2 * vacant - 1)
        rows.append(beginning * vacant * (track.label is None) * (track.levels.last > _CLEAR))
    return np.array(rows, float).reshape(-1, len(TERMS))


def compare_anchors(
    tracks: list[Bernoulli], clouds: Clouds, mixture: Mixture, ambiguity: Ambiguity, scan: Scan
) -> dict[int, float]:
    """By row, how much better a track's sound fits having turned along than having stayed.

    A track whose mirror image fits better is moved there.
    """
    pose, rows, places = scan.array_pose, [], []
    centres = clouds.centres
    mirrors = [None] * len(tracks) if ambiguity.mirror is None else ambiguity.mirror_image(centres)
    for row, track in enumerate(tracks):
        anchor = track.anchor
        if track.has_face:
            continue
        turned = pose.angle_to(anchor.pose) if anchor else 0.0
        if anchor is None or turned < 1e-3 or _is_spent(anchor, turned):
            track.anchor = Anchor(centres[row], pose, None if track.unambiguous else mirrors[row])
        elif turned > _LEAST_TURN and track.belief.real > _WORTH_TESTING:
            carried = pose.rotate(anchor.direction @ anchor.pose.rotation)
            rows.append(row)
            places += [
                anchor.direction,
                carried,
                anchor.direction if anchor.mirror is None else anchor.mirror,
            ]
    advantages: dict[int, float] = {}
    if not rows:
        return advantages
    log_ratios = mixture.log_ratios_at([row for row in rows for _ in range(3)], np.array(places))
    for row, three in zip(rows, np.maximum(log_ratios, 0).reshape(-1, 3).tolist(), strict=True):
        stayed, turned_along, mirrored = map(strength_of, three)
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
