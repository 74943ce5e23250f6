"""The list of targets: who is added, named, found to be a double, and forgotten."""

import itertools
import math

import numpy as np

from av_localization.core.geometry import Array, normalised
from av_tracker.core.settings import TargetSettings
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.cloud import Cloud
from av_tracker.filters.default.target import NEWBORN, Target

_SAME = math.radians(8)
_MERGE_AFTER_S = 1.0
_PACE_S = 0.7
_MOST_UNNAMED = 4
_LOUDSPEAKER_MEMORY_S = 600.0


class Roster:
    def __init__(self, particles: int, rng: np.random.Generator) -> None:
        self.targets: list[Target] = []
        self.rng = rng
        self._particles = particles
        self._ids = itertools.count(1)
        self._checked_at = -math.inf
        self._crowded_since: dict[Target, float] = {}

    def add(self, direction: Array, spread: Array, time: float, mirror: Array | None = None) -> Target:
        self.targets.append(
            Target(Cloud.around(direction, spread, self._particles, time, self.rng), time, mirror)
        )
        return self.targets[-1]

    def review(self, time: float, ambiguity: Ambiguity, settings: TargetSettings) -> None:
        for target in self.targets:
            target.fade(time, settings.patience_s)
        is_due = time - self._checked_at > 0.25 or any(t.id is None and t.exists > 0 for t in self.targets)
        if is_due and len(self.targets) > 1:
            self._drop_doubles(time, ambiguity)
        for target in [t for t in self.targets if t.id is None and t.exists > 0]:
            self._name(target, time, ambiguity)

        def is_remembered(target: Target) -> bool:
            is_loudspeaker = target.kind.seen and not target.kind.has_face
            return time - target.active_at < (
                _LOUDSPEAKER_MEMORY_S if is_loudspeaker else 2 * settings.patience_s
            )

        named = sorted((t for t in self.targets if t.id and is_remembered(t)), key=lambda t: -t.active_at)
        unnamed = sorted(
            (t for t in self.targets if not t.id and t.exists > NEWBORN - 0.1), key=lambda t: -t.exists
        )
        self.targets = named[: settings.most] + unnamed[:_MOST_UNNAMED]

    def neighbours(self, ambiguity: Ambiguity, within: float) -> list[list[int]]:
        """For each target, those that sound nearly alike or may be its echo in the ceiling or the floor."""
        centres = np.array([target.cloud.centre for target in self.targets])
        level = normalised(centres[:, :2])
        close = (ambiguity.apart(centres[:, None], centres) < within) | (level @ level.T > math.cos(within))
        return [[k for k, is_close in enumerate(row) if is_close] for row in close.tolist()]

    def _drop_doubles(self, time: float, ambiguity: Ambiguity) -> None:
        self._checked_at = time
        neighbours = enumerate(self.neighbours(ambiguity, _SAME))
        pairs = [(self.targets[i], self.targets[j]) for i, others in neighbours for j in others if i < j]
        crowded_since = {}
        for pair in pairs:
            weaker, stronger = sorted(pair, key=lambda t: (t.seen_at, t.exists > 0, t.proof))
            is_other_kind = weaker.is_surely_device != stronger.is_surely_device and (
                weaker.proof > 30 or weaker.kind.voice > 3
            )
            if time - weaker.seen_at < 1.5 or is_other_kind or not {weaker, stronger} <= {*self.targets}:
                continue
            # Two that have names may only be passing each other.
            crowded_since[weaker] = self._crowded_since.get(weaker, time)
            if weaker.id is None or time - crowded_since[weaker] > _MERGE_AFTER_S:
                self.targets.remove(weaker)
                if weaker.id and not weaker.is_device and weaker.id < (stronger.id or math.inf):
                    stronger.succeed(weaker)
        self._crowded_since = crowded_since

    def _name(self, target: Target, time: float, ambiguity: Ambiguity) -> None:
        """Somebody who moved in silence, unseen, keeps their name."""

        def misfit(other: Target) -> float:
            idle = target.born_at - other.active_at
            if other.id is None or idle < -0.45 or time - other.seen_at < 0.5 or other.is_device:
                return math.inf
            reach = min(math.radians(19) + _PACE_S * other.pace, math.radians(45))
            return float(ambiguity.apart(other.cloud.centre, target.cloud.centre)) / reach

        earlier = min(self.targets, key=misfit)
        if misfit(earlier) < (1 if target.kind.log_odds > -1.5 else 0.5):
            target.succeed(earlier)
            self.targets.remove(earlier)
        else:
            target.id = next(self._ids)
