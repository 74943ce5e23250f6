"""Saves the inputs, as they come, and the rig in a new bag that `avtrack track` reads."""

import shutil
import time
from itertools import count
from pathlib import Path

from audio_common_msgs import msg as audio_common_msgs

from av_localization.config.rig import RIG_FILE, save_rig
from av_localization.ros.diagnostics import ERROR, Status
from av_localization.ros.node import Node
from av_localization.ros.sensors import audio_topics, camera_topics, channel_topics, playback_topics
from av_localization.ros.topic import Topic
from av_tracker.core.settings import Settings
from av_tracker.recordings.bag import encoder
from av_tracker.recordings.bag.message_types import AUDIO_UTILS, MGONZS13, ROS_DRIVERS
from av_tracker.recordings.bag.writer import BagWriter
from av_tracker.ros.fields import plain, type_name
from av_tracker.ros.pose_input import is_own_output, pose_topics

POLL_S = 0.05
PICTURE_DEPTH = 60
RESERVE_BYTES = 1e9
"""Recording ends when the disk has only this much left, so that the robot keeps running."""
LATCHED = (encoder.AUDIO_INFO_TOPIC, encoder.PLAYBACK_INFO_TOPIC, "/tf_static")


class RecordNode(Node[Settings]):
    """Topics get their default names in the bag, so that it replays without the robot's remappings."""

    uses = ()

    def __init__(self) -> None:
        super().__init__("record", Settings)
        audio_info, audio = audio_topics(self)
        playback_info, playback = playback_topics(self)
        camera_info, pictures = camera_topics(self, PICTURE_DEPTH)
        static, transforms, joints = pose_topics(self, patient=True)
        self._topics = {
            encoder.AUDIO_INFO_TOPIC: audio_info,
            encoder.AUDIO_TOPIC: audio,
            encoder.PLAYBACK_INFO_TOPIC: playback_info,
            encoder.PLAYBACK_TOPIC: playback,
            encoder.CAMERA_INFO_TOPIC: camera_info,
            encoder.IMAGE_TOPIC: pictures,
            encoder.JOINT_TOPIC: joints,
            encoder.SPEAKING_TOPIC: Topic(self, "robot_speaking", "std_msgs/msg/Bool", 10, latched=True),
            "/tf_static": static,
            "/tf": transforms,
        }
        rig, parent = self.rig, Path(self.declare_path("folder", "recordings", "Where recordings are saved"))
        self._path = _new_name(parent.expanduser().absolute())
        installed = MGONZS13 if hasattr(audio_common_msgs, "AudioStamped") else ROS_DRIVERS
        self._bag: BagWriter | None = BagWriter(self._path, installed | AUDIO_UTILS)
        save_rig(rig, self._path / RIG_FILE)
        self.get_logger().info(f"Recording to {self._path}")
        self.diagnostics.watch("recording", self._status)
        self.every(POLL_S, self._save)
        self._has_channels = False
        self.periodic_jobs.append(self._find_channels)

    def destroy_node(self) -> None:
        self._save()
        self._finish()
        super().destroy_node()

    def _find_channels(self) -> None:
        if self.rig.array and not self._has_channels and (channels := channel_topics(self)):
            self._topics |= {f"/audio/channel{number}": topic for number, topic in channels.items()}
            self._has_channels = True

    def _save(self) -> None:
        if not self._bag:
            return
        taken = [(*timed, name) for name, topic in self._topics.items() for timed in topic.take_timed()]
        for message, received, name in sorted(taken, key=lambda item: item[1]):
            if name == "/tf" and is_own_output(message):
                continue
            kind = type_name(message)
            name += "/compressed" if kind.endswith("CompressedImage") else ""
            # Not rclpy's own bytes: they may end in uninitialised padding, which other readers refuse.
            entry = encoder.Message(name, kind, plain(message), name in LATCHED)
            self._bag.write(entry, max(round(received * 1e9), 0))
        if shutil.disk_usage(self._path.parent).free < RESERVE_BYTES:
            self._finish()

    def _finish(self) -> None:
        if self._bag:
            self._bag.close()
            self._bag = None

    def _status(self) -> Status:
        values: dict[str, object] = {"folder": self._path}
        values |= {name: topic.count for name, topic in self._topics.items()}
        if self._bag:
            return Status(values=values)
        return Status(ERROR, f"The disk is nearly full, so {self._path} has ended. Make room.", values)


def _new_name(parent: Path) -> Path:
    """The date and time, and a number if that is taken."""
    stem = time.strftime("%Y-%m-%d-%H%M%S")
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(parent / name for name in names if not (parent / name).exists())
