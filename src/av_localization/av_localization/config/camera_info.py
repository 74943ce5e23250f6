"""Reads the lens out of the YAML file that ROS's or OpenCV's camera calibration writes."""

import math
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, FiniteFloat, PositiveInt

from av_localization.config.yaml_file import validated
from av_localization.errors import InputError


class _Matrix(BaseModel):
    data: tuple[FiniteFloat, ...] = Field((), max_length=14)


class _CameraInfo(BaseModel):
    image_width: PositiveInt
    image_height: PositiveInt
    camera_matrix: _Matrix
    distortion_model: str = "plumb_bob"
    distortion_coefficients: _Matrix = _Matrix()


def lens_keys(content: dict[Any, Any], path: Path) -> dict[str, Any]:
    """The keys of a rig's `camera`, which hold for unrectified pictures of any size with this shape."""
    info = validated(_CameraInfo, content, path)
    k, width, height = info.camera_matrix.data, info.image_width, info.image_height
    if len(k) != 9 or min(k[0], k[4]) <= 0:
        raise InputError(f"{path}: camera_matrix holds no calibration. Calibrate the camera again.")
    distortion = info.distortion_coefficients.data
    if any(distortion) and info.distortion_model not in ("plumb_bob", "rational_polynomial"):
        raise InputError(
            f"{path}: the distortion model {info.distortion_model!r:.40} is not supported. "
            "Calibrate with the pinhole model, or rectify the pictures and give camera.horizontal_fov_deg."
        )
    return {
        "horizontal_fov_deg": 2 * math.degrees(math.atan(width / 2 / k[0])),
        "principal_point": [(k[2] + 0.5) / width, (k[5] + 0.5) / height],
        "focal_ratio": k[4] / k[0],
        "distortion": distortion,
    }
