"""The interface of sight stages, and the choice among them."""

from typing import Protocol

from av_localization.config.plugins import load_class
from av_localization.config.rig import Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.inputs import Frame

ORIENT_EVERY_S = 0.5
"""How often the camera's pose is asked which way is up."""

_SIGHT_STAGES = {
    "default": "av_localization.vision.default:FaceStage",
    "asoh": "av_localization.vision.asoh:SkinStage",
    "gatica-perez": "av_localization.vision.gatica_perez:PixelStage",
}


class SightStage(Protocol):
    settings: SensorSettings

    def cue(self, sound: SoundEvidence) -> None:
        """Learn where to look closely."""

    def process(self, frame: Frame) -> SightEvidence | None:
        """None for a picture that is passed over."""


def make_sight_stage(rig: Rig, settings: SensorSettings) -> SightStage:
    return load_class("sight_stage", settings.sight_stage, _SIGHT_STAGES)(rig, settings)
