"""Settings of the capture node."""

from av_localization.declaration import Section, setting


class CaptureSettings(Section):
    device: str = setting("", "Part of the sound card's name; empty for the one card that fits the rig")
    channels: int = setting(0, "Channels to capture; 0 for the card's own count", ge=0, le=64)
    rate: int = setting(0, "The sample rate; 0 for 16000 or else the card's own", "Hz", ge=0, le=192_000)
