"""Which topics of a bag are the sensors'."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonpath

from av_localization.audio import decoder as audio
from av_localization.audio.channels import CHANNEL_TOPIC
from av_localization.errors import InputError, listed
from av_localization.vision import decoder as vision
from av_tracker.core.settings import Settings
from av_tracker.recordings.bag.reader import BagReader, usual_fields
from av_tracker.tf.decoder import JOINT_TYPE, TF_TYPES, JointDecoder

LIKE_SOUND = re.compile("audio|sound|wave|mic", re.IGNORECASE)
LIKE_PICTURES = re.compile("image|video|camera|h26", re.IGNORECASE)

_BOOL_TYPE = "std_msgs/msg/Bool"
_OUTPUT = re.compile("/humans/|annotated", re.IGNORECASE)
_DEPTH_ENCODING = re.compile("16UC1|16SC1|32FC1|64FC1|compressedDepth", re.IGNORECASE)
_GREY_ENCODING = re.compile("mono|8UC1", re.IGNORECASE)
_PLAYBACK = re.compile("(^|/)playback(/|$)")
_ROBOT_SPEAKING = re.compile(r"robot.*speaking$")


@dataclass(frozen=True)
class Topics:
    """Each is empty if the bag has none."""

    audio: str
    channels: dict[str, int]
    """The number of each topic, if the sound has one for each channel. `audio` is then their pattern."""
    audio_info: str
    playback: str
    playback_info: str
    image: str
    camera_info: str
    joint_states: str
    robot_speaking: str
    tf: tuple[str, ...]

    @property
    def sound(self) -> set[str]:
        return set(self.channels) or {self.audio} - {""}

    @property
    def sensors(self) -> set[str]:
        return {*self.sound, self.audio_info, self.image, self.camera_info} - {""}

    @property
    def own_voice(self) -> set[str]:
        return {self.playback, self.playback_info, self.robot_speaking} - {""}

    @property
    def poses(self) -> set[str]:
        return {self.joint_states, *self.tf} - {""}


def find_topics(bag: BagReader, settings: Settings) -> Topics:
    chosen = settings.bag
    sounds = bag.topics(*audio.STAMPED_TYPES, *audio.UNSTAMPED_TYPES)
    named = [name for name in sounds if _PLAYBACK.search(name)]
    playback = _choose("playback", chosen.playback, sounds, named)
    heard = [name for name in _sensors(sounds) if name not in (playback, *named)]
    sets = _channel_sets(sounds)
    stamped = [n for n in bag.topics(*audio.STAMPED_TYPES) if n in heard and not CHANNEL_TOPIC.fullmatch(n)]
    sound = _choose("audio", chosen.audio, [*sets, *sounds], stamped or list(sets) or heard)

    images = bag.topics(*vision.IMAGE_TYPES)
    image = _choose("image", chosen.image, images, [] if chosen.image else _likely_pictures(bag, images))

    joints = bag.topics(JOINT_TYPE)
    decoders = {name: _after_first_message(bag, name, settings) for name in joints}
    turntables = [name for name, decoder in decoders.items() if decoder.pan and not decoder.unclear]
    others = sorted(joints, key=lambda name: not decoders[name].unclear)
    flags = bag.topics(_BOOL_TYPE)
    return Topics(
        audio=sound,
        channels=sets.get(sound, {}),
        audio_info="" if sound in sets else _beside(sound, bag.topics(audio.INFO_TYPE), sounds),
        playback=playback,
        playback_info=_beside(playback, bag.topics(audio.INFO_TYPE), sounds),
        image=image,
        camera_info=_beside(image, bag.topics(vision.INFO_TYPE), images),
        joint_states=_choose("joint_states", chosen.joint_states, joints, turntables or others[:1]),
        robot_speaking=_choose(
            "robot_speaking", chosen.robot_speaking, flags, list(filter(_ROBOT_SPEAKING.search, flags))
        ),
        tf=tuple(bag.topics(*TF_TYPES)),
    )


def candidates(bag: BagReader, like: re.Pattern[str]) -> str:
    """A sentence on the topics whose name or type suggests a sensor, although none of them is used."""
    found = [
        f"{name} ({channel.type})"
        for name, channel in sorted(bag.channels.items())
        if like.search(name + channel.type) and not channel.type.endswith("Info")
    ]
    return f"These are depth, outputs or of an unreadable type: {listed(found)}. " if found else ""


def _channel_sets(sounds: Sequence[str]) -> dict[str, dict[str, int]]:
    sets: dict[str, dict[str, int]] = defaultdict(dict)
    for match in filter(None, map(CHANNEL_TOPIC.fullmatch, sounds)):
        sets[f"{match['stream']}/channelN"][match[0]] = int(match["number"])
    return {name: topics for name, topics in sets.items() if len(topics) > 1}


def _likely_pictures(bag: BagReader, images: Sequence[str]) -> list[str]:
    """The encoding tells depth from colour. Colour wins over grey, and plain pictures over their copies."""
    ranks = {}
    for name in _sensors(images):
        if vision.base_topic(name) == name or vision.base_topic(name) not in images:
            first = bag.first(name)
            encoding = getattr(first, "encoding", "") or getattr(first, "format", "")
            named_depth = "depth" in name.lower()
            if not _DEPTH_ENCODING.search(encoding) and not (named_depth and encoding.startswith("mono16")):
                ranks[name] = bool(_GREY_ENCODING.match(encoding)), name.lower().count("depth")
    return [name for name in ranks if ranks[name] == min(ranks.values())]


def _after_first_message(bag: BagReader, topic: str, settings: Settings) -> JointDecoder:
    decoder = JointDecoder(settings.frames)
    with usual_fields(topic):
        decoder.decode(bag.first(topic), 0.0)
    return decoder


def _sensors(names: Sequence[str]) -> list[str]:
    """Without the outputs in a bag of everything."""
    return [name for name in names if not _OUTPUT.search(name)]


def _choose(key: str, wanted: str, possible: Sequence[str], likely: Sequence[str]) -> str:
    if wanted.lower() == "none":
        return ""
    if wanted:
        for name in possible:
            if name.lstrip("/") == wanted.lstrip("/"):
                return name
        remedy = f"Choose from: {listed(possible)}" if possible else "Leave that setting out"
        raise InputError(
            f"The bag has no messages of that kind on {wanted}, which bag.{key} names. {remedy}."
        )
    if len(likely) > 1:
        raise InputError(
            f"The bag has several topics for {key}: {listed(likely)}. Choose with --set bag.{key}=TOPIC."
        )
    return likely[0] if likely else ""


def _beside(topic: str, infos: Sequence[str], others: Sequence[str]) -> str:
    """The info topic in the same namespace; failing that, the only one that is nearer to no other topic."""
    own = [info for info in infos if _namespace(info) == _namespace(topic)]
    free = [
        info
        for info in infos
        if _namespace(info) not in map(_namespace, others)
        and all(_shared(info, other) <= _shared(info, topic) for other in others)
    ]
    found = own or free
    return found[0] if topic and len(found) == 1 else ""


def _namespace(topic: str) -> str:
    return vision.base_topic(topic).rpartition("/")[0]


def _shared(a: str, b: str) -> int:
    """How deep the namespace is that two topics share."""
    return len(commonpath([f"/{a}", f"/{b}"]).rstrip("/").split("/"))
