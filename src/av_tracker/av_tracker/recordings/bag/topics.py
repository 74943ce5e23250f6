"""Which topics of a bag are the sensors'."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from av_localization.audio import decoder as audio
from av_localization.errors import InputError
from av_localization.vision import decoder as vision
from av_tracker.core.settings import Settings
from av_tracker.recordings.bag.reader import BagReader, usual_fields
from av_tracker.tf.decoder import JOINT_TYPE, TF_TYPES, decode_head_angle

_BOOL_TYPE = "std_msgs/msg/Bool"
_NOT_A_SENSOR = re.compile(r"/humans/|annotated|depth", re.IGNORECASE)
_ROBOT_SPEAKING = re.compile(r"robot.*speaking$")


@dataclass(frozen=True)
class Topics:
    """Each is empty if the bag has none."""

    audio: str
    audio_info: str
    image: str
    camera_info: str
    joint_states: str
    robot_speaking: str
    tf: tuple[str, ...]

    @property
    def sensors(self) -> set[str]:
        return {self.audio, self.audio_info, self.image, self.camera_info} - {""}

    @property
    def poses(self) -> set[str]:
        return {self.joint_states, *self.tf} - {""}


def find_topics(bag: BagReader, settings: Settings) -> Topics:
    chosen = settings.bag
    stamped, unstamped = bag.topics(*audio.STAMPED_TYPES), bag.topics(*audio.UNSTAMPED_TYPES)
    sound = _choose("audio", chosen.audio, stamped + unstamped, _sensors(stamped) or _sensors(unstamped))

    images = bag.topics(*vision.IMAGE_TYPES)
    originals = [
        name for name in _sensors(images) if name.removesuffix("/compressed") not in set(images) - {name}
    ]
    image = _choose("image", chosen.image, images, originals)

    joints = bag.topics(JOINT_TYPE)
    turntables = [name for name in joints if _has_turntable(bag, name, settings.frames.joint)]
    flags = bag.topics(_BOOL_TYPE)
    return Topics(
        audio=sound,
        audio_info=_beside(sound, bag.topics(audio.INFO_TYPE), stamped + unstamped),
        image=image,
        camera_info=_beside(image, bag.topics(vision.INFO_TYPE), images),
        joint_states=_choose("joint_states", chosen.joint_states, joints, turntables or joints[:1]),
        robot_speaking=_choose(
            "robot_speaking", chosen.robot_speaking, flags, list(filter(_ROBOT_SPEAKING.search, flags))
        ),
        tf=tuple(bag.topics(*TF_TYPES)),
    )


def _has_turntable(bag: BagReader, topic: str, joint: str) -> bool:
    with usual_fields(topic):
        return decode_head_angle(bag.first(topic), 0.0, joint) is not None


def _sensors(names: Sequence[str]) -> list[str]:
    """Without depth pictures, and without the outputs in a bag of everything."""
    return [name for name in names if not _NOT_A_SENSOR.search(name)]


def _choose(key: str, wanted: str, possible: Sequence[str], likely: Sequence[str]) -> str:
    if wanted.lower() == "none":
        return ""
    if wanted:
        for name in possible:
            if name.lstrip("/") == wanted.lstrip("/"):
                return name
        remedy = f"Choose from: {', '.join(possible)}" if possible else "Leave that setting out"
        raise InputError(
            f"The bag has no messages of that kind on {wanted}, which bag.{key} names. {remedy}."
        )
    if len(likely) > 1:
        raise InputError(
            f"The bag has several topics for {key}: {', '.join(likely)}. Choose with --set bag.{key}=TOPIC."
        )
    return likely[0] if likely else ""


def _beside(topic: str, infos: Sequence[str], others: Sequence[str]) -> str:
    """The info topic in the same namespace; failing that, the only one that belongs to no other topic."""
    own = [info for info in infos if _namespace(info) == _namespace(topic)]
    free = [info for info in infos if _namespace(info) not in map(_namespace, others)]
    found = own or free
    return found[0] if topic and len(found) == 1 else ""


def _namespace(topic: str) -> str:
    return topic.removesuffix("/compressed").rpartition("/")[0]
