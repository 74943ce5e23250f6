"""The interface of sound and sight stages, and the choice among them."""

from pkgutil import resolve_name
from typing import Protocol

from av_localization.audio.block import Block
from av_localization.evidence import SightEvidence, SoundEvidence
from av_localization.inputs import Frame
from av_localization.rig import Rig
from av_localization.settings import SensorSettings

# Named rather than imported, so that a process loads only the libraries of the stage that it runs.
_SOUND_STAGES = {
    "default": "av_localization.audio.stage:OnsetStage",
    "asoh": "av_localization.audio.asoh:CovarianceStage",
    "gatica-perez": "av_localization.audio.gatica_perez:DelayStage",
}
_SIGHT_STAGES = {
    "default": "av_localization.vision.stage:FaceStage",
    "asoh": "av_localization.vision.asoh:SkinStage",
    "gatica-perez": "av_localization.vision.gatica_perez:PixelStage",
}


class SoundStage(Protocol):
    settings: SensorSettings

    def hear(self, block: Block) -> SoundEvidence: ...


class SightStage(Protocol):
    settings: SensorSettings

    def listen(self, sound: SoundEvidence) -> None:
        """Learn where to look closely."""

    def see(self, frame: Frame) -> SightEvidence | None:
        """None for a picture that is passed over."""


def make_sound_stage(rig: Rig, settings: SensorSettings) -> SoundStage:
    """The rig must have an array."""
    return resolve_name(_SOUND_STAGES[settings.sound_stage])(rig, settings)


def make_sight_stage(rig: Rig, settings: SensorSettings) -> SightStage:
    return resolve_name(_SIGHT_STAGES[settings.sight_stage])(rig, settings)
