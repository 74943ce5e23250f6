"""Settings of speech events and the voice separation."""

from av_localization.declaration import Section, setting


class VoiceSettings(Section):
    pause_s: float = setting(0.4, "A silence this long ends a person's speech", "s", ge=0, le=5)
