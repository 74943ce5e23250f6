"""What sensors deliver, whether live or from a recording. Times are seconds on one clock."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from av_localization.core.geometry import Array, Pose
from av_localization.core.lens import Lens


@dataclass(frozen=True, eq=False)
class AudioChunk:
    """Any number of samples (n, stream channels), float32 within ±1. `time` is that of the first."""

    time: float
    samples: Array
    rate: int


@dataclass(frozen=True, eq=False)
class Playback:
    """Samples (n, channels) that the robot plays, float32 within ±1, from about `time` on."""

    time: float
    samples: Array
    rate: int


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture, decoded only if somebody looks. `time` is already corrected for the camera's delay."""

    time: float
    lens: Lens
    decode: Callable[[], Array]

    @cached_property
    def image(self) -> Array:
        """(height, width, 3) BGR, uint8."""
        return self.decode()


@dataclass(frozen=True, eq=False)
class Transform:
    """One edge of a TF tree."""

    time: float
    parent: str
    child: str
    pose: Pose
    static: bool = False


@dataclass(frozen=True)
class HeadAngle:
    """The angles, in radians, of a turntable or a pan-tilt unit that carries the array and the camera."""

    time: float
    yaw: float
    pitch: float = 0.0
    """Positive looks down."""


@dataclass(frozen=True)
class RobotSpeaking:
    """From `time` on, the robot's own voice is or is not sounding."""

    time: float
    speaking: bool


Input = AudioChunk | Playback | Frame | Transform | HeadAngle | RobotSpeaking
