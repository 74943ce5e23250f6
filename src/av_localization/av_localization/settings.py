"""The settings of the sound and sight stages."""

from typing import Literal

from av_localization.declaration import Section, setting
from av_localization.input_settings import AudioSettings
from av_localization.paper_settings import AsohStageSettings, GaticaPerezStageSettings
from av_localization.ros.capture_settings import CaptureSettings

Family = Literal["default", "asoh", "gatica-perez"]


class SoundSettings(Section):
    voice_detector: bool = setting(
        True, "Listen for voices. Without it, only those who are seen count as human"
    )
    voice_duty: float = setting(
        1.0, "The most of the time that the detector spends on one source", gt=0, le=1
    )


class SightSettings(Section):
    rate_hz: float = setting(15.0, "Pictures examined each second, at most", "Hz", live=True, gt=0, le=120)
    search_hz: float = setting(3.0, "Searches for new faces each second", "Hz", live=True, gt=0, le=30)
    look_at_sounds: bool = setting(True, "Look closely where a sound has no face", live=True)
    lips: bool = setting(
        True, "Read lips, to tell a talker from a face with a loudspeaker behind it", live=True
    )


class SensorSettings(Section):
    sound_stage: Family = setting("default", "Which sound stage runs")
    sight_stage: Family = setting("default", "Which sight stage runs")
    models_folder: str = setting("", "A folder that holds the model files; empty to download and cache them")
    audio: AudioSettings = AudioSettings()
    capture: CaptureSettings = CaptureSettings()
    sound: SoundSettings = SoundSettings()
    sight: SightSettings = SightSettings()
    asoh_stages: AsohStageSettings = AsohStageSettings()
    gatica_perez_stages: GaticaPerezStageSettings = GaticaPerezStageSettings()
