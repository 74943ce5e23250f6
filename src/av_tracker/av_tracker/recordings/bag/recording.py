"""A bag as a recording. Whatever would make its tracks wrong is refused when it is opened."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path

from av_localization.config.rig import Rig
from av_localization.core.inputs import AudioChunk, Frame, HeadAngle, Input, Transform
from av_localization.errors import InputError
from av_tracker.core.settings import Settings
from av_tracker.recordings.bag.decoder import BagDecoder
from av_tracker.recordings.bag.reader import BagReader
from av_tracker.recordings.bag.topics import find_topics
from av_tracker.recordings.protocol import due
from av_tracker.tf.decoder import PICTURE_LINK, SOUND_LINK, sensor_link
from av_tracker.tf.poses import PoseHistory

SURVEY_S = 3.0
"""How much of the bag's start is read to learn what moves the head."""

_FIRST_MESSAGES = 100
_MONO_BYTES_A_SECOND = 48_000

_log = logging.getLogger(__name__)


class BagRecording:
    def __init__(self, path: Path, rig: Rig, rig_path: Path, settings: Settings) -> None:
        self.rig, self._settings = rig, settings
        self._bag = bag = BagReader(path)
        self.topics = topics = find_topics(bag, settings)
        if not topics.image and not (topics.audio and rig.array):
            cause = f"{rig_path} has no `array`" if topics.audio else f"{path} has no sound"
            raise InputError(
                f"{cause}, and there are no pictures among {', '.join(sorted(bag.channels)[:20])}. "
                "Record the array's or the camera's topics, and describe them in the rig."
            )
        if rig.array and not topics.audio:
            _log.warning("%s holds no sound, so only sight is used.", path)
        self.sources = {
            key: name for key, name in (("Sound", topics.audio), ("Camera", topics.image)) if name
        }
        self._infos = {topic: bag.first(topic) for topic in (topics.audio_info, topics.camera_info) if topic}

        decoder = self._decoder()
        (logged, first), *_ = [self._first(topic, decoder) for topic in self.sources.values()]
        if rig.array and isinstance(first, AudioChunk):
            rig.array.check_stream(first.samples.shape[1], rig_path)
        for fault in decoder.image.faults if rig.camera.pose or topics.tf else ():
            _log.warning("%s", fault)
        self.epoch = first.time
        self.duration = bag.end - logged + due(first) - first.time
        self._fixed = self._survey(decoder, logged + SURVEY_S)

    def inputs(self) -> Iterator[Input]:
        yield from self._fixed
        messages = self._bag.messages({*self.topics.sensors, *self.topics.poses, self.topics.robot_speaking})
        heard = False
        for item in self._decoder().in_order(messages):
            # To the microsecond: a float holds no more of a stamp from this century.
            time = round(item.time - self.epoch, 6)
            heard = heard or isinstance(item, AudioChunk)
            # Early pictures that keep coming are on another clock, which the scheduler will report.
            if time >= 0 or heard or not isinstance(item, Frame):
                yield replace(item, time=time)

    def _decoder(self) -> BagDecoder:
        """A format or a lens that was told late holds from the start."""
        decoder = BagDecoder(self.topics, self.rig, self._settings)
        for topic, message in self._infos.items():
            decoder.decode(topic, message, 0.0)
        return decoder

    def _first(self, topic: str, decoder: BagDecoder) -> tuple[float, Input]:
        """When a sensor's first input was logged, and that input."""
        refusal = "Its messages are empty. Check the driver."
        for _, logged, message in islice(self._bag.messages([topic]), _FIRST_MESSAGES):
            try:
                for item in decoder.decode(topic, message, logged):
                    return logged, item
            except InputError as error:
                refusal = str(error)
        raise InputError(f"{topic}: {self._why_mono(topic) or refusal}")

    def _why_mono(self, topic: str) -> str:
        """Without a format message, the flow of bytes can still show that this is not an array."""
        if topic != self.topics.audio or self.topics.audio_info:
            return ""
        times, sizes = [], []
        for _, logged, message in islice(self._bag.messages([topic]), _FIRST_MESSAGES):
            times.append(logged)
            sizes.append(len(getattr(getattr(message, "audio", message), "data", ())))
        flow = sum(sizes[1:]) / max(times[-1] - times[0], 1e-9) if times else 0
        if not 0 < flow < _MONO_BYTES_A_SECOND:
            return ""
        return (
            f"No AudioInfo gives the format, and at {flow / 1000:.0f} kB/s the sound is mono or mp3, which "
            "holds no directions. Record all of the array's channels with format:=wave, and audio_info too."
        )

    def _survey(self, decoder: BagDecoder, until: float) -> list[Transform]:
        """The transforms that hold from the start, even if they were logged after the first sound."""
        poses = PoseHistory(self.rig, self._settings.frames)
        named = ((SOUND_LINK, decoder.audio.frame_id), (PICTURE_LINK, decoder.image.frame_id))
        fixed = {link: sensor_link(link, frame) for link, frame in named if frame and self.topics.tf}
        joints: set[str] = set()
        for topic, logged, message in takewhile(
            lambda m: m[1] < until, self._bag.messages(self.topics.poses)
        ):
            joints.update(getattr(message, "name", ()))
            for item in decoder.decode(topic, message, logged):
                if isinstance(item, Transform) and item.static:
                    fixed.setdefault(item.child, replace(item, time=0.0))
                elif isinstance(item, Transform | HeadAngle):
                    poses.add(item)
        for edge in fixed.values():
            poses.add(edge)

        wanted = self._settings.frames.joint
        names = ", ".join(sorted(joints)) or "none"
        if (wanted not in joints if wanted else len(joints) > 1) and not poses.moved_by_tf:
            raise InputError(
                f"It is unclear which joint turns the head; the bag has {names}. "
                "Name it with --set frames.joint=NAME, or use --set bag.joint_states=none if none does."
            )
        if poses.unplaced:
            raise InputError(poses.unplaced)
        return list(fixed.values())
