"""The settings of the sound and sight stages."""

from typing import Annotated, Any

from pydantic import Field

from av_localization.config.declaration import Section, setting

METHODS = "default, asoh, gatica-perez, or your own as `module:Class`"


class SoundSettings(Section):
    voice_detector: bool = setting(
        True, "Listen for voices. Without it, only those who are seen count as human"
    )
    voice_duty: float = setting(
        1.0, "The most of the time that the detector spends on one source", gt=0, le=1
    )


class SightSettings(Section):
    rate_hz: float = setting(10.0, "Pictures examined each second, at most", "Hz", live=True, gt=0, le=120)
    search_hz: float = setting(3.0, "Searches for new faces each second", "Hz", live=True, gt=0, le=30)
    look_at_sounds: bool = setting(True, "Look closely where a sound has no face", live=True)
    learn_pose: bool = setting(True, "Let `avtrack track` first learn a camera pose that nothing gives")
    restamp: bool = setting(True, "Correct a camera whose stamps are over 0.35 s from its pictures' arrival")
    lips: bool = setting(
        True, "Read lips, to tell a talker from a face with a loudspeaker behind it", live=True
    )


class AudioSettings(Section):
    channels: int = setting(0, "Channels in the stream, if no message says so; 0 to be told", ge=0, le=256)
    rate: int = setting(0, "The sample rate, if no message says so; 0 to be told", "Hz", ge=0, le=384_000)
    sample_format: str = setting("", "Such as S16LE, S24LE, S32LE or F32LE, if no message says so")
    delay_s: float = setting(0.0, "How late the sound's stamps are against the poses", "s", ge=-2, le=2)


class CaptureSettings(Section):
    device: str = setting("", "Part of the sound card's name; empty for the one card that fits the rig")
    channels: int = setting(0, "Channels to capture; 0 for the card's own count", ge=0, le=64)
    rate: int = setting(0, "The sample rate; 0 for 16000 or else the card's own", "Hz", ge=0, le=192_000)


Share = Annotated[float, Field(gt=0, lt=1)]


class AsohStageSettings(Section):
    frames: int = setting(9, "N, the STFT frames that each covariance is averaged over", ge=1, le=12)
    skin_mean: tuple[Share, Share] = setting((0.47, 0.325), "The mean shares of red and green in skin")
    skin_std: tuple[Share, Share] = setting((0.04, 0.02), "The standard deviations of those shares")
    skin_correlation: float = setting(0.0, "The correlation of those shares", gt=-1, lt=1)
    template_std: float = setting(0.14, "The spread of a face's distance from the template", gt=0)
    template_limit: float = setting(0.615, "The distance at which a face is as likely as not", gt=0, lt=1)
    rate_hz: float = setting(5.0, "How many pictures a second are looked at", "Hz", ge=2, le=10)


class GaticaPerezStageSettings(Section):
    low_hz: float = setting(200.0, "The lowest frequency of the cross-correlation", "Hz", ge=0, le=1000)
    high_hz: float = setting(7000.0, "The highest frequency of the cross-correlation", "Hz", ge=2000, le=8000)
    delay_std: float = setting(0.06, "The error of a delay, as a share of the array's longest", gt=0, le=1)
    room_reach: float = setting(2.5, "How far the grid reaches to each side of the array", "m", ge=1, le=6)
    room_height: float = setting(1.2, "How far the grid reaches above and below the array", "m", ge=0, le=3)
    grid_step: float = setting(0.1, "The spacing of the grid of room locations", "m", ge=0.05, le=0.5)


class SensorSettings(Section):
    sound_stage: str = setting("default", f"The sound stage: {METHODS}")
    sight_stage: str = setting("default", f"The sight stage: {METHODS}")
    models_folder: str = setting("", "A folder that holds the model files; empty to download and cache them")
    audio: AudioSettings = AudioSettings()
    capture: CaptureSettings = CaptureSettings()
    sound: SoundSettings = SoundSettings()
    sight: SightSettings = SightSettings()
    asoh_stages: AsohStageSettings = AsohStageSettings()
    gatica_perez_stages: GaticaPerezStageSettings = GaticaPerezStageSettings()
    custom: dict[str, Any] = setting({}, "Values for a stage or filter of your own, as `custom.NAME`")
