"""Every setting of a run."""

from typing import Literal

from pydantic import model_validator

from av_localization.config.declaration import Section, setting
from av_localization.config.settings import METHODS, SensorSettings
from av_tracker.tf.settings import FrameSettings


class BagSettings(Section):
    """Topics are found by type. These choose where a bag has several of a kind; `none` leaves one out."""

    audio: str = setting("", "The topic of the array's sound")
    image: str = setting("", "The topic of the camera's pictures")
    joint_states: str = setting("", "The topic of the turntable's angle")
    playback: str = setting("", "The topic of the sound that the robot plays")
    robot_speaking: str = setting("", "The std_msgs/Bool topic that says when the robot itself speaks")


class FileSettings(Section):
    """Files are found by kind. These choose where a folder has several; `none` leaves one out."""

    audio: tuple[str, ...] = setting(
        (), "The sound's file, or its files in the order of the channels; `*` is any text"
    )
    video: str = setting("", "The video's file")
    head: str = setting("", "The table of the head's angles")


class TargetSettings(Section):
    particles: int = setting(
        48, "Particles for each target; twice as many with up to four microphones", ge=16, le=4096
    )
    most: int = setting(16, "Targets kept at once; the longest idle gives way", live=True, ge=1, le=64)
    patience_s: float = setting(
        20.0, "How long a target that is neither heard nor seen stays", "s", live=True, gt=0, le=3600
    )
    memory_s: float = setting(
        600.0,
        "How long someone who has gone is remembered; 0 remembers nobody",
        "s",
        live=True,
        ge=0,
        le=86400,
    )
    own_noise: bool = setting(True, "Set aside sounds that turn with the head")
    masks_deg: tuple[float, ...] = setting(
        (), "Azimuths, in the tracking frame, of screens and loudspeakers: never human", "deg", live=True
    )
    mask_radius_deg: float = setting(
        10.0, "How far each mask reaches to either side", "deg", live=True, gt=0, le=180
    )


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


class VoiceSettings(Section):
    pause_s: float = setting(0.4, "A silence this long ends a person's speech", "s", ge=0, le=5)
    pre_roll_s: float = setting(0.3, "Sound kept from before a person starts to speak", "s", ge=0, le=1)
    hold_s: float = setting(1.0, "How long a voice goes on after its speech has ended", "s", ge=0, le=3600)
    longest_s: float = setting(25.0, "Longer speech is cut into several utterances", "s", ge=5, le=300)
    memory_s: float = setting(0.7, "How far back the beamformer remembers the noise", "s", ge=0.1, le=10)


class JointSettings(Section):
    joint: str = setting("head_pan", "The joint's name in `joint_states`")
    min_deg: float = setting(-90.0, "The lowest angle that is commanded", "deg", ge=-720, le=720)
    max_deg: float = setting(90.0, "The highest angle that is commanded", "deg", ge=-720, le=720)
    speed_deg_s: float = setting(90.0, "The greatest speed", "deg/s", ge=1, le=720)
    acceleration_deg_s2: float = setting(400.0, "The greatest acceleration", "deg/s²", ge=10, le=10_000)
    home_deg: float = setting(
        0.0, "The angle of the home pose, kept within the limits", "deg", ge=-720, le=720
    )
    reversed: bool = setting(False, "Whether a positive angle looks right or up, rather than left or down")

    @model_validator(mode="after")
    def _check_range(self) -> "JointSettings":
        if self.min_deg >= self.max_deg:
            raise ValueError("min_deg must be below max_deg")
        return self


class TiltSettings(JointSettings):
    joint: str = setting("", "The joint's name in `joint_states`; empty for a head that only turns")
    min_deg: float = setting(-30.0, "The lowest angle that is commanded", "deg", ge=-90, le=90)
    max_deg: float = setting(30.0, "The highest angle that is commanded", "deg", ge=-90, le=90)


class AttentionSettings(Section):
    enabled: bool = setting(False, "Whether the head is told where to look; false pauses it", live=True)
    controller: Literal["none", "position", "trajectory"] = setting(
        "none", "Which kind of controller is commanded, besides the target point"
    )
    onset_s: float = setting(
        0.6, "How long someone must speak, or be seen, to be faced", "s", live=True, gt=0, le=10
    )
    arrivals: bool = setting(True, "Face people who are seen but do not speak", live=True)
    return_home: bool = setting(True, "Go to the home pose when there is nobody to face", live=True)
    home_s: float = setting(2.0, "How long there must be nobody, before that", "s", live=True, ge=0, le=600)
    request_s: float = setting(
        5.0, "How long a request holds, if it does not say", "s", live=True, gt=0, le=600
    )
    dead_band_deg: float = setting(
        2.0, "A smaller move of the target is not followed", "deg", live=True, ge=0, le=180
    )
    stale_s: float = setting(1.0, "The head stops when tracks or joint states are older", "s", gt=0, le=10)
    pan: JointSettings = JointSettings()
    tilt: TiltSettings = TiltSettings()

    @property
    def joints(self) -> tuple[JointSettings, ...]:
        return (self.pan, self.tilt) if self.tilt.joint else (self.pan,)


class SimulationSettings(Section):
    scene: str = setting("", "A scene file; empty for the bundled one. The node's rig replaces the scene's")
    speed: float = setting(1.0, "How fast simulated time runs, if the machine keeps up", gt=0, le=10)


class Settings(SensorSettings):
    filter: str = setting("default", f"The filter: {METHODS}")
    seed: int = setting(0, "The same input and seed give the same output", ge=0)
    frames: FrameSettings = FrameSettings()
    bag: BagSettings = BagSettings()
    files: FileSettings = FileSettings()
    targets: TargetSettings = TargetSettings()
    asoh: AsohSettings = AsohSettings()
    gatica_perez: GaticaPerezSettings = GaticaPerezSettings()
    voices: VoiceSettings = VoiceSettings()
    attention: AttentionSettings = AttentionSettings()

    @property
    def needs_pixels(self) -> bool:
        """Whether the filter reads the picture itself, so that the stages must run in its process."""
        return self.filter == "gatica-perez"
