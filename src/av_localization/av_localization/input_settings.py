"""Settings that say how the sensors' streams are to be read."""

from av_localization.declaration import Section, setting


class AudioSettings(Section):
    channels: int = setting(0, "Channels in the stream, if no message says so; 0 to be told", ge=0, le=256)
    rate: int = setting(0, "The sample rate, if no message says so; 0 to be told", "Hz", ge=0, le=384_000)
    sample_format: str = setting("", "Such as S16LE, S24LE, S32LE or F32LE, if no message says so")
    delay_s: float = setting(0.0, "How late the sound's stamps are against the poses", "s", ge=-2, le=2)
