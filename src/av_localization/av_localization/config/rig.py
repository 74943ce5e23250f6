"""The rig: where the microphones and the camera are on the head."""

import math
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import yaml
from pydantic import field_validator, model_validator

from av_localization.config.camera_info import lens_keys
from av_localization.config.declaration import Section, setting
from av_localization.config.microphone_xml import read_microphone_xml
from av_localization.config.microphones import MicrophoneArray, Point
from av_localization.config.odas import read_odas
from av_localization.config.presets import PRESETS, preset_name
from av_localization.config.yaml_file import read_yaml, suggestion, validated
from av_localization.core.geometry import Pose
from av_localization.core.lens import Lens
from av_localization.errors import InputError

RIG_FILE = "rig.yaml"
RIG_VERSION = 1
MAX_CAMERA_DISTANCE_M = 10.0
NOMINAL_FOV_DEG = 70.0

_STEREO = re.compile(r"stereo[:=-](\d*[.,]?\d+) ?(m|cm|mm)?", re.IGNORECASE)
_PER_METRE = {"m": 1, "cm": 100, "mm": 1000}
_GEOMETRY_READERS = {".cfg": read_odas, ".xml": read_microphone_xml}
RIG_SUFFIXES = (".yaml", ".yml", *_GEOMETRY_READERS)


class Camera(Section):
    shorthands: ClassVar = ("calibration",)

    horizontal_fov_deg: float | None = setting(None, "Width of the view", "deg", gt=5, lt=175)
    distortion: tuple[float, ...] = setting((), "OpenCV's coefficients k1, k2, p1, p2, k3")
    principal_point: tuple[float, float] = setting((0.5, 0.5), "As shares of the picture's width and height")
    focal_ratio: float = setting(1.0, "The vertical focal length over the horizontal one", gt=0.2, lt=5)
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

    @field_validator("principal_point")
    @classmethod
    def _check_principal_point(cls, point: tuple[float, float]) -> tuple[float, float]:
        if not all(0 < share < 1 for share in point):
            raise ValueError("it is outside the picture. Divide its pixels by the width and the height.")
        return point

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
        lens = Lens.from_fov(width, height, self.horizontal_fov_deg or NOMINAL_FOV_DEG, self.distortion)
        u, v = self.principal_point
        return replace(lens, fy=lens.fx * self.focal_ratio, cx=u * width - 0.5, cy=v * height - 0.5)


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


def is_named(name: object) -> bool:
    """Whether this stands for a rig without a file: a preset, or a stereo pair such as `stereo:0.14`."""
    return preset_name(name) in PRESETS or bool(_STEREO.fullmatch(str(name)))


def load_rig(path: str | Path) -> Rig:
    """A rig file, another tool's geometry or calibration file, or a name for which `is_named` holds."""
    path = Path(path)
    keys = _read_keys(path) if path.is_file() else _named_keys(path)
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


def _named_keys(name: Path) -> dict[str, Any]:
    if stereo := _STEREO.fullmatch(str(name)):
        spacing = float(stereo[1].replace(",", ".")) / _PER_METRE[(stereo[2] or "m").lower()]
        return {"array": {"spacing": spacing}}
    if is_named(name):
        return {"array": {"preset": str(name)}}
    if str(name).lower().startswith("stereo") and name.suffix not in RIG_SUFFIXES:
        raise InputError(f"`{name}` gives no spacing. Write it in metres, as in stereo:0.14.")
    if str(name) == name.stem and not name.exists():
        raise InputError(f"There is no file or preset `{name}`. {suggestion(preset_name(name), PRESETS)}")
    return read_yaml(name)


def _read_keys(path: Path) -> dict[str, Any]:
    """The files that a rig names are worked into its keys, so a saved rig needs none of them."""
    if reader := _GEOMETRY_READERS.get(path.suffix.lower()):
        return reader(path)
    keys = read_yaml(path)
    if "camera_matrix" in keys:
        return {"camera": lens_keys(keys, path)}
    if file := _pop_file(keys, "array", "geometry", path):
        if file.suffix.lower() not in _GEOMETRY_READERS:
            raise InputError(f"{path}: array.geometry is {file.name}. Name an .xml or an ODAS .cfg file.")
        keys["array"] = _read_keys(file)["array"] | keys["array"]
    if file := _pop_file(keys, "camera", "calibration", path):
        keys["camera"] = lens_keys(read_yaml(file), file) | keys["camera"]
    return keys


def _pop_file(keys: dict[str, Any], section: str, key: str, path: Path) -> Path | None:
    name = keys[section].pop(key, None) if isinstance(keys.get(section), dict) else None
    if name is None:
        return None
    # Camera drivers name their calibration by a URL.
    file = path.parent / os.path.expanduser(str(name).removeprefix("file://"))  # noqa: PTH111 - Never raises.
    if not file.is_file():
        raise InputError(f"{path}: {section}.{key}: there is no {file}. Give it relative to the rig file.")
    return file


def rig_keys(rig: Rig) -> dict[str, Any]:
    """The rig as the keys of a rig file."""
    return {"version": RIG_VERSION} | rig.model_dump(mode="json", exclude_defaults=True)


def save_rig(rig: Rig, path: Path) -> None:
    """Write a new rig file. One that exists is left as it is."""
    text = yaml.safe_dump(rig_keys(rig), default_flow_style=None, sort_keys=False)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists already. Choose another name, or remove it first.") from None
