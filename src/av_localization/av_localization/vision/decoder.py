"""Turns picture and `CameraInfo` messages, from rclpy or from a bag, into frames."""

import re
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
from av_localization.vision.camera_info import choose_lens
from av_localization.vision.packets import PacketDecoder, codec_of

IMAGE_TYPES = (
    "sensor_msgs/msg/Image",
    "sensor_msgs/msg/CompressedImage",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
)
TRANSPORTS = ("/compressed", "/ffmpeg")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
MAX_PIXELS = 50_000_000
MAX_ASPECT = 8

_ALIASES = {"8uc1": "mono8", "8uc3": "bgr8", "8uc4": "bgra8"}
_RECTIFIED = re.compile(r"(^|[/_])(rect|rectified|undistorted)([/_]|$)")


def base_topic(topic: str) -> str:
    """Without image_transport's suffix."""
    return topic.rpartition("/")[0] if topic.endswith(TRANSPORTS) else topic


class ImageDecoder:
    """One camera. `decode` raises `InputError` for a picture that cannot be used."""

    def __init__(self, camera: Camera, topic: str = "") -> None:
        """Only the topic's name tells that pictures are rectified: the `CameraInfo` is the same."""
        self._camera, self._rectified = camera, bool(_RECTIFIED.search(topic))
        self._info: Any = None
        self._lens: Lens | None = None
        self._packets: PacketDecoder | None = None
        self.frame_id = ""
        self.faults: list[str] = []
        """What is doubtful about the lens, in words."""

    @property
    def coded(self) -> bool:
        """Whether the pictures come as video packets."""
        return self._packets is not None

    def read_info(self, message: Any) -> None:
        """Take the lens from a `CameraInfo`."""
        self._info, self._lens = message, None

    def decode(self, message: Any, received: float) -> Frame | None:
        """The pixels are converted only if somebody looks. `received` stands in for a missing stamp.

        A video packet may give no picture, as before the first key frame.
        """
        time = stamp_of(message, received)
        if hasattr(message, "pts") or codec_of(getattr(message, "format", "")) not in ("", "mjpeg"):
            if not (picture := self._packet_decoder(message).decode(message.data, time)):
                return None
            time, size, decode = picture
        elif hasattr(message, "encoding"):
            size, decode = (message.width, message.height), partial(_to_bgr, message, *_layout(message))
        else:
            size = _compressed_size(message)
            decode = partial(_decompress, message.data, size)
        if not 0 < size[0] * size[1] <= MAX_PIXELS or max(size) > MAX_ASPECT * min(size):
            raise InputError(f"The picture is {size[0]} x {size[1]}. Set the camera to a usual size.")
        if self._lens is None or (self._lens.width, self._lens.height) != size:
            self._lens, self.faults = choose_lens(self._info, self._camera, *size, self._rectified)
        self.frame_id = message.header.frame_id
        return Frame(time - self._camera.delay_s, self._lens, decode)

    def _packet_decoder(self, message: Any) -> PacketDecoder:
        encoding = message.encoding if hasattr(message, "pts") else message.format
        if not (codec := codec_of(encoding)):
            raise InputError(f"Video in {encoding!r} cannot be read. Use H.264, H.265, VP8, VP9 or MJPEG.")
        if not self._packets or self._packets.codec != codec:
            self._packets = PacketDecoder(codec, MAX_PIXELS)
        return self._packets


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
    """A picture that turns out to be damaged is black, and so no evidence."""
    import cv2

    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    return np.zeros((size[1], size[0], 3), np.uint8) if image is None else image
