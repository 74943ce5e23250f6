"""The settings of the sound and sight stages."""

from typing import Literal

from av_localization.declaration import Section, setting
from av_localization.input_settings import AudioSettings
from av_localization.paper_settings import AsohStageSettings, GaticaPerezStageSettings

Family = Literal["default", "asoh", "gatica-perez"]


class SensorSettings(Section):
    sound_stage: Family = setting("default", "Which sound stage runs")
    sight_stage: Family = setting("default", "Which sight stage runs")
    models_folder: str = setting("", "A folder that holds the model files; empty to download and cache them")
    audio: AudioSettings = AudioSettings()
    asoh_stages: AsohStageSettings = AsohStageSettings()
    gatica_perez_stages: GaticaPerezStageSettings = GaticaPerezStageSettings()
