"""Holds the head's poses against the way the picture itself turns."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.geometry import Array, Pose, lengths
from av_tracker.core.joint_scales import JointScales
from av_tracker.tf.joints import RADIAN
from av_tracker.tf.poses import PoseHistory

DELAYS = np.arange(-50, 71) / 100
"""How late the pictures may be, in seconds."""
NOTICEABLE_DELAY_S = 0.09

_MOVING = math.radians(0.4)
_ENOUGH_TO_TIME, _ENOUGH_TO_JUDGE = math.radians(6), math.radians(12)
_GOOD_FIT, _CLEAR_FIT, _BAD_FIT = 0.25, 0.35, 0.45
"""The share of the motion that the poses leave unexplained."""
_CLEARLY_BETTER = math.radians(1.5)
_DISTINCT_S = 0.06
_FIT_EVERY_S = 0.25
_WRONG_IN_A_ROW, _WRONG_WHILE_AWAITING_SOUND = 3, 12
"""So many fits pass before a fault is named, in which the right scales may yet be found."""

_OPPOSITE = (
    "The picture turns the opposite way to the head's angle. Make left positive, by frames.joint_scale or, "
    "where TF moves the head, by the joint's axis; or check the camera's roll and that it does not mirror."
)
_MIRRORED = (
    "The picture turns the opposite way to the head's angle and to the sounds, so it is mirrored or upside "
    "down. Switch off the camera's mirroring, or give its roll in camera.rpy_deg."
)
_PICTURE_STANDS = (
    "The head's pose turns, but the picture hardly does. Check that the camera is on the head and not "
    "frozen, and that the angle is the head's, and in radians in joint_states."
)
_POSE_STANDS = (
    "The picture turns, but the head's pose hardly does, so directions turn with the robot. Give the head's "
    "angle in head.csv, joint_states or TF; on a base that drives, set frames.tracking to odom."
)


class HeadMotion:
    """Rotations are vectors in the camera's frame, and are summed over time as if they were small."""

    def __init__(self, poses: PoseHistory | None = None, memory_s: float = 12.0) -> None:
        """Given `poses`, it corrects the units and signs of their joints."""
        self._poses, self._memory_s = poses, memory_s
        self._scales = poses and JointScales(poses.joints)
        self._read_with = poses and poses.joints.scales
        self._wrong_in_a_row, self._awaits_sound = 0, False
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
        self.refutations = 0
        """How many more of the fits so far have refuted the poses than have borne them out."""
        self.refuted_by = ""
        """What the latest of those found, even if it is too soon to call it a fault."""

    @property
    def pictures_mislead(self) -> bool:
        """A camera that stood may have been frozen, and may recover before the head turns again."""
        stood = self.disagreement == _PICTURE_STANDS and self._posed[-1][0] - self._moved_at < self._memory_s
        return stood or self.disagreement == _MIRRORED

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

    def hear(self, sound: SoundEvidence) -> None:
        if self._scales:
            self._scales.hear(sound)

    def take(self, time: float, camera: Pose, sights: Sequence[SightEvidence]) -> None:
        """The camera in the tracking frame at `time`, which only grows, and the pictures that have come."""
        if self._poses and self._read_with != self._poses.joints.scales:
            self._read_with, self._pose = self._poses.joints.scales, None
            self.disagreement, self.refutations, self._wrong_in_a_row = "", 0, 0
            self._posed.clear()
            self._seen.clear()
        total = np.array(self._posed[-1][1:] if self._posed else (0.0, 0.0, 0.0))
        if self._pose and not np.array_equal(self._pose.rotation, camera.rotation):
            turn = Rotation.from_matrix(self._pose.rotation.T @ camera.rotation).as_rotvec()
            total += turn
            self._moved_at = time if math.hypot(*turn) > _MOVING else self._moved_at
        self._pose = camera
        self._posed.append((time, *total.tolist()))
        for sight in sights:
            if sight.picture_motion:
                self._seen.append((sight.time, *sight.picture_motion))
                self._moved_at = time if math.hypot(*sight.picture_motion[1:]) > _MOVING else self._moved_at
        for history, kept_s in ((self._posed, self._memory_s + 2), (self._seen, self._memory_s)):
            while history and history[0][0] < time - kept_s:
                history.popleft()
        news = time - self._moved_at < 1 or self._awaits_sound
        if self._seen and news and time - self._fitted_at > _FIT_EVERY_S:
            self._fitted_at, self._awaits_sound = time, False
            self._fit(time)

    def _fit(self, now: float) -> None:
        samples, poses = np.array(self._seen), np.array(self._posed)
        seen, posed = samples[:, 2:], _over_spans(poses[:, 0], poses[:, 1:], samples)
        errors = _errors(seen, posed)
        costs, motion = errors.sum(axis=1), lengths(seen).sum()
        best = costs.argmin()
        rival = costs[np.abs(DELAYS - DELAYS[best]) >= _DISTINCT_S].min()
        if motion > _ENOUGH_TO_TIME and costs[best] < min(_GOOD_FIT * motion, rival - _CLEARLY_BETTER):
            self.delay = float(DELAYS[best])

        # Only where the poses are known for every delay.
        ends, spans = samples[:, :2].T
        settled = (ends - spans - DELAYS[-1] >= poses[0, 0]) & (ends - DELAYS[0] <= now)
        best = errors[:, settled].sum(axis=1).argmin()
        used = settled & (errors[best] > 0)
        motion = max(lengths(seen[used]).sum(), lengths(posed[best, used]).sum())
        if motion <= _ENOUGH_TO_JUDGE:
            return
        if errors[best, used].sum() <= _BAD_FIT * motion:
            self.disagreement, self._wrong_in_a_row = "", 0
            self.refutations -= 1
            return
        cause = _describe(seen[settled], posed[:, settled])
        by_joints = bool(self._poses and self._poses.moved_by_joints)
        if by_joints and not (cause := self._rescale(poses[:, 0], samples[settled], cause)):
            return
        # Without an angle, tracks are still right in the frame of the robot that turns.
        if by_joints or cause != _POSE_STANDS:
            self.refutations, self.refuted_by = self.refutations + 1, cause
        self._wrong_in_a_row += 1
        patience = _WRONG_WHILE_AWAITING_SOUND if self._awaits_sound else _WRONG_IN_A_ROW
        if self._wrong_in_a_row >= patience or self.disagreement:
            self.disagreement = cause

    def _rescale(self, times: Array, samples: Array, cause: str) -> str:
        """Give the joints the scales that explain the picture, if some do. Returns what is still wrong."""
        assert self._poses and self._scales
        seen, mount = samples[:, 2:], self._poses.camera_mount(times[-1])
        if not mount or (motion := lengths(seen).sum()) < _ENOUGH_TO_TIME:
            return cause

        def misfit(totals: Array) -> float:
            return float(_errors(seen, _over_spans(times, totals, samples)).sum(axis=1).min())

        scales = self._scales.search(times, mount.rotation, misfit, _CLEAR_FIT * motion)
        if scales is None:
            return cause
        if scales[0] * self._poses.joints.scales[0] < 0 and not (agrees := self._scales.sound_agrees(scales)):
            self._awaits_sound = agrees is None
            return _OPPOSITE if agrees is None else _MIRRORED
        self._poses.joints.rescale(scales)
        return ""


def _over_spans(times: Array, totals: Array, samples: Array) -> Array:
    """(delays, N, 3) by how much summed rotations grow over the span of each sample."""
    ends = samples[:, 0] - DELAYS[:, None]
    starts = ends - samples[:, 1]
    return np.stack([np.interp(ends, times, axis) - np.interp(starts, times, axis) for axis in totals.T], -1)


def _errors(seen: Array, posed: Array) -> Array:
    """Zero where neither moves."""
    return lengths(seen - posed) * (np.maximum(lengths(posed), lengths(seen)) > _MOVING)


def _describe(seen: Array, posed: Array) -> str:
    """For rotations (N, 3) of the picture, and (delays, N, 3) of the poses."""
    sizes = np.sqrt(np.sum(posed**2, axis=(1, 2)) * np.sum(seen**2))
    correlations = np.sum(posed * seen, axis=(1, 2)) / np.maximum(sizes, 1e-12)
    best = np.abs(correlations).argmax()
    correlation, ratio = correlations[best], np.linalg.norm(seen) / (np.linalg.norm(posed[best]) + 1e-12)
    if abs(correlation) > 0.8 and 0.7 < ratio / RADIAN < 1.4:
        return (
            "The picture turns 57 times as far as the head's angle says, so that is in radians. "
            "In head.csv, call its column yaw_rad."
        )
    if ratio > 5:
        return _POSE_STANDS
    if ratio < 0.2:
        return _PICTURE_STANDS
    if correlation < -0.8:
        return _OPPOSITE
    if correlation > 0.8:
        return (
            f"The picture turns {ratio:.1f} times as far as the head's angle says. "
            "Check the camera's field of view, and the angle's scale (frames.joint_scale)."
        )
    return (
        "The picture does not turn as the head's pose does. Check that every joint of the head is given "
        "(frames.joint, frames.tilt_joint or TF), and the camera's pose and clock. "
        "On a base that drives, set frames.tracking to odom."
    )
