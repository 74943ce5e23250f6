"""What is known of one possible source, apart from its particles."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from av_localization.core.geometry import Array, Pose
from av_tracker.filters.default.cues.appearance import Appearance
from av_tracker.filters.default.states import CLUTTER, EXISTS, ROBOT


@dataclass(eq=False)
class Anchor:
    """Where a source was heard, and how the array was turned, before the array's present turn."""

    direction: Array
    pose: Pose
    mirror: Array | None
    """The direction that sounded the same, unless that has been ruled out."""
    mirror_log_odds: float = -1.0
    tests: int = 0


@dataclass(eq=False)
class Bernoulli:
    """A source that may exist."""

    belief: Array
    """Over `STATES`."""
    born_at: float
    label: int | None = None
    """Its id, from when it more likely exists than not."""
    previous: tuple[Array, Array] | None = None
    """Its belief one step ago, in the light of this step too, and its mean angles then."""
    azimuth: float = 0.0
    """Where it was last heard or seen."""
    voiced: bool = False
    """Whether the voice detector has ever found speech at it."""
    heard_at: float = -math.inf
    seen_at: float = -math.inf

    shares: Array = field(default_factory=lambda: np.zeros(2, np.float32))
    """Its fresh and its steady snapshots of late, for each diffuse one."""
    best_share: float = 0.0
    strength: float = 1.5
    """Its usual strength while it sounds."""
    clutter: float | None = None
    """The mean strength that its direction has while it is silent; at first that of the room."""
    silent_steps: float = 3.0
    """How many steps `clutter` rests on."""
    history: Array = field(default_factory=lambda: np.zeros(15))
    """The log of its snapshots in each of the last blocks."""
    anchor: Anchor | None = None
    unambiguous: bool = False
    """Whether its mirror image has been ruled out."""

    face_id: int | None = None
    distance: float = math.nan
    misses: Array = field(default_factory=lambda: np.zeros(3))
    """How many searches of each sort have covered it in vain since it was last seen."""
    mouth: tuple[float, float] = (-math.inf, math.nan)
    """When its mouth's opening was last read, and that opening."""
    mouth_level: float = math.nan
    resting_level: float = math.nan
    """How much its mouth changed in this step, and how much it does while there is no sound."""
    turn: tuple[float, float] | None = None
    """When its face was last read, and how far it has lately been turned from the camera."""
    appearance: Appearance = field(default_factory=Appearance)
    doubled_s: float = 0.0
    """How long it has seemed to be a double of another."""

    @property
    def existence(self) -> float:
        return float(self.belief @ EXISTS)

    @property
    def reality(self) -> float:
        """The probability that it is no clutter: it exists, or is the robot's own."""
        return 1 - float(self.belief @ CLUTTER)

    @property
    def is_own(self) -> bool:
        return bool(self.belief @ ROBOT > 0.5)

    @property
    def active_at(self) -> float:
        return max(self.heard_at, self.seen_at, self.born_at)

    @property
    def has_face(self) -> bool:
        return self.seen_at > -math.inf

    @property
    def examined(self) -> bool:
        """Whether the camera has found its head, or has searched its place well."""
        return self.has_face or bool(self.misses.sum() > 1.5)

    def probability(self, states: Array) -> float:
        """Of those states, given that it exists."""
        return float(self.belief @ (states & EXISTS) / (self.belief @ EXISTS + 1e-300))
