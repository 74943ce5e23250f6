"""Which TF frames mean what."""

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
