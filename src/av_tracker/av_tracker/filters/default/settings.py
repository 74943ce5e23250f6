"""Settings of the default filter."""

from av_localization.declaration import Section, setting


class TargetSettings(Section):
    particles: int = setting(
        48, "Particles for each target; twice as many with up to four microphones", ge=16, le=4096
    )
    most: int = setting(16, "Targets kept at once; the longest idle gives way", live=True, ge=1, le=64)
    patience_s: float = setting(
        20.0, "How long a target that is neither heard nor seen stays", "s", live=True, gt=0, le=3600
    )
    own_noise: bool = setting(True, "Set aside sounds that turn with the head")
    masks_deg: tuple[float, ...] = setting(
        (), "Azimuths, in the tracking frame, of screens and loudspeakers: never human", "deg", live=True
    )
    mask_radius_deg: float = setting(
        10.0, "How far each mask reaches to either side", "deg", live=True, gt=0, le=180
    )
