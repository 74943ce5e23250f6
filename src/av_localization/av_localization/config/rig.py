"""The rig: where the microphones and the camera are on the head."""

import math
from itertools import combinations
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import yaml
from pydantic import field_validator, model_validator

from av_localization.config.declaration import Section, setting
from av_localization.config.odas import read_odas
from av_localization.config.presets import PRESETS
from av_localization.config.yaml_file import read_yaml, suggestion, validated
from av_localization.core.geometry import Array, Pose
from av_localization.core.lens import Lens
from av_localization.errors import InputError

Point = tuple[float, float, float]

RIG_FILE = "rig.yaml"
RIG_VERSION = 1
MAX_MICROPHONES = 64
MAX_CHANNELS = 256
MIN_SPACING_M = 0.002
MAX_SPAN_M = 2.5
MAX_CAMERA_DISTANCE_M = 10.0
NOMINAL_FOV_DEG = 70.0


class _Mounting(Section):
    """How a board sits on the head. It is worked into the positions, so no other code sees it."""

    positions: tuple[Point, ...]
    position: Point = (0.0, 0.0, 0.0)
    rpy_deg: Point = (0.0, 0.0, 0.0)

    def in_head_frame(self) -> list[list[float]]:
        pose = Pose.from_rpy(np.radians(self.rpy_deg), self.position)
        return (pose.apply(np.reshape(self.positions, (-1, 3))).round(6) + 0.0).tolist()


class MicrophoneArray(Section):
    shorthands: ClassVar = ("preset", "position", "rpy_deg")

    positions: tuple[Point, ...] = setting(..., "Each microphone in the head frame", "m")
    channels: tuple[int, ...] = setting(..., "The stream channel of each microphone, counted from 0")
    playback_channels: tuple[int, ...] = setting((), "The stream channels that carry what the robot plays")
    responses: Path | None = setting(None, "A SOFA file of measured responses, relative to the rig file")

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthands(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = dict(given)
        if "preset" in keys:
            name = "-".join(str(keys.pop("preset")).lower().replace("_", " ").split())
            if name not in PRESETS:
                raise ValueError(f"unknown preset `{name}`. {suggestion(name, PRESETS)}")
            preset = PRESETS[name]
            if keys.get("channels") not in (None, preset["channels"], list(preset["channels"])):
                # A stream that is laid out otherwise may hold anything on the board's playback channel.
                preset = preset | {"playback_channels": ()}
            keys = preset | keys
        if "rpy_deg" in keys and keys.get("responses"):
            raise ValueError("`rpy_deg` cannot turn measured responses. Give both in the head's axes.")
        mounting = {key: keys.pop(key) for key in ("position", "rpy_deg") if key in keys}
        if mounting and "positions" in keys:
            keys["positions"] = _Mounting(positions=keys["positions"], **mounting).in_head_frame()
        return keys

    @field_validator("positions")
    @classmethod
    def _check_positions(cls, positions: tuple[Point, ...]) -> tuple[Point, ...]:
        if not 2 <= len(positions) <= MAX_MICROPHONES:
            raise ValueError(f"{len(positions)} given. List from 2 to {MAX_MICROPHONES} microphones.")
        pairs = sorted((math.dist(p, q), i, j) for (i, p), (j, q) in combinations(enumerate(positions), 2))
        (closest, first, second), (span, _, _) = pairs[0], pairs[-1]
        if span > MAX_SPAN_M:
            raise ValueError(f"the array is {span:.3g} m wide. Give metres, not millimetres or centimetres.")
        if closest < MIN_SPACING_M:
            raise ValueError(
                f"microphones [{first}] and [{second}] are at the same place. Give each its own, in metres."
            )
        return positions

    @field_validator("channels", "playback_channels")
    @classmethod
    def _check_channels(cls, channels: tuple[int, ...]) -> tuple[int, ...]:
        for index, channel in enumerate(channels):
            if not 0 <= channel < MAX_CHANNELS:
                raise ValueError(f"channel {channel} is out of range. Count the stream's channels from 0.")
            if channel in channels[:index]:
                raise ValueError(f"channel {channel} is listed twice. List each once.")
        return channels

    @model_validator(mode="after")
    def _check_counts(self) -> "MicrophoneArray":
        if len(self.channels) != len(self.positions):
            raise ValueError(
                f"{len(self.channels)} channels but {len(self.positions)} positions. "
                "List one of each for every microphone."
            )
        if both := set(self.channels) & set(self.playback_channels):
            raise ValueError(
                f"channel {min(both)} is in both `channels` and `playback_channels`. Take it out of one."
            )
        return self

    def playback_in(self, channels: int) -> tuple[int, ...]:
        """The playback channels that a stream of this many channels holds."""
        return tuple(channel for channel in self.playback_channels if channel < channels)

    def check_stream(self, channels: int, rig_name: object = "the rig") -> None:
        """Refuse a stream that lacks a microphone, or a playback channel other than a preset's.

        Those who capture a known board often stop at its last microphone.
        """
        if max(self.channels) < channels:
            needed = max(self.playback_channels, default=0) + 1
            presets = [(board["channels"], board.get("playback_channels")) for board in PRESETS.values()]
            if needed > channels and (self.channels, self.playback_channels) not in presets:
                raise InputError(
                    f"The sound has {channels} channels, but array.playback_channels in {rig_name} needs "
                    f"{needed}. Count channels from 0, capture all of them, or remove that key."
                )
            return
        if channels <= 2:
            remedy = "Load the array's multi-channel firmware, and capture all of the device's channels"
        elif max(self.channels) == channels and min(self.channels) > 0:
            remedy = "Count channels from 0, or check the array's firmware"
        else:
            remedy = "Check the rig, the array's firmware and the number of channels captured"
        have = "is mono (1 channel)" if channels == 1 else f"has {channels} channels"
        raise InputError(
            f"The sound {have}, but array.channels in {rig_name} needs {max(self.channels) + 1}. {remedy}."
        )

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

    @field_validator("position")
    @classmethod
    def _check_position(cls, position: Point | None) -> Point | None:
        if position and (distance := math.hypot(*position)) > MAX_CAMERA_DISTANCE_M:
            raise ValueError(f"the camera is {distance:.3g} m from the head. Give metres, not millimetres.")
        return position

    @field_validator("distortion")
    @classmethod
    def _check_distortion(cls, distortion: tuple[float, ...]) -> tuple[float, ...]:
        if len(distortion) not in (0, 4, 5, 8):
            raise ValueError(f"{len(distortion)} coefficients. Give 4, 5 or 8, in OpenCV's order.")
        return distortion

    @property
    def pose(self) -> Pose | None:
        """The camera frame (x along the view) in the head frame, if the rig says anything about it."""
        if self.position is None and self.rpy_deg is None:
            return None
        return Pose.from_rpy(np.radians(self.rpy_deg or (0, 0, 0)), self.position or (0, 0, 0))

    def lens(self, width: int, height: int) -> Lens:
        """The lens for pictures of this size; a common webcam's if the rig gives no field of view."""
        return Lens.from_fov(width, height, self.horizontal_fov_deg or NOMINAL_FOV_DEG, self.distortion)


class SoundMap(Section):
    """Examples, for a fixed camera, of where a sound was located and where the talker's head was seen."""

    picture_size: tuple[int, int] = setting(..., "Width and height of the picture", "px")
    positions: tuple[Point, ...] = setting(..., "Sound positions in the array frame", "m")
    heads: tuple[Point, ...] = setting(..., "For each position, the head's u, v and height", "px")

    @model_validator(mode="after")
    def _check_counts(self) -> "SoundMap":
        if not self.heads or len(self.heads) != len(self.positions):
            raise ValueError("`positions` and `heads` do not pair up. Run `avtrack calibrate` again.")
        return self


class Rig(Section):
    version: int = setting(RIG_VERSION, "The version of the rig file's format", ge=1)
    array: MicrophoneArray | None = None
    camera: Camera = Camera()
    sound_map: SoundMap | None = None

    @model_validator(mode="before")
    @classmethod
    def _check_version(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if isinstance(version := given.get("version"), int) and version > RIG_VERSION:
            raise ValueError(f"version {version} is from a later release. Upgrade avtrack.")
        # A heading whose lines are all commented out reads as null.
        return {
            key: value for key, value in given.items() if value is not None or key not in cls.model_fields
        }

    @property
    def array_pose(self) -> Pose:
        """The array frame in the head frame."""
        return Pose() if self.array is None else Pose(translation=self.array.centre)


def load_rig(path: Path) -> Rig:
    """A rig file, an ODAS `.cfg`, or the name of a preset."""
    if str(path) in PRESETS and not path.is_file():
        return Rig.model_validate({"array": {"preset": str(path)}})
    keys = read_odas(path) if path.suffix.lower() == ".cfg" else read_yaml(path)
    if not keys:
        raise InputError(f"{path} is empty. Describe the `array`, the `camera` or both.")
    rig = validated(Rig, keys, path)
    if rig.array is None or rig.array.responses is None:
        return rig
    responses = (path.parent / rig.array.responses).resolve()
    if not responses.is_file():
        raise InputError(
            f"{path}: array.responses: there is no {responses}. Give it relative to the rig file."
        )
    return rig.model_copy(update={"array": rig.array.model_copy(update={"responses": responses})})


def rig_text(rig: Rig) -> str:
    """The rig as the content of a rig file."""
    keys = {"version": RIG_VERSION} | rig.model_dump(mode="json", exclude_defaults=True)
    return yaml.safe_dump(keys, default_flow_style=None, sort_keys=False)


def save_rig(rig: Rig, path: Path) -> None:
    """Write a new rig file. One that exists is left as it is."""
    text = rig_text(rig)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists already. Choose another name, or remove it first.") from None
