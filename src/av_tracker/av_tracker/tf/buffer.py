"""A TF tree with a short history."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Set

import numpy as np

from av_localization.core.geometry import Pose
from av_localization.core.inputs import Transform
from av_localization.core.time import went_back

HISTORY_S = 5.0
EXTRAPOLATION_S = 0.2
MAX_FRAMES = 2000

_MAX_SAMPLES = 2000
_SPEED_BASELINE_S = 0.035
_HINGE_PLAY_M = 0.005


class PoseSeries:
    """The recent poses of one frame in its parent."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self._poses: list[Pose] = []

    def add(self, time: float, pose: Pose) -> None:
        self.rewind(time)
        index = bisect_left(self.times, time)
        same = slice(index, bisect_right(self.times, time))
        self.times[same], self._poses[same] = [time], [pose]
        if self.times[0] < time - HISTORY_S or len(self.times) > _MAX_SAMPLES:
            # One sample from before the span stays, for a publisher that speaks only when the head moves.
            old = max(bisect_left(self.times, time - HISTORY_S) - 1, len(self.times) - _MAX_SAMPLES)
            del self.times[:old], self._poses[:old]

    def rewind(self, time: float) -> None:
        """Forget a past that lies well after `time`."""
        if self.times and went_back(time, self.times[-1]):
            self.times, self._poses = [], []

    def at(self, time: float) -> Pose:
        """Between samples the pose is interpolated. After the last it moves on briefly, and stays there."""
        times, poses = self.times, self._poses
        after = bisect_left(times, time)
        if after == 0:
            return poses[0] if poses else Pose()
        if after < len(times):
            before = after - 1
        else:
            # Two samples that are close together would give a speed that is mostly jitter.
            after, before = after - 1, bisect_left(times, times[-1] - _SPEED_BASELINE_S) - 1
            if before < 0 or times[-1] - times[before] > 1.5 * EXTRAPOLATION_S:
                return poses[-1]
            time = min(time, times[-1] + EXTRAPOLATION_S)
        return _blend(poses[before], poses[after], (time - times[before]) / (times[after] - times[before]))


def _blend(a: Pose, b: Pose, share: float) -> Pose:
    """The rotation nearest to a blend of two lies on the short way between them, so no angle wraps."""
    if abs(share - 1) < 1e-4:
        return b
    left, _, right = np.linalg.svd(a.rotation + share * (b.rotation - a.rotation))
    return Pose(left @ right, a.translation + share * (b.translation - a.translation))


class TransformBuffer:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._edges: dict[str, Pose | PoseSeries] = {}
        self._pivots: dict[str, list[float]] = {}

    @property
    def parents(self) -> Mapping[str, str]:
        return self._parents

    @property
    def hinges(self) -> Set[str]:
        """The frames that may turn but have never left their place in their parent, as a neck does."""
        return self._pivots.keys()

    def is_static(self, frame: str) -> bool:
        return not isinstance(self._edges.get(frame), PoseSeries)

    def add(self, edge: Transform) -> bool:
        """Whether this changed the tree's shape or its hinges. An edge that would close a loop is ignored."""
        known = self._edges.get(edge.child)
        changed = self._parents.get(edge.child) != edge.parent or isinstance(known, Pose) != edge.static
        if changed:
            if edge.child in self.lineage(edge.parent):
                return False
            if known is None and len(self._edges) >= MAX_FRAMES:
                self._drop_stalest()
            self._parents[edge.child] = edge.parent
            self._edges[edge.child] = known = PoseSeries()
            self._pivots[edge.child] = edge.pose.translation.tolist()
        pivot = self._pivots.get(edge.child)
        if pivot and (edge.static or math.dist(pivot, edge.pose.translation.tolist()) > _HINGE_PLAY_M):
            del self._pivots[edge.child]
            changed = True
        if isinstance(known, PoseSeries) and not edge.static:
            known.add(edge.time, edge.pose)
        else:
            self._edges[edge.child] = edge.pose
        return changed

    def _drop_stalest(self) -> None:
        """Frames that come and go, such as those of people, must not pile up."""

        def last_heard(frame: str) -> float:
            edge = self._edges[frame]
            return max(edge.times, default=-np.inf) if isinstance(edge, PoseSeries) else np.inf

        frame = min(self._edges, key=last_heard)
        del self._edges[frame], self._parents[frame]
        self._pivots.pop(frame, None)

    def rewind(self, time: float) -> None:
        for edge in self._edges.values():
            if isinstance(edge, PoseSeries):
                edge.rewind(time)

    def lineage(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to its root."""
        frames = [frame]
        while frames[-1] in self._parents:
            frames.append(self._parents[frames[-1]])
        return frames

    def linked(self, a: str, b: str) -> bool:
        return self.lineage(a)[-1] == self.lineage(b)[-1]

    def motions(self, frame: str, base: str) -> dict[str, PoseSeries]:
        """The moving edges between two linked frames, by their child frame."""
        between = [name for side in self._path(frame, base) for name in side]
        return {name: edge for name in between if isinstance(edge := self._edges[name], PoseSeries)}

    def pose(self, frame: str, base: str, time: float) -> Pose:
        """`frame` in `base`. They must be linked."""
        up, down = self._path(frame, base)
        return self._chain(down, time).inverse() @ self._chain(up, time) if down else self._chain(up, time)

    def _path(self, frame: str, base: str) -> tuple[list[str], list[str]]:
        """Each frame's lineage below the nearest ancestor that they share."""
        up, down = self.lineage(frame), self.lineage(base)
        while up and down and up[-1] == down[-1]:
            del up[-1], down[-1]
        return up, down

    def _chain(self, frames: list[str], time: float) -> Pose:
        total = None
        for frame in frames:
            edge = self._edges[frame]
            pose = edge.at(time) if isinstance(edge, PoseSeries) else edge
            total = pose if total is None else pose @ total
        return total or Pose()
