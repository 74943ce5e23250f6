"""Which TF frames mean what."""

from pydantic import field_validator

from av_localization.config.declaration import Section, setting


class FrameSettings(Section):
    tracking: str = setting("base_link", "The frame that tracks are in; `odom` for a base that drives")
    array: str = setting("head", "The frame that the rig's positions are given in")
    camera: str = setting("camera", "The camera's frame. If TF has it, it overrides the rig's camera pose")
    joint: str = setting(
        "", "The joint that turns the head, if TF does not; empty for the only one, or `none`"
    )
    tilt_joint: str = setting(
        "", "The joint that tilts the head after `joint` has turned it; positive is down"
    )
    joint_scale: float = setting(
        1.0,
        "What `joint`'s angle, or that in head.csv, is multiplied by; -1 if positive is to the right",
        ge=-1000,
        le=1000,
    )
    tilt_scale: float = setting(1.0, "The same for `tilt_joint`; -1 if positive is up", ge=-1000, le=1000)
    check_motion: bool = setting(True, "Hold the head's poses against the picture's own motion")

    @field_validator("joint_scale", "tilt_scale")
    @classmethod
    def _moves(cls, scale: float) -> float:
        if not scale:
            raise ValueError("a scale cannot be 0; to ignore the joints, set frames.joint to none")
        return scale
