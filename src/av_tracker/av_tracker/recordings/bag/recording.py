"""A bag as a recording. Whatever would make its tracks wrong is refused when it is opened."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from av_localization.config.rig import Camera, Rig
from av_localization.core.inputs import AudioChunk, Frame, HeadAngle, Input, Transform
from av_localization.errors import InputError, listed
from av_tracker.core.settings import Settings
from av_tracker.recordings.bag.decoder import BagDecoder
from av_tracker.recordings.bag.reader import BagReader
from av_tracker.recordings.bag.topics import LIKE_PICTURES, LIKE_SOUND, candidates, find_topics
from av_tracker.recordings.protocol import due
from av_tracker.tf.decoder import PICTURE_LINK, SOUND_LINK, sensor_link
from av_tracker.tf.poses import STALE_S, PoseHistory

SURVEY_S = 3.0
"""How much of each pose topic's start is read to learn what moves the head."""

_FIRST_MESSAGES, _FIRST_PICTURES = 400, 15
_MONO_BYTES_A_SECOND = 48_000
_MISSING_S = 2.0

_log = logging.getLogger(__name__)


class BagRecording:
    def __init__(self, path: Path, rig: Rig, rig_path: Path, settings: Settings) -> None:
        self.rig, self._settings = rig, settings
        self._told: set[str] = set()
        self._bag = bag = BagReader(path)
        self.topics = topics = find_topics(bag, settings)
        self._check_sensors(path, rig_path)
        self.sources = {
            key: name for key, name in (("Sound", topics.audio), ("Camera", topics.image)) if name
        }
        infos = topics.audio_info, topics.playback_info, topics.camera_info
        self._infos = {topic: bag.first(topic) for topic in infos if topic}

        self._camera_offset = 0.0
        decoder = self._decoder()
        (logged, first), *_ = [self._first(t, decoder) for t in (topics.sound, {topics.image} - {""}) if t]
        if rig.array and isinstance(first, AudioChunk):
            rig.array.check_stream(first.samples.shape[1], rig_path)
        for fault in decoder.image.faults if rig.camera.pose or topics.tf else ():
            self._warn(fault)
        if topics.image:
            self._camera_offset = self._first_camera_offset()
        self.epoch = first.time + (self._camera_offset if isinstance(first, Frame) else 0.0)
        self.duration = bag.end - logged + due(first) - first.time
        self._poses = PoseHistory(rig, settings.frames)
        self._from_the_start = self._survey(decoder, logged)

    def inputs(self) -> Iterator[Input]:
        yield from self._from_the_start
        messages = self._bag.messages({*self.topics.sensors, *self.topics.poses, *self.topics.own_voice})
        decoder, spans, warned = self._decoder(), dict[type, tuple[float, float]](), bool(self._camera_offset)
        for item in decoder.in_order(messages):
            # To the microsecond: a float holds no more of a stamp from this century.
            time = round(item.time - self.epoch, 6)
            if isinstance(item, AudioChunk | Frame):
                self._check_joints(decoder)
                spans[type(item)] = spans.get(type(item), (time, time))[0], due(item) - self.epoch
            if not warned and (warned := bool(decoder.camera_clock.faults)):
                self._warn(decoder.camera_clock.faults[0])
            if time >= 0 or AudioChunk in spans or not isinstance(item, Frame):
                yield replace(item, time=time)
        if len(spans) == 2:
            self._check_spans(spans[AudioChunk], spans[Frame])

    def _warn(self, fault: str) -> None:
        """Once, however often the bag is read."""
        if fault not in self._told:
            self._told.add(fault)
            _log.warning("%s", fault)

    def _check_sensors(self, path: Path, rig_path: Path) -> None:
        bag, topics, chosen = self._bag, self.topics, self._settings.bag
        if not topics.image and not (topics.audio and self.rig.array):
            cause = f"{rig_path} has no `array`" if topics.audio else f"{path} has no sound"
            there = listed(f"{name} ({bag.channels[name].type})" for name in sorted(bag.channels))
            raise InputError(
                f"{cause}, and there are no pictures among {there}. "
                "Record the array's or the camera's topics, and describe them in the rig."
            )
        if self.rig.array and not topics.audio and not chosen.audio:
            self._warn(
                f"{path} holds no sound, so only sight is used. {candidates(bag, LIKE_SOUND)}"
                "Record the array's topic, or take `array` out of the rig."
            )
        unused = candidates(bag, LIKE_PICTURES)
        if not topics.image and not chosen.image and (unused or self.rig.camera != Camera()):
            self._warn(
                f"{path} holds no pictures, so the camera is not used. {unused}"
                "Record its Image, CompressedImage or FFMPEGPacket topic, or set bag.image to none."
            )

    def _check_spans(self, sound: tuple[float, float], pictures: tuple[float, float]) -> None:
        for verb, apart in (("start", max(pictures[0] - sound[0], 0)), ("end", pictures[1] - sound[1])):
            if abs(apart) > _MISSING_S:
                self._warn(
                    f"The pictures {verb} {abs(apart):.0f} s {'after' if apart > 0 else 'before'} the sound. "
                    "Check that both sensors run throughout."
                )

    def _check_joints(self, decoder: BagDecoder) -> None:
        if self._poses.needs_joint and (unclear := decoder.joints.unclear):
            raise InputError(unclear)

    def _decoder(self) -> BagDecoder:
        """A format, a lens or a camera's clock that was told late holds from the start."""
        decoder = BagDecoder(self.topics, self.rig, self._settings, self._warn)
        decoder.camera_clock.offset = self._camera_offset
        for topic, message in self._infos.items():
            decoder.decode(topic, message, 0.0)
        return decoder

    def _first_camera_offset(self) -> float:
        decoder = self._decoder()
        inputs = decoder.timed(self._bag.messages(self.topics.sensors))
        heard, pictures = not self.topics.audio, 0
        for _, item in inputs:
            heard = heard or isinstance(item, AudioChunk)
            pictures += heard and isinstance(item, Frame)
            if pictures == _FIRST_PICTURES:
                break
        for fault in decoder.camera_clock.faults:
            self._warn(fault)
        return decoder.camera_clock.offset

    def _first(self, topics: Collection[str], decoder: BagDecoder) -> tuple[float, Input]:
        """When a sensor's first input was logged, and that input."""
        refusal = "Its messages are empty. Check the driver."
        for topic, logged, message in islice(self._bag.messages(topics), _FIRST_MESSAGES):
            try:
                for item in decoder.decode(topic, message, logged):
                    return logged, item
            except InputError as error:
                refusal = str(error)
        raise InputError(f"{min(topics)}: {self._why_mono(min(topics)) or refusal}")

    def _why_mono(self, topic: str) -> str:
        """Without a format message, the flow of bytes can still show that this is not an array."""
        if (
            topic != self.topics.audio
            or self.topics.audio_info
            or "audio_common" not in self._bag.channels[topic].type
        ):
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

    def _survey(self, decoder: BagDecoder, start: float) -> list[Transform | HeadAngle]:
        """The poses that hold from the start, even if they were logged after the first input, at `start`."""
        named = ((SOUND_LINK, decoder.sound_frame), (PICTURE_LINK, decoder.image.frame_id))
        held: dict[str, Transform | HeadAngle] = {
            link: sensor_link(link, frame) for link, frame in named if frame and self.topics.tf
        }
        for edge in held.values():
            self._poses.add(edge)
        for topic in sorted(self.topics.poses):
            first = None
            for _, logged, message in self._bag.messages([topic]):
                first = logged if first is None else first
                if logged > max(first, start) + SURVEY_S:
                    break
                for pose in decoder.decode(topic, message, logged):
                    assert isinstance(pose, Transform | HeadAngle)
                    self._poses.add(pose)
                    if getattr(pose, "static", False) or first > start + STALE_S:
                        held.setdefault(getattr(pose, "child", topic), replace(pose, time=0.0))
        self._check_joints(decoder)
        if self._poses.needs_joint and decoder.joints.pan and not self.topics.joint_states:
            raise InputError(
                f"The bag has no joint states for `{decoder.joints.pan}`. Record them, or unset frames.joint."
            )
        if self._poses.unplaced:
            raise InputError(self._poses.unplaced)
        return list(held.values())
