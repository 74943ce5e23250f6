"""Angles, directions and rigid transforms.

As in REP-103, x points ahead, y to the left and z upwards. A positive azimuth is to the left of x, and a
positive elevation is above the horizon. Angles are in radians unless a name ends in `_deg`.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Array: TypeAlias = NDArray[Any]
Angle = TypeVar("Angle", float, Array)

ASSUMED_DISTANCE_M = 1.5
"""How far away a source is taken to be until a picture tells, since sound gives only its direction."""


def wrap(angle: Angle) -> Angle:
    """The same angle within [-π, π)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def unit_vectors(azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> Array:
    """Directions (..., 3) for angles that broadcast against each other."""
    level = np.cos(elevation)
    x = level * np.cos(azimuth)
    vectors = np.empty((*x.shape, 3), x.dtype)
    vectors[..., 0], vectors[..., 1], vectors[..., 2] = x, level * np.sin(azimuth), np.sin(elevation)
    return vectors


def angles(vectors: Array) -> tuple[Array, Array]:
    """Azimuth and elevation of vectors (..., 3) of any length."""
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def normalised(vectors: Array) -> Array:
    return vectors / np.maximum(lengths(vectors), 1e-12)[..., None]


def angle_between(a: Array, b: Array) -> Array:
    """The angle between unit vectors (..., 3)."""
    return np.arccos(np.clip(np.einsum("...i,...i->...", a, b), -1.0, 1.0))


@dataclass(frozen=True, eq=False)
class Pose:
    """Where a child frame is in its parent: parent point = rotation @ child point + translation (metres)."""

    rotation: Array = field(default_factory=lambda: np.eye(3))
    translation: Array = field(default_factory=lambda: np.zeros(3))

    @staticmethod
    def from_rpy(rpy: ArrayLike, translation: ArrayLike = (0.0, 0.0, 0.0)) -> Pose:
        """Roll, pitch and yaw about fixed axes, as in URDF. A positive pitch looks down."""
        return Pose(Rotation.from_euler("xyz", rpy).as_matrix(), np.asarray(translation, float))

    @staticmethod
    def from_quaternion(xyzw: ArrayLike, translation: ArrayLike = (0.0, 0.0, 0.0)) -> Pose:
        return Pose(Rotation.from_quat(xyzw).as_matrix(), np.asarray(translation, float))

    @property
    def quaternion(self) -> Array:
        """The rotation as x, y, z, w."""
        return Rotation.from_matrix(self.rotation).as_quat()

    def __matmul__(self, child: Pose) -> Pose:
        return Pose(self.rotation @ child.rotation, self.rotation @ child.translation + self.translation)

    def inverse(self) -> Pose:
        return Pose(self.rotation.T, -self.translation @ self.rotation)

    def angle_to(self, other: Pose) -> float:
        """How far the one is turned from the other."""
        return math.acos(min(max((float(np.vdot(self.rotation, other.rotation)) - 1) / 2, -1), 1))

    def apply(self, points: Array) -> Array:
        """Points (..., 3) of the child frame, in the parent's."""
        return points @ self.rotation.T + self.translation

    def rotate(self, directions: Array) -> Array:
        """Directions (..., 3) of the child frame, in the parent's."""
        return directions @ self.rotation.T
