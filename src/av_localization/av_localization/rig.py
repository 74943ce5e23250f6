"""The rig: where the microphones and the camera are on the head."""

from pathlib import Path

import numpy as np
import yaml

from av_localization.declaration import Section, setting
from av_localization.geometry import Array, Pose

Point = tuple[float, float, float]


class MicrophoneArray(Section):
    channels: tuple[int, ...] = setting(..., "The stream channel of each microphone, counted from 0")
    positions: tuple[Point, ...] = setting(..., "Each microphone in the head frame", "m")
    responses: Path | None = setting(None, "A SOFA file of measured responses, relative to the rig file")

    @property
    def centre(self) -> Array:
        """The array frame has its origin here and the head frame's axes."""
        return np.mean(self.positions, axis=0)

    @property
    def offsets(self) -> Array:
        """The microphones (M, 3) in the array frame."""
        return np.asarray(self.positions) - self.centre


class Camera(Section):
    horizontal_fov_deg: float | None = setting(None, "Width of the view", "deg", gt=5, lt=175)
    distortion: tuple[float, ...] = setting((), "OpenCV's coefficients k1, k2, p1, p2, k3")
    position: Point | None = setting(None, "The camera in the head frame", "m")
    rpy_deg: Point | None = setting(None, "Roll, pitch and yaw; zero looks along x", "deg")
    delay_s: float = setting(0.0, "How late the picture is against the sound", "s", ge=-2, le=2)
    residual_deg: float = setting(0.0, "How far a voice is from its face after calibration", "deg", ge=0)

    @property
    def pose(self) -> Pose | None:
        """The camera frame (x along the view) in the head frame, if the rig says anything about it."""
        if self.position is None and self.rpy_deg is None:
            return None
        return Pose.from_rpy(np.radians(self.rpy_deg or (0, 0, 0)), self.position or (0, 0, 0))


class SoundMap(Section):
    """Examples, for a fixed camera, of where a sound was located and where the talker's head was seen."""

    picture_size: tuple[int, int] = setting(..., "Width and height of the picture", "px")
    positions: tuple[Point, ...] = setting(..., "Sound positions in the array frame", "m")
    heads: tuple[Point, ...] = setting(..., "For each position, the head's u, v and height", "px")


class Rig(Section):
    array: MicrophoneArray | None = None
    camera: Camera = Camera()
    sound_map: SoundMap | None = None

    @property
    def array_pose(self) -> Pose:
        """The array frame in the head frame."""
        return Pose() if self.array is None else Pose(translation=self.array.centre)


def load_rig(path: Path) -> Rig:
    return Rig.model_validate(yaml.safe_load(path.read_bytes()))


def rig_text(rig: Rig) -> str:
    """The rig as the content of a rig file."""
    return yaml.safe_dump(rig.model_dump(mode="json", exclude_defaults=True), default_flow_style=None)
