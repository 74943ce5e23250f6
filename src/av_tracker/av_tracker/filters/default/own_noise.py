"""Tells the robot's own noise from sounds in the room: only its own turns with the head."""

import math
from dataclasses import dataclass

import numpy as np

from av_localization.core.geometry import Array, Pose
from av_tracker.filters.default.beliefs import clamp
from av_tracker.filters.default.hearing import Hearing
from av_tracker.filters.default.target import Target

_TURNING = math.radians(3)
"""Each second. A slower head is at rest."""
_SETTLING_S = 0.3
_VERDICT = 6.0
_MOST_NOISES = 4


@dataclass(eq=False)
class _Trial:
    """Where a sound was when the head began to turn, and the log odds that it has turned along."""

    in_room: Array
    on_head: Array
    log_odds: float = 0.0


class OwnNoise:
    def __init__(self) -> None:
        self.directions = np.zeros((0, 3))
        """(N, 3) in the array frame."""
        self.turning = False
        self._last: tuple[float, Pose] | None = None
        self._moved_at = -math.inf
        self._trials: dict[Target, _Trial] = {}

    def follow(self, time: float, pose: Pose) -> None:
        if self._last:
            cosine = (float(np.vdot(pose.rotation, self._last[1].rotation)) - 1) / 2
            if cosine < math.cos(_TURNING * (time - self._last[0])):
                self._moved_at = time
        self.turning = self._last is None or time - self._moved_at < _SETTLING_S
        self._last = time, pose

    def sift(self, targets: list[Target], hearing: Hearing, pose: Pose) -> list[Target]:
        """The targets that are not the robot. While the head turns, an unproved one cannot come to exist."""
        trials, own = {}, []
        for index, target in enumerate(targets):
            # A head that follows a walker has that voice fixed to it, too.
            if target.kind.has_face or (target.kind.voice > 1 and abs(target.cloud.centre[2]) < 0.7):
                continue
            trial = self._trials.get(target)
            if self.turning and target.proof > 1:
                trial = trial or _Trial(target.cloud.centre, target.cloud.centre @ pose.rotation)
                if trial.log_odds > -_VERDICT:
                    stayed, turned = hearing.log_ratios_at(
                        index, np.array([trial.in_room, pose.rotate(trial.on_head)])
                    )
                    trial.log_odds += clamp(0.3 * (max(turned, 0) - max(stayed, 0)), -2, 2)
                    if target.id is None:
                        target.exists = min(target.exists, -1.0)
                if trial.log_odds > _VERDICT:
                    self.directions = np.vstack([trial.on_head, self.directions])[:_MOST_NOISES]
                    own.append(target)
            if trial:
                trials[target] = trial
        self._trials = trials
        return [target for target in targets if target not in own]
