"""The list of targets: who is added, named, found to be a double, and forgotten."""

import itertools
import math

import numpy as np

from av_localization.geometry import Array, normalised
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.cloud import Cloud
from av_tracker.filters.default.settings import TargetSettings
from av_tracker.filters.default.target import NEWBORN, Target

_SAME = math.radians(8)
_SAME_AZIMUTH = math.radians(7)
_MERGE_AFTER_S = 1.0
_MOST_UNNAMED = 4
_LOUDSPEAKER_MEMORY_S = 600.0


class Roster:
    def __init__(self, particles: int, rng: np.random.Generator) -> None:
        self.targets: list[Target] = []
        self.rng = rng
        self._particles = particles
        self._ids = itertools.count(1)
        self._crowded_since: dict[Target, float] = {}

    def add(self, direction: Array, spread: Array, time: float, mirror: Array | None = None) -> Target:
        self.targets.append(
            Target(Cloud.around(direction, spread, self._particles, time, self.rng), time, mirror)
        )
        return self.targets[-1]

    def review(self, time: float, ambiguity: Ambiguity, settings: TargetSettings) -> None:
        for target in self.targets:
            target.fade(time, settings.patience_s)
        if len(self.targets) > 1:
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

    def _drop_doubles(self, time: float, ambiguity: Ambiguity) -> None:
        centres = np.array([target.cloud.centre for target in self.targets])
        level = normalised(centres[:, :2])
        # What sounds from straight above or below another is its echo in the ceiling or the floor.
        close = (ambiguity.apart(centres[:, None], centres) < _SAME) | (
            level @ level.T > math.cos(_SAME_AZIMUTH)
        )
        pairs = [(self.targets[i], self.targets[j]) for i, j in np.argwhere(close).tolist() if i < j]
        crowded_since = {}
        for pair in pairs:
            weaker, stronger = sorted(pair, key=lambda t: (t.seen_at, t.exists > 0, t.proof))
            is_other_kind = weaker.is_device and not stronger.is_device and weaker.proof > 30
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
            if other.id is None or idle < 0 or time - other.seen_at < 0.5 or other.is_device:
                return math.inf
            reach = min(math.radians(20) + other.cloud.speed * min(idle, 1), math.radians(40))
            return float(ambiguity.apart(other.cloud.centre, target.cloud.centre)) / reach

        earlier = min(self.targets, key=misfit)
        if misfit(earlier) < 1:
            target.succeed(earlier)
            self.targets.remove(earlier)
        else:
            target.id = next(self._ids)
