"""Where the array and the camera were, at any recent time."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from av_localization.config.rig import Rig
from av_localization.core.geometry import Pose
from av_localization.core.inputs import HeadAngle, Transform
from av_tracker.tf.buffer import PoseSeries, TransformBuffer
from av_tracker.tf.decoder import PICTURE_LINK, SOUND_LINK
from av_tracker.tf.settings import FrameSettings

STALE_S = 1.0

_USUAL = FrameSettings()
_BODY_IN_OPTICAL = Pose(np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]]))


@dataclass(frozen=True, eq=False)
class _Mount:
    """A pose that is fixed in a TF frame."""

    frame: str
    offset: Pose | None = None


@dataclass(frozen=True, eq=False)
class _Layout:
    """What the frames of this robot's TF tree mean."""

    tracking: str
    head: _Mount
    camera: _Mount | None
    turntable: bool
    """Whether head angles turn the head, because TF does not."""
    unplaced: str
    """Why the head's pose may be wrong, if it may."""


class PoseHistory:
    """The head follows TF where TF moves it, else the turntable's angle, else it stands still."""

    def __init__(self, rig: Rig, frames: FrameSettings) -> None:
        self._array, self._camera, self._frames = rig.array_pose, rig.camera.pose, frames
        self._tree, self._angles = TransformBuffer(), PoseSeries()
        self._links: dict[str, str] = {}
        self._latest: tuple[float, Pose] | None = None

    def add(self, measurement: HeadAngle | Transform) -> None:
        self._latest = None
        if isinstance(measurement, HeadAngle):
            changed = not self._angles.times
            cos, sin = math.cos(measurement.yaw), math.sin(measurement.yaw)
            self._angles.add(measurement.time, Pose(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])))
        elif measurement.child in (SOUND_LINK, PICTURE_LINK):
            changed = self._links.get(measurement.child) != measurement.parent
            self._links[measurement.child] = measurement.parent
        else:
            changed = self._tree.add(measurement)
        if changed:
            self.__dict__.pop("_layout", None)

    def rewind(self, time: float) -> None:
        """Time has gone back to `time`. Static transforms stay, because they are not sent again."""
        self._latest = None
        self._tree.rewind(time)
        self._angles.rewind(time)

    @property
    def tracking_frame(self) -> str:
        """The frame that poses are in: the one in the settings, unless TF does not lead there."""
        return self._layout.tracking

    @property
    def unplaced(self) -> str:
        """Why it is unclear which of TF's frames carries the array; empty if it is clear."""
        return self._layout.unplaced

    @property
    def moved_by_tf(self) -> bool:
        return bool(self._tree.motions(self._layout.head.frame, self._layout.tracking))

    def array(self, time: float) -> Pose:
        """The array frame in the tracking frame."""
        return self._head(time) @ self._array

    def camera(self, time: float) -> Pose | None:
        """The camera frame (x along the view) in the tracking frame, if known."""
        layout = self._layout
        if layout.camera is None:
            return None if self._camera is None else self._head(time) @ self._camera
        if not layout.turntable:
            return self._place(layout.camera, layout.tracking, time)
        # TF knows nothing of the turntable, which carries the camera round with the head.
        head_in_frame = layout.head.offset or Pose()
        return (
            self._head(time) @ head_in_frame.inverse() @ self._place(layout.camera, layout.head.frame, time)
        )

    def faults(self, time: float) -> list[str]:
        """What is missing or stale at `time`, each as one line with its remedy."""
        layout, wanted = self._layout, self._frames.tracking
        faults = [layout.unplaced] if layout.unplaced else []
        # With the usual name and a head that something moves, the root of the tree serves as well.
        moving = self._tree.motions(layout.head.frame, layout.tracking)
        if layout.tracking != wanted and (wanted != _USUAL.tracking or not (moving or layout.turntable)):
            faults.append(
                f"No transform leads from `{layout.head.frame}` to `{wanted}`, so tracks are in "
                f"`{layout.tracking}`. Publish the missing one on /tf, or set frames.tracking."
            )
        elif layout.turntable and wanted != _USUAL.tracking and wanted not in self._tree.frames:
            faults.append(
                f"TF has no frame `{wanted}`, so tracks turn and move with the robot's base. "
                "Publish it on /tf, or set frames.tracking."
            )
        if self._frames.camera != _USUAL.camera and (
            not layout.camera or layout.camera.frame != self._frames.camera
        ):
            faults.append(
                f"No transform leads to the camera's frame `{self._frames.camera}`. "
                "Publish it on /tf, or mend frames.camera."
            )
        sources = {f"transform of `{frame}` on /tf": motion for frame, motion in moving.items()}
        if layout.turntable:
            sources["angle of the head"] = self._angles
        for name, motion in sources.items():
            if motion.times and not motion.times[0] - STALE_S < time < motion.times[-1] + STALE_S:
                faults.append(
                    f"The latest {name} is {abs(time - motion.times[-1]):.0f} s away from the sensors' time. "
                    "Check that its publisher runs, and on the same clock."
                )
        return faults

    def _head(self, time: float) -> Pose:
        if self._latest is None or self._latest[0] != time:
            layout = self._layout
            pose = self._place(layout.head, layout.tracking, time)
            self._latest = time, pose @ self._angles.at(time) if layout.turntable else pose
        return self._latest[1]

    def _place(self, mount: _Mount, base: str, time: float) -> Pose:
        pose = self._tree.pose(mount.frame, base, time)
        return pose @ mount.offset if mount.offset else pose

    @cached_property
    def _layout(self) -> _Layout:
        """A frame is the one in the settings if TF has that, else the one in the sensor's headers."""
        tree, frames, known = self._tree, self._frames, self._tree.frames
        array = next((name for name in (frames.array, self._links.get(SOUND_LINK)) if name in known), None)
        names = (frames.camera, self._links.get(PICTURE_LINK, ""))
        seen = next((name for name in names if name in known and tree.linked(name, array or name)), None)
        camera = self._camera_mount(seen, array or tree.lineage(seen)[-1]) if seen else None
        base = _USUAL.tracking if _USUAL.tracking in known else frames.tracking

        guessed = False
        if array:
            head = _Mount(array)
        elif camera and self._camera:
            # The rig says where the camera is on the head, so the camera's frame says where the head is.
            head = _Mount(camera.frame, (camera.offset or Pose()) @ self._camera.inverse())
        else:
            head, guessed = _Mount(base), not self._angles.times and tree.moves_below(base)
            camera = camera if camera and tree.linked(camera.frame, base) else None

        unplaced = ""
        if frames.array not in (array, frames.tracking) and (guessed or frames.array != _USUAL.array):
            choices = f"one of {_listed(known)}" if known else "a frame on /tf"
            unplaced = (
                f"TF has no frame `{frames.array}` for the array. Publish its transform, or set frames.array "
                f"to the frame that the rig's positions are in: {choices}."
            )
        root = tree.lineage(head.frame)[-1]
        tracking = frames.tracking if tree.linked(head.frame, frames.tracking) else root
        turned = tree.motions(head.frame, base if tree.linked(head.frame, base) else root)
        return _Layout(tracking, head, camera, bool(self._angles.times) and not turned, unplaced)

    def _camera_mount(self, frame: str, upright: str) -> _Mount:
        """Drivers name optical frames (z forward, y down) and body frames alike, so ask which axis is up."""
        rotation = self._tree.pose(frame, upright, math.inf).rotation
        up = (self._camera or Pose()).rotation[:, 2]
        optical = "optical" in frame.lower() or -up @ rotation[:, 1] > up @ rotation[:, 2] + 1e-6
        return _Mount(frame, _BODY_IN_OPTICAL if optical else None)


def _listed(frames: set[str], most: int = 30) -> str:
    return ", ".join(sorted(frames)[:most]) + (", ..." if len(frames) > most else "")
