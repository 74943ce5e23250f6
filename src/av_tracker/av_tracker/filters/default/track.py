"""What is known of one possible source, apart from its particles."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from av_localization.core.geometry import Array, Pose
from av_tracker.filters.default.belief import Belief
from av_tracker.filters.default.cues.appearance import NO_LOOK, Appearance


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
class Levels:
    """How strongly a direction has sounded. They rest on the snapshots alone, and on no verdict."""

    last: float = 0.0
    recent: float = 0.0
    lately: float = 0.0
    """Its strength in the last block, over half a second and over three seconds."""
    best: float = 0.0
    """The highest `recent`, which fades over twenty seconds."""
    steady: float = 0.0
    """The strength of its steady snapshots over a second."""
    shares: tuple[float, float] = (0.0, 0.0)
    """Its fresh and its steady snapshots of late, for each diffuse one."""
    best_share: float = 0.0
    history: list[float] = field(default_factory=lambda: [0.0] * 15)
    """The log of its snapshots in each of the last blocks."""
    blocks: int = 0

    def take(self, strength: float, steady: float, shares: list[float]) -> None:
        self.last, self.blocks = strength, self.blocks + 1
        self.recent += 0.2 * (strength - self.recent)
        self.lately += max(0.03, 1 / (self.blocks + 5)) * (strength - self.lately)
        self.best = max(0.995 * self.best, self.recent)
        self.steady += 0.1 * (steady - self.steady)
        self.shares = 0.7 * self.shares[0] + 0.3 * shares[0], 0.7 * self.shares[1] + 0.3 * shares[1]
        self.best_share = 0.999 * max(self.best_share, shares[0])


@dataclass(eq=False)
class Bernoulli:
    """A source that may exist."""

    belief: Belief
    born_at: float
    label: int | None = None
    """Its id, from when it more likely exists than not."""
    previous: tuple[Belief, Array] | None = None
    """Its belief one step ago, in the light of this step too, and its mean angles then."""
    azimuth: float = 0.0
    """Where it was last heard or seen."""
    voiced: bool = False
    """Whether the voice detector has ever found speech at it."""
    heard_at: float = -math.inf
    played_s: float = 0.0
    """For how long it has been heard clearly while it was taken for a device."""
    seen_at: float = -math.inf
    spell: tuple[float, float] = (-math.inf, -math.inf)
    """When its latest sound without a long pause began, and when it last sounded."""
    airtime_s: float = 0.0
    overlapped_s: float = 0.0
    """For how long it has sounded lately, and how much of that was over somebody who had sounded less."""

    levels: Levels = field(default_factory=Levels)
    anchor: Anchor | None = None
    unambiguous: bool = False
    """Whether its mirror image has been ruled out."""

    face_id: int | None = None
    was_cut: bool = False
    """Whether a cut has ever taken its face."""
    distance: float = math.nan
    misses: list[float] = field(default_factory=lambda: [0.0] * 3)
    """How many searches of each sort have covered it in vain since it was last seen."""
    mouth_level: float = math.nan
    resting_level: float = math.nan
    """How much its mouth changed in this step, and how much it does while there is no sound."""
    parting: float = 0.0
    """From -1 to 1, as its lips were closing or parting when they were last read."""
    turn: tuple[float, float] | None = None
    """When its face was last read, and how far it has lately been turned from the camera."""
    appearance: Appearance = NO_LOOK
    latest: Appearance = NO_LOOK
    """Its appearance over the last few looks, until the labels have been checked against that."""
    lost_at: float = -math.inf
    """When it was last seen, if it has been found again since that check."""
    doubled_s: float = 0.0
    """How long it has seemed to be a double of another."""

    @property
    def is_own(self) -> bool:
        return self.belief.own > 0.5

    @property
    def active_at(self) -> float:
        return max(self.heard_at, self.seen_at, self.born_at)

    @property
    def has_face(self) -> bool:
        return self.seen_at > -math.inf

    @property
    def examined(self) -> bool:
        """Whether the camera has found its head, or has searched its place well."""
        return self.has_face or sum(self.misses) > 1.5
