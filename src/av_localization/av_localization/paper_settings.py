"""Settings of the published methods' stages."""

from av_localization.declaration import Section


class AsohStageSettings(Section):
    pass


class GaticaPerezStageSettings(Section):
    pass
