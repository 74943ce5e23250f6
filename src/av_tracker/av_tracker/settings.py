"""Every setting of a run."""

from av_localization.declaration import setting
from av_localization.settings import Family, SensorSettings
from av_tracker.attention.settings import AttentionSettings
from av_tracker.filters.default.settings import TargetSettings
from av_tracker.frame_settings import BagSettings, FrameSettings
from av_tracker.paper_settings import AsohSettings, GaticaPerezSettings
from av_tracker.voices.settings import VoiceSettings


class Settings(SensorSettings):
    filter: Family = setting("default", "Which particle filter runs")
    seed: int = setting(0, "The same input and seed give the same output", ge=0)
    frames: FrameSettings = FrameSettings()
    bag: BagSettings = BagSettings()
    targets: TargetSettings = TargetSettings()
    asoh: AsohSettings = AsohSettings()
    gatica_perez: GaticaPerezSettings = GaticaPerezSettings()
    voices: VoiceSettings = VoiceSettings()
    attention: AttentionSettings = AttentionSettings()

    @property
    def needs_pixels(self) -> bool:
        """Whether the filter reads the picture itself, so that the stages must run in its process."""
        return self.filter == "gatica-perez"
