"""Settings of the attention node."""

from av_localization.declaration import Section


class AttentionSettings(Section):
    pass
