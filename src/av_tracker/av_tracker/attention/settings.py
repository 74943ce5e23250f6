"""Settings of the attention node."""

from typing import Literal

from pydantic import model_validator

from av_localization.declaration import Section, setting


class JointSettings(Section):
    joint: str = setting("head_pan", "The joint's name in `joint_states`")
    min_deg: float = setting(-90.0, "The lowest angle that is commanded", "deg", ge=-720)
    max_deg: float = setting(90.0, "The highest angle that is commanded", "deg", le=720)
    speed_deg_s: float = setting(90.0, "The greatest speed", "deg/s", ge=1, le=720)
    acceleration_deg_s2: float = setting(400.0, "The greatest acceleration", "deg/s²", ge=10, le=10_000)
    reversed: bool = setting(False, "Whether a positive angle looks right or up, rather than left or down")

    @model_validator(mode="after")
    def _check_range(self) -> "JointSettings":
        if self.min_deg >= self.max_deg:
            raise ValueError("min_deg must be below max_deg")
        return self


class TiltSettings(JointSettings):
    joint: str = setting("", "The joint's name in `joint_states`; empty for a head that only turns")
    min_deg: float = setting(-30.0, "The lowest angle that is commanded", "deg", ge=-90)
    max_deg: float = setting(30.0, "The highest angle that is commanded", "deg", le=90)


class AttentionSettings(Section):
    enabled: bool = setting(False, "Whether the head is told where to look; false pauses it", live=True)
    controller: Literal["none", "position", "trajectory"] = setting(
        "none", "Which kind of controller is commanded, besides the target point"
    )
    onset_s: float = setting(0.6, "How long someone must speak to be faced", "s", live=True, gt=0, le=10)
    dead_band_deg: float = setting(
        2.0, "A smaller move of the target is not followed", "deg", live=True, ge=0
    )
    stale_s: float = setting(1.0, "The head stops when tracks or joint states are older", "s", gt=0, le=10)
    pan: JointSettings = JointSettings()
    tilt: TiltSettings = TiltSettings()

    @property
    def joints(self) -> tuple[JointSettings, ...]:
        return (self.pan, self.tilt) if self.tilt.joint else (self.pan,)
