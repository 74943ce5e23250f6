"""What the tracker says. Everything is in the tracking frame."""

import math
from dataclasses import dataclass, field

import numpy as np

from av_localization.core.geometry import Array, Pose, unit_vectors

YES = 0.5
"""A probability of this or more is a yes."""
_UNKNOWN = np.broadcast_to(np.nan, (3, 3))


@dataclass(frozen=True, eq=False)
class Track:
    """One target. Angles are in radians, seen from the array's centre, along the tracking frame's axes."""

    id: int
    azimuth: float
    elevation: float
    p_exists: float
    p_sounding: float
    p_human: float
    p_speech: float
    """How likely it is to be a person who is talking now."""
    azimuth_std: float = math.nan
    elevation_std: float = math.nan
    distance: float = math.nan
    """Metres from the array's centre; NaN until known, as are the next three."""
    distance_std: float = math.nan
    position: Array = field(default_factory=lambda: _UNKNOWN[0])
    covariance: Array = field(default_factory=lambda: _UNKNOWN)
    seen: bool = False
    """Whether the camera has had a look at this target, so that `p_human` rests on more than its sound."""
    p_facing: float = math.nan
    """How likely it is to face the robot; NaN while its head is not in view."""
    in_view: bool = False
    """Whether the camera shows its head now."""

    @property
    def direction(self) -> Array:
        return unit_vectors(self.azimuth, self.elevation)

    @property
    def is_person(self) -> bool:
        return min(self.p_exists, self.p_human) >= YES

    @property
    def speaking(self) -> bool:
        return self.p_exists >= YES and self.p_speech >= YES


@dataclass(frozen=True)
class Head:
    """The outline, an ellipse in pixels, of whoever speaks or spoke last, in the picture at `time`."""

    time: float
    u: float
    v: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Estimate:
    """The state of the room at `time`."""

    time: float
    array_pose: Pose
    camera_pose: Pose | None = None
    tracks: tuple[Track, ...] = ()
    speaker_id: int | None = None
    """The track of whoever speaks or spoke last."""
    heads: tuple[Head, ...] = ()
    """One for each picture since the last estimate in which the speaker's head is known."""
    merged: tuple[tuple[int, int], ...] = ()
    """Pairs of ids that have just turned out to be one target: that which ends, and that which goes on."""
