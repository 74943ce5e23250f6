"""The topics that say where the head is."""

from typing import Any

from av_localization.core.inputs import HeadAngle, Transform
from av_localization.ros.diagnostics import ERROR, OK, Status
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic
from av_tracker.tf.decoder import JOINT_TYPE, TF_TYPES, JointDecoder, decode_transforms
from av_tracker.tf.poses import PoseHistory

PERSON_FRAME = "person_"
POSE_DEPTH = 500


def pose_topics(node: Node, patient: bool) -> tuple[Topic, Topic, Topic]:
    """The static transforms, the others, and the joint states."""
    return (
        Topic(node, "/tf_static", TF_TYPES[0], POSE_DEPTH, latched=True),
        Topic(node, "/tf", TF_TYPES[0], POSE_DEPTH, patient=patient),
        Topic(node, "joint_states", JOINT_TYPE, POSE_DEPTH, patient=patient),
    )


def is_own_output(message: Any) -> bool:
    """Whether a message on `/tf` holds only the frames that the tracker gives to people."""
    return all(PERSON_FRAME in edge.child_frame_id for edge in message.transforms)


class PoseInput:
    def __init__(self, node: Node, poses: PoseHistory) -> None:
        """`poses` is the history that is fed from here."""
        self._poses, self._decoder = poses, JointDecoder(node.settings.frames)
        # A lost pose is interpolated. Waiting for it would hold back the newer ones, for up to 3 s.
        self._static, self._tf, self._joints = pose_topics(node, patient=False)
        self._turntable = bool(self._decoder.pan) or node.is_remapped("joint_states")
        node.diagnostics.watch("poses", self.status)

    def take(self) -> list[Transform | HeadAngle]:
        poses: list[Transform | HeadAngle] = []
        for topic in (self._static, self._tf):
            for message, received in topic.take_timed():
                if not is_own_output(message):
                    poses += decode_transforms(message, received, static=topic is self._static)
        for message, received in self._joints.take_timed():
            if angle := self._decoder.decode(message, received):
                poses.append(angle)
                self._turntable = True
        return poses

    def status(self) -> Status:
        """A head that does not move needs no topic, so only a turntable is missed here."""
        joints, tf = self._joints.status(ERROR), self._tf.status(OK)
        values = {f"{status.values['topic']} rate_hz": status.values["rate_hz"] for status in (joints, tf)}
        if self._poses.needs_joint and self._decoder.unclear:
            return Status(ERROR, self._decoder.unclear, values)
        return Status(joints.level, joints.message, values) if self._turntable else Status(values=values)
