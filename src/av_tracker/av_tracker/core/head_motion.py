"""Holds the head's poses against the way the picture itself turns."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from av_localization.core.evidence import SightEvidence
from av_localization.core.geometry import Array, Pose, lengths

DELAYS = np.arange(-50, 71) / 100
"""How late the pictures may be, in seconds."""
NOTICEABLE_DELAY_S = 0.09

_MOVING = math.radians(0.4)
_ENOUGH_TO_TIME, _ENOUGH_TO_JUDGE = math.radians(6), math.radians(12)
_GOOD_FIT, _BAD_FIT = 0.25, 0.45
"""The share of the motion that the poses leave unexplained."""
_CLEARLY_BETTER = math.radians(1.5)
_DISTINCT_S = 0.06
_FIT_EVERY_S = 0.25
_RADIAN = math.degrees(1)


class HeadMotion:
    """Rotations are vectors in the camera's frame, and are summed over time as if they were small."""

    def __init__(self, memory_s: float = 12.0) -> None:
        self._memory_s = memory_s
        self._posed: deque[tuple[float, ...]] = deque()
        """A time, and all the rotation of the poses up to then."""
        self._seen: deque[tuple[float, ...]] = deque()
        """A time, a span before it, and the picture's rotation over that span."""
        self._pose: Pose | None = None
        self._moved_at = self._fitted_at = -math.inf
        self.delay: float | None = None
        """How late the pictures are against the poses, once a start or a stop of the head has shown it."""
        self.disagreement = ""
        """How the picture contradicts the poses, and the remedy. It stands until the next turn."""

    @property
    def correction(self) -> float:
        """What to take off a picture's time to find its pose."""
        return self.delay if self.delay and abs(self.delay) >= NOTICEABLE_DELAY_S else 0.0

    @property
    def faults(self) -> list[str]:
        if self.disagreement or not self.correction:
            return [self.disagreement] if self.disagreement else []
        return [
            f"The pictures are {abs(self.correction):.2f} s {'late' if self.correction > 0 else 'early'} "
            f"against the head's turns. Add {self.correction:.2f} s to camera.delay_s in the rig."
        ]

    def take(self, time: float, camera: Pose, sights: Sequence[SightEvidence]) -> None:
        """The camera in the tracking frame at `time`, which only grows, and the pictures that have come."""
        total = np.array(self._posed[-1][1:] if self._posed else (0.0, 0.0, 0.0))
        if self._pose and not np.array_equal(self._pose.rotation, camera.rotation):
            turn = Rotation.from_matrix(self._pose.rotation.T @ camera.rotation).as_rotvec()
            total += turn
            self._moved_at = time if math.hypot(*turn) > _MOVING else self._moved_at
        self._pose = camera
        self._posed.append((time, *total.tolist()))
        for sight in sights:
            if sight.motion:
                self._seen.append((sight.time, *sight.motion))
                self._moved_at = time if math.hypot(*sight.motion[1:]) > _MOVING else self._moved_at
        for history, kept_s in ((self._posed, self._memory_s + 2), (self._seen, self._memory_s)):
            while history and history[0][0] < time - kept_s:
                history.popleft()
        if self._seen and time - self._moved_at < 1 and time - self._fitted_at > _FIT_EVERY_S:
            self._fitted_at = time
            self._fit(time)

    def _fit(self, now: float) -> None:
        samples, poses = np.array(self._seen), np.array(self._posed)
        ends, seen = samples[:, 0] - DELAYS[:, None], samples[:, 2:]
        starts = ends - samples[:, 1]
        posed = np.stack(
            [
                np.interp(ends, poses[:, 0], axis) - np.interp(starts, poses[:, 0], axis)
                for axis in poses.T[1:]
            ],
            axis=-1,
        )
        moving = np.maximum(lengths(posed), lengths(seen)) > _MOVING
        errors = lengths(seen - posed) * moving
        costs, motion = errors.sum(axis=1), lengths(seen).sum()
        best = costs.argmin()
        rival = costs[np.abs(DELAYS - DELAYS[best]) >= _DISTINCT_S].min()
        if motion > _ENOUGH_TO_TIME and costs[best] < min(_GOOD_FIT * motion, rival - _CLEARLY_BETTER):
            self.delay = float(DELAYS[best])

        # Only where the poses are known for every delay.
        settled = (starts[-1] >= poses[0, 0]) & (ends[0] <= now)
        best = errors[:, settled].sum(axis=1).argmin()
        used = settled & moving[best]
        motion = max(lengths(seen[used]).sum(), lengths(posed[best, used]).sum())
        if motion > _ENOUGH_TO_JUDGE:
            wrong = errors[best, used].sum() > _BAD_FIT * motion
            self.disagreement = _describe(seen[settled], posed[:, settled]) if wrong else ""


def _describe(seen: Array, posed: Array) -> str:
    """For rotations (N, 3) of the picture, and (delays, N, 3) of the poses."""
    sizes = np.sqrt(np.sum(posed**2, axis=(1, 2)) * np.sum(seen**2))
    correlations = np.sum(posed * seen, axis=(1, 2)) / np.maximum(sizes, 1e-12)
    best = np.abs(correlations).argmax()
    correlation, ratio = correlations[best], np.linalg.norm(seen) / (np.linalg.norm(posed[best]) + 1e-12)
    if abs(correlation) > 0.8 and 0.7 < ratio / _RADIAN < 1.4:
        return (
            "The picture turns 57 times as far as the head's angle says, so that is in radians. "
            "In head.csv, call its column yaw_rad."
        )
    if correlation < -0.8:
        return (
            "The picture turns the opposite way to the head's angle. Change the angle's sign, so that left "
            "is positive, or check the camera's roll and that its picture is not mirrored."
        )
    if ratio > 5:
        return (
            "The picture turns, but the head's pose hardly does. Give the head's angle in head.csv, "
            "joint_states or TF; on a base that drives, set frames.tracking to odom."
        )
    if ratio < 0.2:
        return (
            "The head's pose turns, but the picture hardly does. Check that the angle is the head's, and in "
            "radians in joint_states, and that the camera is on the head and not frozen."
        )
    if correlation > 0.8:
        return (
            f"The picture turns {ratio:.1f} times as far as the head's angle says. "
            "Check the angle's scale and the camera's field of view."
        )
    return (
        "The picture does not turn as the head's pose does. Check that every joint of the head is given "
        "(frames.joint, frames.tilt_joint or TF), and the camera's pose and clock."
    )
