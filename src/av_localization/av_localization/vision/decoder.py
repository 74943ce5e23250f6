"""Turns `Image`, `CompressedImage` and `CameraInfo` messages, from rclpy or from a bag, into frames."""

import math
from functools import partial
from io import BytesIO
from types import SimpleNamespace
from typing import Any

import numpy as np

from av_localization.config.rig import Camera
from av_localization.core.geometry import Array
from av_localization.core.inputs import Frame
from av_localization.core.lens import Lens
from av_localization.core.time import stamp_of
from av_localization.errors import InputError

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
MAX_PIXELS = 50_000_000
NO_FIELD_OF_VIEW = (
    "Neither a CameraInfo nor the rig gives the field of view, so directions of faces are rough. "
    "Set camera.horizontal_fov_deg in the rig."
)

_ALIASES = {"8uc1": "mono8", "8uc3": "bgr8", "8uc4": "bgra8"}


class ImageDecoder:
    """One camera. `decode` raises `InputError` for a picture that cannot be used."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._info: Any = None
        self._lens: Lens | None = None
        self.frame_id = ""
        self.faults: list[str] = []
        """What is doubtful about the lens, in words."""

    def read_info(self, message: Any) -> None:
        """Take the lens from a `CameraInfo`."""
        self._info, self._lens = message, None

    def decode(self, message: Any, received: float) -> Frame:
        """The pixels are converted only if somebody looks. `received` stands in for a missing stamp."""
        if hasattr(message, "encoding"):
            size, decode = (message.width, message.height), partial(_to_bgr, message, *_layout(message))
        else:
            size = _compressed_size(message)
            decode = partial(_decompress, message.data, size)
        if not 0 < size[0] * size[1] <= MAX_PIXELS:
            raise InputError(f"The picture is {size[0]} x {size[1]}. Set the camera to a usual size.")
        if self._lens is None or (self._lens.width, self._lens.height) != size:
            self._lens, self.faults = _choose_lens(self._info, self._camera, *size)
        self.frame_id = message.header.frame_id
        return Frame(stamp_of(message, received) - self._camera.delay_s, self._lens, decode)


def _layout(message: Any) -> tuple[str, int, int, int]:
    """The encoding, the number of rows, and the bytes in each without and with its padding."""
    from rosbags.image.image import ENCODINGMAP

    encoding = _ALIASES.get(message.encoding.lower(), message.encoding.lower())
    if encoding not in ENCODINGMAP:
        raise InputError(f"Pictures in {message.encoding!r} cannot be read. Use a colour or grey topic.")
    bits, _, _, channels = ENCODINGMAP[encoding]
    rows = message.height * 3 // 2 if encoding.startswith("nv") else message.height
    used = message.width * channels * bits // 8
    step = max(message.step, used)
    if len(message.data) < rows * step or (channels == 2 and message.width % 2):
        raise InputError(
            f"{len(message.data)} bytes are not a {message.width} x {message.height} picture in {encoding}. "
            "Check the camera driver's pixel format."
        )
    return encoding, rows, used, step


def _to_bgr(message: Any, encoding: str, rows: int, used: int, step: int) -> Array:
    from rosbags.image import image_to_cvimage

    # The library takes no notice of `step`, so the padding goes first.
    padded = np.frombuffer(message.data, np.uint8, rows * step).reshape(rows, step)
    data = np.ascontiguousarray(padded[:, :used])
    tight: Any = SimpleNamespace(
        encoding=encoding, height=rows, width=message.width, is_bigendian=message.is_bigendian, data=data
    )
    return image_to_cvimage(tight, "bgr8")


def _compressed_size(message: Any) -> tuple[int, int]:
    """Read from the file's header, at a small part of the cost of decoding it."""
    from PIL import Image

    try:
        return Image.open(BytesIO(message.data), formats=("JPEG", "PNG")).size
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InputError(
            f"A compressed picture ({message.format!r}) cannot be read. Use JPEG, PNG or the raw topic."
        ) from None


def _decompress(data: Any, size: tuple[int, int]) -> Array:
    """A picture that turns out to be damaged is black: nobody is seen in it, and the run goes on."""
    import cv2

    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return np.zeros((size[1], size[0], 3), np.uint8) if image is None else image


def _choose_lens(info: Any, camera: Camera, width: int, height: int) -> tuple[Lens, list[str]]:
    """What is valid of the `CameraInfo`, else the rig's field of view; and what is doubtful about it."""
    if info is not None and (found := _calibrated_lens(info, camera, width, height)):
        return found
    lens = camera.lens(width, height)
    return lens, [] if camera.horizontal_fov_deg else [NO_FIELD_OF_VIEW]


def _calibrated_lens(info: Any, camera: Camera, width: int, height: int) -> tuple[Lens, list[str]] | None:
    k, p, d = (np.array(_field(info, name), float) for name in "kpd")
    fx, fy, cx, cy = (k[[0, 4, 2, 5]] if k[0] > 0 else p[[0, 5, 2, 6]]).tolist()
    roi = info.roi
    full_width, full_height = roi.width or info.width or width, roi.height or info.height or height
    # Outside this range the view would be under 6 or over 160 degrees wide: the numbers are placeholders.
    if not 0.09 < fx / full_width < 10:
        return None
    faults = []
    if not math.isclose(width / full_width, height / full_height, rel_tol=0.02):
        if camera.horizontal_fov_deg:
            return None
        faults.append(
            f"The CameraInfo is for {full_width} x {full_height} but pictures are {width} x {height}. "
            "Calibrate the camera at this size."
        )
    fy = fy if 0.5 < fy / fx < 2 else fx
    cx = cx - roi.x_offset if 0 < cx < (info.width or width) else (full_width - 1) / 2
    cy = cy - roi.y_offset if 0 < cy < (info.height or height) else (full_height - 1) / 2
    distortion = tuple(d.tolist()) if len(d) in (4, 5, 8) and np.isfinite(d).all() else ()
    if info.distortion_model in ("equidistant", "fisheye"):
        distortion = _rational_for_fisheye(distortion[:4] or (0.0,) * 4)
    # Cameras reach another shape by cropping about the middle.
    scale = max(width / full_width, height / full_height)
    cx = (cx - (full_width - 1) / 2) * scale + (width - 1) / 2
    cy = (cy - (full_height - 1) / 2) * scale + (height - 1) / 2
    return Lens(width, height, fx * scale, fy * scale, cx, cy, distortion if any(distortion) else ()), faults


def _field(info: Any, name: str) -> Any:
    """ROS 1 spells the matrices with capitals."""
    return getattr(info, name if hasattr(info, name) else name.upper())


def _rational_for_fisheye(k: tuple[float, ...]) -> tuple[float, ...]:
    """The coefficients of OpenCV's rational model that bend rays up to 70° as this fisheye does."""
    angle = np.radians(np.linspace(1, 70, 70))
    shrink = angle * np.polyval([*k[::-1], 1], angle**2) / np.tan(angle)
    powers = np.tan(angle)[:, None] ** [2, 4]
    fit = np.linalg.lstsq(np.hstack([powers, -shrink[:, None] * powers]), shrink - 1, rcond=None)[0].tolist()
    return (*fit[:2], 0.0, 0.0, 0.0, *fit[2:], 0.0)
