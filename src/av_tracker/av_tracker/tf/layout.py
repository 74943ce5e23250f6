"""What a robot's TF frames mean: which carries the array, which the camera, and what moves them."""

import math
import re
from dataclasses import dataclass

import numpy as np

from av_localization.core.geometry import Pose
from av_localization.errors import listed
from av_tracker.tf.buffer import TransformBuffer
from av_tracker.tf.settings import FrameSettings

USUAL = FrameSettings()

_BODY_IN_OPTICAL = Pose(np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]]))
_OF_A_PERSON = re.compile(r"(^|/)(person|voice|face|gaze|body)_(?!link|frame|yaw|pan)")
"""The tracker's own frames, and those of REP-155."""


@dataclass(frozen=True, eq=False)
class Mount:
    """A pose that is fixed in a TF frame."""

    frame: str
    offset: Pose | None = None


@dataclass(frozen=True, eq=False)
class Layout:
    frames: set[str]
    """Those that are part of the robot."""
    tracking: str
    head: Mount
    camera: Mount | None
    turntable: bool
    """Whether head angles turn the head, because TF does not."""
    placed: bool
    """Whether TF, or a setting, says where the head is on the base, so that no joint need."""
    unplaced: str
    """Why the head's pose may be wrong, if it may."""


def find_layout(
    tree: TransformBuffer,
    frames: FrameSettings,
    sound: str,
    picture: str,
    rig_camera: Pose | None,
    angles: bool,
) -> Layout:
    """A frame is the one in the settings if TF has that, else the one that the sensor's headers name.

    `angles` tells whether a head angle has come.
    """
    known = _robot_frames(tree, {frames.array, frames.camera, frames.tracking, sound, picture}, picture)
    in_any_case = sorted(name for name in known if name.lower() == frames.array)
    array = next((name for name in (frames.array, sound, *in_any_case) if name in known), None)
    seen = next((n for n in (frames.camera, picture) if n in known and tree.linked(n, array or n)), None)
    camera = _camera_mount(tree, seen, array or tree.lineage(seen)[-1], rig_camera) if seen else None
    base = USUAL.tracking if USUAL.tracking in known else frames.tracking
    # Whatever turns on the base may be a head that carries the array.
    hinges = {n for n in known & tree.hinges if n != base and (base not in known or base in tree.lineage(n))}

    if array:
        head, ambiguous = Mount(array), False
    elif camera and rig_camera:
        # The rig says where the camera is on the head, so the camera's frame says where the head is. But
        # if the camera can turn, the array may as well be in the torso; and if the camera has a tree of its
        # own, that says nothing of the hinges.
        head = Mount(camera.frame, (camera.offset or Pose()) @ rig_camera.inverse())
        apart = not angles and any(not tree.linked(camera.frame, hinge) for hinge in hinges)
        ambiguous = apart or bool(hinges.intersection(tree.lineage(camera.frame)))
    else:
        head, ambiguous = Mount(base), bool(hinges) and not angles
        camera = camera if camera and tree.linked(camera.frame, base) else None

    unplaced = ""
    found = frames.array in (array, frames.tracking) or array in in_any_case
    if not found and (ambiguous or frames.array != USUAL.array):
        choices = f"one of {listed(sorted(known))}" if known else "a frame on /tf"
        unplaced = (
            f"TF has no frame `{frames.array}` for the array. Publish its transform, or set frames.array "
            f"to the frame that the rig's positions are in: {choices}."
        )
    root = tree.lineage(head.frame)[-1]
    tracking = frames.tracking if tree.linked(head.frame, frames.tracking) else root
    on_base = tree.linked(head.frame, base)
    turned = bool(tree.motions(head.frame, base if on_base else root))
    placed = turned or frames.array == base or (on_base and head.frame != base)
    return Layout(known, tracking, head, camera, angles and not turned, placed, unplaced)


def _robot_frames(tree: TransformBuffer, named: set[str], picture: str) -> set[str]:
    """All but people and what the camera detects. Whatever carries a named frame is the robot's."""
    carriers = {frame for name in named for frame in tree.lineage(name)}

    def is_foreign(frame: str) -> bool:
        moves = frame not in carriers and not tree.is_static(frame)
        return moves and (tree.parents[frame] == picture or bool(_OF_A_PERSON.search(frame)))

    own = [frame for frame in tree.parents if not any(map(is_foreign, tree.lineage(frame)))]
    return {*own, *(tree.parents[frame] for frame in own)}


def _camera_mount(tree: TransformBuffer, frame: str, upright: str, rig_camera: Pose | None) -> Mount:
    """Drivers name optical frames (z forward, y down) and body frames alike, so ask which axis is up."""
    rotation = tree.pose(frame, upright, math.inf).rotation
    (_, _, z_ahead), _, (_, y_up, z_up) = (rig_camera or Pose()).rotation.T @ rotation
    optical = "optical" in frame.lower() or -y_up > abs(z_up) + 1e-6 or z_ahead > 0.9
    return Mount(frame, _BODY_IN_OPTICAL if optical else None)
