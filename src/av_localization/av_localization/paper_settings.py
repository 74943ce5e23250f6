"""Settings of the published methods' stages."""

from typing import Annotated

from pydantic import Field

from av_localization.declaration import Section, setting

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
