"""How Jazzy's `joint_trajectory_controller` turns trajectories of positions into commands, by default."""

from collections.abc import Sequence

import numpy as np

from av_localization.core.geometry import Array


class TrajectoryController:
    """A new trajectory replaces the old. It leads to its first point from the *measured* angles."""

    def __init__(self) -> None:
        self._times: Array = np.empty(0)
        self._points: Array = np.empty((0, 0))

    def start(self, now: float, measured: Array, times: Sequence[float], points: Array) -> None:
        """`points` (n, joints) are due at `times`. One that is empty, out of order or over is rejected."""
        if len(times) == 0 or (np.diff(times) <= 0).any() or times[-1] < now or not np.isfinite(points).all():
            return
        self._times, self._points = np.asarray(times), points
        if times[0] > now:
            self._times, self._points = np.append(now, times), np.vstack([measured, points])

    def sample(self, time: float) -> Array | None:
        """The command of the control cycle that ends at `time`; None before the first trajectory."""
        if not len(self._times):
            return None
        return np.array([np.interp(time, self._times, joint) for joint in self._points.T])
