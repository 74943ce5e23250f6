"""Settings that say how the sensors' streams are to be read."""

from av_localization.declaration import Section


class AudioSettings(Section):
    pass
