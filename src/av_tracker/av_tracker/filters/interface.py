"""The interface of filters, and the choice among them."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

import numpy as np

from av_localization.evidence import SightEvidence, SoundEvidence
from av_localization.geometry import Pose
from av_localization.rig import Rig
from av_tracker.estimates import Estimate
from av_tracker.settings import Settings

_FILTERS = {
    "default": "av_tracker.filters.default.filter:TargetFilter",
    "asoh": "av_tracker.filters.asoh:JointFilter",
    "gatica-perez": "av_tracker.filters.gatica_perez:ImportanceFilter",
}


@dataclass(frozen=True, eq=False)
class View:
    """A picture's evidence, and the camera in the tracking frame when it was taken, if that is known."""

    sight: SightEvidence
    camera_pose: Pose | None


@dataclass(frozen=True, eq=False)
class Moment:
    """One step's input. Either sensor may be absent; a view may be older than the previous moment."""

    time: float
    array_pose: Pose
    camera_pose: Pose | None
    sound: SoundEvidence | None
    views: tuple[View, ...]
    robot_speaking: bool = False


class Filter(Protocol):
    settings: Settings

    def step(self, moment: Moment) -> Estimate | None:
        """The estimate for this moment or, from a filter that looks one step ahead, for the one before."""

    def finish(self) -> Estimate | None:
        """The estimate that is still owed when the input ends."""


def make_filter(rig: Rig, settings: Settings) -> Filter:
    return resolve_name(_FILTERS[settings.filter])(rig, settings, np.random.default_rng(settings.seed))
