"""Settings of the default filter."""

from av_localization.declaration import Section


class TargetSettings(Section):
    pass
