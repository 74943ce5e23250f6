"""Settings of the published methods' filters."""

from av_localization.declaration import Section


class AsohSettings(Section):
    pass


class GaticaPerezSettings(Section):
    pass
