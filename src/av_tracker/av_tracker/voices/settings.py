"""Settings of speech events and the voice separation."""

from av_localization.declaration import Section, setting


class VoiceSettings(Section):
    pause_s: float = setting(0.4, "A silence this long ends a person's speech", "s", ge=0, le=5)
    pre_roll_s: float = setting(0.3, "Sound kept from before a person starts to speak", "s", ge=0, le=1)
    hold_s: float = setting(1.0, "How long a voice goes on after its speech has ended", "s", ge=0, le=3600)
    longest_s: float = setting(25.0, "Longer speech is cut into several utterances", "s", ge=5, le=300)
    memory_s: float = setting(0.7, "How far back the beamformer remembers the noise", "s", ge=0.1, le=10)
