"""The interface of filters, and the choice among them."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from av_localization.config.plugins import load_class
from av_localization.config.rig import Rig
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.geometry import Pose
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings

Sound = TypeVar("Sound", bound=SoundEvidence)
Sight = TypeVar("Sight", bound=SightEvidence)

_FILTERS = {
    "default": "av_tracker.filters.default.filter:MultiBernoulliFilter",
    "asoh": "av_tracker.filters.asoh.filter:JointFilter",
    "gatica-perez": "av_tracker.filters.gatica_perez.filter:ImportanceFilter",
}


@dataclass(frozen=True, eq=False)
class View(Generic[Sight]):
    """A picture's evidence, and the camera in the tracking frame when it was taken, if that is known."""

    sight: Sight
    camera_pose: Pose | None


@dataclass(frozen=True, eq=False)
class Scan:
    """One step's input. Either sensor may be absent; a view may be older than the previous scan."""

    time: float
    array_pose: Pose
    camera_pose: Pose | None
    sound: SoundEvidence | None
    views: tuple[View, ...]
    robot_speaking: bool = False

    def sound_of(self, kind: type[Sound]) -> Sound | None:
        """The sound evidence, if it is of this method's type."""
        return self.sound if isinstance(self.sound, kind) else None

    def views_of(self, kind: type[Sight]) -> list[View[Sight]]:
        """The views whose evidence is of this method's type."""
        return [view for view in self.views if isinstance(view.sight, kind)]


class Filter(Protocol):
    settings: Settings

    def step(self, scan: Scan) -> Estimate | None:
        """The estimate for this scan or, from a filter that looks one step ahead, for the one before."""

    def finish(self) -> Estimate | None:
        """The estimate that is still owed when the input ends."""


def make_filter(rig: Rig, settings: Settings) -> Filter:
    return load_class("filter", settings.filter, _FILTERS)(
        rig, settings, np.random.default_rng(settings.seed)
    )
