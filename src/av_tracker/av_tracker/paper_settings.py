"""Settings of the published methods' filters."""

from typing import Literal

from av_localization.declaration import Section, setting


class AsohSettings(Section):
    gamma: Literal["binary", "multiple", "estimated"] = setting(
        "estimated", "The model of a source's power γ"
    )
    log_alpha: float = setting(3.15, "log α, the discount for each sounding target", ge=-500, le=500)
    audio_weight: float = setting(0.125, "The exponent of the audio likelihood; 1 in the paper", gt=0, le=1)
    video_weight: float = setting(2.0, "w, the exponent of the video likelihood", ge=0, le=100)
    particles: int = setting(500, "The number of particles", ge=10, le=5000)
    max_targets: int = setting(2, "The most targets at one time", ge=1, le=3)
    motion_std_deg: float = setting(2.0, "σ_l, how far a target moves in one step", "deg", ge=0, le=45)
    p_birth: float = setting(0.2, "The chance in one step that a free place gets a target", gt=0, le=1)
    p_death: float = setting(0.05, "The chance in one step that a target ends", gt=0, le=1)
    p_switch_sound: float = setting(0.05, "The chance in one step that s changes", gt=0, le=0.5)
    p_switch_human: float = setting(0.02, "The chance in one step that h changes", gt=0, le=0.5)


class GaticaPerezSettings(Section):
    particles: int = setting(500, "The number of particles", ge=10, le=5000)
    importance_share: float = setting(0.15, "The share drawn from the importance function", ge=0, le=0.45)
    restart_share: float = setting(0.1, "The share drawn from the reinitialisation prior", ge=0, le=0.45)
    restart_prior: float = setting(0.001, "α of Eq. 3, the chance of a new speaker in a picture", gt=0, lt=1)
    momentum: float = setting(0.9, "The share of its velocity that a head keeps for 0.04 s", ge=0, le=1)
    motion_std: float = setting(0.035, "The dynamics' noise in 0.04 s", "head heights", gt=0, le=1)
    scale_std: float = setting(0.01, "The dynamics' noise in scale in 0.04 s", gt=0, le=1)
    sound_std: float = setting(0.25, "The spread of the importance function", "head heights", gt=0, le=10)
    normals: int = setting(24, "L, the normal lines around the ellipse", ge=4, le=64)
    edge_std: float = setting(0.04, "σ of Eq. 4", "head heights", gt=0, le=1)
    edge_floor: float = setting(0.45, "K of Eq. 4, the likelihood of a line without an edge", gt=0, lt=1)
    edge_contrast: float = setting(12.0, "The least step in colour that is an edge, of 255", gt=0, le=255)
    neighbours: int = setting(5, "How many nearest examples of the sound map are averaged", ge=1, le=100)
