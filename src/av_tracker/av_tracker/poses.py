"""Where the array and the camera were, at any recent time."""

from collections import deque

import numpy as np

from av_localization.geometry import Pose
from av_localization.inputs import HeadAngle, Transform
from av_localization.rig import Rig
from av_tracker.frame_settings import FrameSettings


class PoseHistory:
    def __init__(self, rig: Rig, frames: FrameSettings) -> None:
        self._array, self._camera = rig.array_pose, rig.camera.pose
        self._angles: deque[HeadAngle] = deque(maxlen=100)

    def add(self, news: HeadAngle | Transform) -> None:
        if isinstance(news, HeadAngle):
            self._angles.append(news)

    def _head(self, time: float) -> Pose:
        if not self._angles:
            return Pose()
        yaw = float(np.interp(time, [a.time for a in self._angles], np.unwrap([a.yaw for a in self._angles])))
        return Pose.from_rpy((0, 0, yaw))

    def array(self, time: float) -> Pose:
        """The array frame in the tracking frame."""
        return self._head(time) @ self._array

    def camera(self, time: float) -> Pose | None:
        """The camera frame (x along the view) in the tracking frame, if known."""
        return None if self._camera is None else self._head(time) @ self._camera
