"""Where the array and the camera were, at any recent time."""

from functools import cached_property

from av_localization.config.rig import Rig
from av_localization.core.geometry import Pose
from av_localization.core.inputs import HeadAngle, Transform
from av_tracker.tf.buffer import TransformBuffer
from av_tracker.tf.decoder import PICTURE_LINK, SOUND_LINK
from av_tracker.tf.joints import Joints
from av_tracker.tf.layout import USUAL, Layout, Mount, find_layout
from av_tracker.tf.settings import FrameSettings

STALE_S = 1.0


class PoseHistory:
    """The head follows TF where TF moves it, else the turntable's angle, else it stands still."""

    def __init__(self, rig: Rig, frames: FrameSettings) -> None:
        self._array, self._camera, self._frames = rig.array_pose, rig.camera.pose, frames
        self._tree, self.joints = TransformBuffer(), Joints(frames)
        self._links: dict[str, str] = {}
        self._latest: tuple[object, Pose] | None = None

    def add(self, measurement: HeadAngle | Transform) -> None:
        self._latest = None
        if isinstance(measurement, HeadAngle):
            changed = not self.joints.series.times
            self.joints.add(measurement)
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
        self.joints.rewind(time)

    @property
    def tracking_frame(self) -> str:
        """The frame that poses are in: the one in the settings, unless TF does not lead there."""
        return self._layout.tracking

    @property
    def unplaced(self) -> str:
        """Why it is unclear which of TF's frames carries the array; empty if it is clear."""
        return self._layout.unplaced

    @property
    def needs_joint(self) -> bool:
        """Whether only a joint's angle can tell where the head is."""
        return not self._layout.placed or (bool(self._frames.joint) and not self.moved_by_tf)

    @property
    def moved_by_joints(self) -> bool:
        return self._layout.turntable

    @property
    def moved_by_tf(self) -> bool:
        return bool(self._tree.motions(self._layout.head.frame, self._layout.tracking))

    @property
    def rate_hz(self) -> float:
        """How often the head's pose has come lately; 0 if nothing moves it."""
        motions = self._tree.motions(self._layout.head.frame, self._layout.tracking).values()
        series = [motion.times for motion in ([self.joints.series] if self._layout.turntable else motions)]
        return min(((len(t) - 1) / (t[-1] - t[0]) for t in series if len(t) > 1), default=0.0)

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

    def camera_mount(self, time: float) -> Pose | None:
        """The camera in the head's frame."""
        camera = self.camera(time)
        return camera and self._head(time).inverse() @ camera

    def faults(self, time: float) -> list[str]:
        """What is missing or stale at `time`, each as one line with its remedy."""
        layout, wanted = self._layout, self._frames.tracking
        faults = [layout.unplaced] if layout.unplaced else []
        # With the usual name and a head that something moves, the root of the tree serves as well.
        moving = self._tree.motions(layout.head.frame, layout.tracking)
        if layout.tracking != wanted and (wanted != USUAL.tracking or not (moving or layout.turntable)):
            faults.append(
                f"No transform leads from `{layout.head.frame}` to `{wanted}`, so tracks are in "
                f"`{layout.tracking}`. Publish the missing one on /tf, or set frames.tracking."
            )
        elif layout.turntable and wanted != USUAL.tracking and wanted not in layout.frames:
            faults.append(
                f"TF has no frame `{wanted}`, so tracks turn and move with the robot's base. "
                "Publish it on /tf, or set frames.tracking."
            )
        if self._frames.camera != USUAL.camera and (
            not layout.camera or layout.camera.frame != self._frames.camera
        ):
            faults.append(
                f"No transform leads to the camera's frame `{self._frames.camera}`. "
                "Publish it on /tf, or mend frames.camera."
            )
        sources = {f"transform of `{frame}` on /tf": motion for frame, motion in moving.items()}
        if layout.turntable:
            sources["angle of the head"] = self.joints.series
        for name, motion in sources.items():
            if motion.times and not motion.times[0] - STALE_S < time < motion.times[-1] + STALE_S:
                faults.append(
                    f"The latest {name} is {abs(time - motion.times[-1]):.0f} s away from the sensors' time. "
                    "Check that its publisher runs, and on the same clock."
                )
        return faults

    def _head(self, time: float) -> Pose:
        key = time, self.joints.scales
        if self._latest is None or self._latest[0] != key:
            layout = self._layout
            pose = self._place(layout.head, layout.tracking, time)
            self._latest = key, pose @ self.joints.series.at(time) if layout.turntable else pose
        return self._latest[1]

    def _place(self, mount: Mount, base: str, time: float) -> Pose:
        pose = self._tree.pose(mount.frame, base, time)
        return pose @ mount.offset if mount.offset else pose

    @cached_property
    def _layout(self) -> Layout:
        sound, picture = (self._links.get(link, "") for link in (SOUND_LINK, PICTURE_LINK))
        return find_layout(
            self._tree, self._frames, sound, picture, self._camera, bool(self.joints.series.times)
        )
