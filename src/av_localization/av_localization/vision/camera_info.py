"""The lens of a `CameraInfo` message, held against the rig's."""

import math
from typing import Any

import numpy as np

from av_localization.config.rig import Camera
from av_localization.core.lens import Lens

NO_FIELD_OF_VIEW = (
    "Neither a CameraInfo nor the rig gives the field of view, so directions of faces are rough. "
    "Set camera.horizontal_fov_deg in the rig."
)

_USB_CAM_SAMPLE = 438.783367, 305.593336
"""fx and cx of the `test_camera` that usb_cam's launch file publishes for any camera."""
_MOST_DISAGREEMENT_DEG = 6.0


def choose_lens(
    info: Any, camera: Camera, width: int, height: int, rectified: bool
) -> tuple[Lens, list[str]]:
    """What is valid of the `CameraInfo`, else the rig's lens; and what is doubtful about it."""
    own, faults = camera.lens(width, height), [] if camera.horizontal_fov_deg else [NO_FIELD_OF_VIEW]
    if info is None or not (found := _calibrated_lens(info, camera, width, height, rectified)):
        return own, faults
    lens, mismatches = found
    views = f"a field of view of {lens.fov_deg:.0f}°"
    views += f", but the rig gives {camera.horizontal_fov_deg:g}°" if camera.horizontal_fov_deg else ""
    if np.allclose(np.array(_field(info, "k"))[[0, 2]], _USB_CAM_SAMPLE, rtol=0, atol=1e-3):
        sample = (
            f"The CameraInfo is usb_cam's sample, of another camera, and is not used. It gives {views}. "
            "Empty the driver's camera_info_url, or calibrate the camera."
        )
        return own, [sample, *faults]
    # A rig may give a bent lens's whole view, or only that of its pinhole.
    pinhole = math.degrees(2 * math.atan(width / 2 / lens.fx))
    apart = min(abs(own.fov_deg - lens.fov_deg), abs((camera.horizontal_fov_deg or pinhole) - pinhole))
    if apart > _MOST_DISAGREEMENT_DEG:
        mismatches.append(
            f"The CameraInfo, which is used, gives {views}. "
            "Mend camera.horizontal_fov_deg, or the driver's calibration."
        )
    return lens, mismatches


def _calibrated_lens(
    info: Any, camera: Camera, width: int, height: int, rectified: bool
) -> tuple[Lens, list[str]] | None:
    k, p, d = (np.array(_field(info, name), float) for name in "kpd")
    fx, fy, cx, cy = (
        k[[0, 4, 2, 5]] if k[0] > 0 and not (rectified and p[0] > 0) else p[[0, 5, 2, 6]]
    ).tolist()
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
    distortion = () if rectified else distortion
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
