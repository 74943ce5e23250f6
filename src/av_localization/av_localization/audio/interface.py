"""The interface of sound stages, and the choice among them."""

from typing import Protocol

from av_localization.audio.block import Block
from av_localization.config.plugins import load_class
from av_localization.config.rig import Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import SoundEvidence

_SOUND_STAGES = {
    "default": "av_localization.audio.default:OnsetStage",
    "asoh": "av_localization.audio.asoh:CovarianceStage",
    "gatica-perez": "av_localization.audio.gatica_perez:DelayStage",
}


class SoundStage(Protocol):
    settings: SensorSettings

    def process(self, block: Block) -> SoundEvidence: ...


def make_sound_stage(rig: Rig, settings: SensorSettings) -> SoundStage:
    """The rig must have an array."""
    return load_class("sound_stage", settings.sound_stage, _SOUND_STAGES)(rig, settings)
