"""Settings of the voice separation."""

from av_localization.declaration import Section


class VoiceSettings(Section):
    pass
