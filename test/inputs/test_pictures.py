import math
from types import SimpleNamespace as Message

import cv2
import numpy as np
import pytest

from av_localization.config.rig import Camera
from av_localization.core.inputs import Frame
from av_localization.core.lens import Lens
from av_localization.errors import InputError
from av_localization.vision.decoder import ImageDecoder
from av_localization.vision.detectors import FaceDetector
from av_tracker.core.settings import Settings
from av_tracker.recordings.opening import open_recording

HEADER = Message(stamp=Message(sec=5, nanosec=0), frame_id="camera")
CAMERA = Camera(horizontal_fov_deg=90)


def image(pixels, encoding, padding=0, header=HEADER):
    height, width = pixels.shape[:2]
    rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(height, -1), ((0, 0), (0, padding)))
    shape = {"height": height, "width": width, "step": rows.shape[1]}
    return Message(header=header, encoding=encoding, is_bigendian=0, data=rows.tobytes(), **shape)


def compressed(bgr, suffix):
    return Message(header=HEADER, format=suffix, data=cv2.imencode(f".{suffix}", bgr)[1].tobytes())


def yuv(bgr, luma_first):
    """BT.601 at 4:2:2, as cameras send it."""
    to_yuv = [[0.098, 0.504, 0.257], [0.439, -0.291, -0.148], [-0.071, -0.368, 0.439]]
    y, u, v = np.moveaxis(np.rint(bgr @ np.transpose(to_yuv) + (16, 128, 128)), -1, 0)
    u[:, 1::2] = v[:, ::2]
    return np.dstack([y, u] if luma_first else [u, y]).astype(np.uint8)


def bayer(bgr, pattern):
    mosaic = np.empty(bgr.shape[:2], np.uint8)
    for (row, column), colour in zip(np.ndindex(2, 2), pattern, strict=True):
        mosaic[row::2, column::2] = bgr[row::2, column::2, "bgr".index(colour)]
    return mosaic


FORMS = {
    "bgr8": lambda bgr: image(bgr, "bgr8"),
    "rgb8": lambda bgr: image(bgr[..., ::-1], "rgb8"),
    "padded": lambda bgr: image(bgr, "bgr8", padding=7),
    "bgra8": lambda bgr: image(np.dstack([bgr, bgr[..., 0]]), "bgra8"),
    "rgb16": lambda bgr: image(bgr[..., ::-1].astype("<u2") * 257, "rgb16"),
    "mono8": lambda bgr: image(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), "mono8"),
    "yuy2": lambda bgr: image(yuv(bgr, True), "yuv422_yuy2", padding=64),
    "uyvy": lambda bgr: image(yuv(bgr, False), "yuv422"),
    "rggb": lambda bgr: image(bayer(bgr, "rggb"), "bayer_rggb8"),
    "grbg": lambda bgr: image(bayer(bgr, "grbg"), "bayer_grbg8"),
    "jpeg": lambda bgr: compressed(bgr, "jpeg"),
    "png": lambda bgr: compressed(bgr, "png"),
    "grey png": lambda bgr: compressed(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), "png"),
}


@pytest.fixture(scope="module")
def picture(talk_folder):
    return next(i for i in open_recording(talk_folder, Settings()).inputs() if isinstance(i, Frame)).image


@pytest.mark.parametrize("form", FORMS)
def test_every_encoding_gives_the_same_faces(picture, form):
    decoded = ImageDecoder(CAMERA).decode(FORMS[form](picture), 0).image
    assert (decoded.shape, decoded.dtype) == (picture.shape, np.uint8)
    if form not in ("mono8", "grey png"):
        assert np.abs(decoded.astype(int) - picture).mean() < 4
    detector = FaceDetector(Settings())
    found, wanted = (max(detector.find(each), key=lambda face: face.score) for each in (decoded, picture))
    assert math.dist((found.u, found.v), (wanted.u, wanted.v)) < 2


def test_a_picture_that_cannot_be_read_says_why():
    short = image(np.zeros((4, 4), np.uint8), "rgb8")
    depth = image(np.zeros((4, 4), np.float32), "32FC1")
    video = Message(header=HEADER, format="webp", data=b"\0\0\0\1")
    sliver = image(np.zeros((2, 38400), np.uint8), "mono8")
    for message, words in [(short, "16 bytes"), (depth, "32FC1"), (video, "webp"), (sliver, "38400 x 2")]:
        with pytest.raises(InputError, match=words):
            ImageDecoder(CAMERA).decode(message, 0)


def test_late_and_zero_camera_stamps_are_put_right():
    decoder, pixels = ImageDecoder(Camera(delay_s=0.15)), np.zeros((4, 4), np.uint8)
    unstamped = Message(stamp=Message(sec=0, nanosec=0), frame_id="")
    assert decoder.decode(image(pixels, "mono8"), 9).time == 4.85
    assert decoder.decode(image(pixels, "mono8", header=unstamped), 9).time == 8.85


def lens_of(camera=CAMERA, width=640, height=480, fx=0.0, fy=0.0, cx=0.0, cy=0.0, d=(), model="plumb_bob"):
    decoder = ImageDecoder(camera)
    roi = Message(x_offset=0, y_offset=0, width=0, height=0)
    k = [fx, 0, cx, 0, fy, cy, 0, 0, 1]
    decoder.read_info(
        Message(width=width, height=height, k=k, p=[0] * 12, d=d, distortion_model=model, roi=roi)
    )
    return decoder.decode(image(np.zeros((480, 640), np.uint8), "mono8"), 0).lens, decoder.faults


@pytest.mark.parametrize(
    ("info", "lens"),
    [
        ({"width": 0, "height": 0}, CAMERA.lens(640, 480)),
        ({"fx": math.nan}, CAMERA.lens(640, 480)),
        ({"fx": 1.0, "fy": 1.0}, CAMERA.lens(640, 480)),
        ({"fx": 500, "d": [math.nan] * 5}, Lens(640, 480, 500, 500, 319.5, 239.5)),
        ({"fx": 500, "fy": 510, "cx": 300, "cy": 250}, Lens(640, 480, 500, 510, 300, 250)),
        ({"width": 1280, "height": 960, "fx": 1000, "cx": 600.5}, Lens(640, 480, 500, 500, 300, 239.5)),
        ({"width": 1280, "height": 720, "fx": 1000}, CAMERA.lens(640, 480)),
    ],
)
def test_what_is_valid_of_a_camera_info_is_used_and_else_the_rig(info, lens):
    assert lens_of(**info)[0] == lens


def test_an_unknown_field_of_view_is_said():
    assert "horizontal_fov_deg" in lens_of(Camera())[1][0]


@pytest.mark.parametrize(
    ("model", "d", "radius"),
    [
        ("plumb_bob", [-0.2, 0, 0, 0, 0], math.tan(0.6) * (1 - 0.2 * math.tan(0.6) ** 2)),
        ("equidistant", [0.05, 0, 0, 0], 0.6 * (1 + 0.05 * 0.6**2)),
    ],
)
def test_a_distorting_lens_is_straightened(model, d, radius):
    lens, _ = lens_of(fx=400, d=d, model=model)
    (ray,) = lens.rays(np.array([[319.5 + 400 * radius, 239.5]]))
    assert math.atan2(-ray[1], ray[0]) == pytest.approx(0.6, abs=0.003)
