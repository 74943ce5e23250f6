"""The microphones' and the camera's topics as blocks and frames, each with its diagnostic."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from av_localization.audio import decoder as audio
from av_localization.audio.assembler import SURPLUS, BlockAssembler
from av_localization.audio.block import Block
from av_localization.audio.channels import ChannelJoiner
from av_localization.audio.playback import PLAYBACK_DEPTH, PlaybackDecoder
from av_localization.config.rig import Camera
from av_localization.core.inputs import AudioChunk, Frame
from av_localization.errors import InputError
from av_localization.ros.diagnostics import ERROR, WARN, Status
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic
from av_localization.vision import decoder as vision
from av_localization.vision.clock import CameraClock

AUDIO_TOPICS = ("audio/audio_stamped", "audio_stamped", "audio", "audio_out", "audio/audio", "HarkWave")
"""The names that drivers use, stamped ones first. Remapping the first rules out the others."""
AUDIO_DEPTH = 300
"""Three seconds of the smallest usual chunks: sound waits, whereas pictures are shed."""
IMAGE_DEPTH = 8
LENS_S = 1.0
"""Drivers repeat the lens with every picture, but it seldom changes."""
SLOW_CAMERA_HZ = 5


def audio_topics(node: Node) -> tuple[Topic, Topic]:
    """The format and the sound."""
    names = AUDIO_TOPICS[:1] if node.is_remapped(AUDIO_TOPICS[0]) else AUDIO_TOPICS
    infos = dict.fromkeys(_beside(node, name, "audio/audio_info") for name in names)
    info = Topic(node, list(infos), audio.INFO_TYPE, 1, latched=True)
    return info, Topic(node, names, audio.STAMPED_TYPES + audio.UNSTAMPED_TYPES, AUDIO_DEPTH)


def playback_topics(node: Node) -> tuple[Topic, Topic]:
    """The format and the sound of what the robot plays."""
    name, types = "playback/audio_stamped", audio.STAMPED_TYPES + audio.UNSTAMPED_TYPES
    info = Topic(node, _beside(node, name, "playback/audio_info"), audio.INFO_TYPE, 1, latched=True)
    return info, Topic(node, name, types, PLAYBACK_DEPTH)


def camera_topics(node: Node, depth: int = IMAGE_DEPTH) -> tuple[Topic, Topic]:
    """The lens and the pictures: plain ones if there are any, because compressing costs their driver."""
    name = node.resolve_topic_name("image_raw")
    lens = _beside(node, vision.base_topic(name), "camera_info")
    info = Topic(node, lens, vision.INFO_TYPE, 1, latched=True)
    return info, Topic(
        node, [name + suffix for suffix in ("", *vision.TRANSPORTS)], vision.IMAGE_TYPES, depth
    )


def channel_topics(node: Node) -> dict[int, Topic]:
    """A topic for each channel that the rig uses, if all are published, as `respeaker_ros` does."""
    assert node.rig.array
    stream = node.resolve_topic_name(AUDIO_TOPICS[0] if node.is_remapped(AUDIO_TOPICS[0]) else "audio")
    numbers = sorted({*node.rig.array.channels, *node.rig.array.playback_channels})
    if not all(node.count_publishers(f"{stream}/channel{number}") for number in numbers):
        return {}
    types = audio.UNSTAMPED_TYPES + audio.STAMPED_TYPES
    return {n: Topic(node, f"{stream}/channel{n}", types, AUDIO_DEPTH) for n in numbers}


class PlaybackInput:
    """Hands what the robot plays to the echo canceller. The topic is optional, and mostly silent."""

    def __init__(self, node: Node, assembler: BlockAssembler) -> None:
        self._assembler, self._decoder = assembler, PlaybackDecoder()
        self._info, self._topic = playback_topics(node)
        self._error: list[str] = []
        node.diagnostics.watch("playback", self.status)

    def read(self) -> None:
        messages = self._topic.take_timed()
        for info in self._info.take() if messages else ():
            self._decoder.read_info(info)
        for message, received in messages:
            try:
                chunk, self._error = self._decoder.decode(message, received), []
            except InputError as error:
                chunk, self._error = None, [f"{self._topic.name}: {error}"]
            if chunk:
                self._assembler.play(chunk)

    def status(self) -> Status:
        values: dict[str, object] = {"topic": self._topic.name, "messages": self._topic.count}
        if (delay := self._assembler.echo_delay_s) is not None:
            values["echo_delay_s"] = round(delay, 3)
        return Status(values=values).with_faults(WARN, self._error)


class AudioInput:
    def __init__(self, node: Node) -> None:
        if node.rig.array is None:
            raise InputError("The rig has no microphones. Describe its `array`.")
        self._node = node
        self.decoder: audio.AudioDecoder | ChannelJoiner = audio.AudioDecoder(node.settings.audio)
        self.assembler = BlockAssembler(node.rig.array, node.settings)
        self._info, self.topic = audio_topics(node)
        self._playback = PlaybackInput(node, self.assembler)
        self._channels: dict[int, Topic] = {}
        self._waiting: deque[tuple[Any, float]] = deque(maxlen=AUDIO_DEPTH)
        self._error: list[str] = []
        node.diagnostics.watch("audio", self.status)
        node.periodic_jobs.append(self._find_channels)

    @property
    def faults(self) -> list[str]:
        faults = self.assembler.faults
        if len(publishers := self.topic.publishers) > 1:
            doubled = f"{self.topic.name} has several publishers: {', '.join(publishers)}. Stop all but one."
            return [doubled, *(fault for fault in faults if fault != SURPLUS)]
        return faults

    def take(self) -> list[Block]:
        """The blocks that have become whole since the last call."""
        decoder, blocks = self.decoder, []
        self._playback.read()
        if isinstance(decoder, ChannelJoiner):
            for number, topic in self._channels.items():
                for timed in topic.take_timed():
                    blocks += self._assemble(partial(decoder.decode, number, *timed))
            return blocks
        self._waiting += self.topic.take_timed()
        for info in self._info.take():
            decoder.read_info(info)
        while self._waiting:
            blocks += self._assemble(partial(decoder.decode, *self._waiting[0]))
            if self._error and not (decoder.format or self._info.count):
                break  # The sound keeps until its format is told.
            self._waiting.popleft()
        return blocks

    def status(self) -> Status:
        """Of the topic, the format and the microphones."""
        return self.topic_status().with_faults(WARN, self.faults)

    def topic_status(self) -> Status:
        statuses = [topic.status() for topic in self._channels.values() or [self.topic]]
        status = max(statuses, key=lambda status: status.level)
        if pcm := self.decoder.format:
            status.values["format"] = f"{pcm.channels} channels, {pcm.rate} Hz, {pcm.sample_format}"
            status.values["levels_db"] = " ".join(f"{level:.0f}" for level in self.assembler.levels_db)
        return status.with_faults(ERROR, self._error)

    def _assemble(self, decode: Callable[[], AudioChunk | None]) -> list[Block]:
        try:
            blocks = self.assembler.push(chunk) if (chunk := decode()) else []
        except InputError as error:
            self._error = [f"{self.topic.name}: {error}"]
            return []
        self._error = []
        return blocks

    def _find_channels(self) -> None:
        if not self._channels and (self._error or not self._info.count):
            self._channels = channel_topics(self._node)
            if self._channels:
                self._info.close()
                self.topic.close()
                # The driver sends them in order, so the last one completes a chunk.
                self.topic, self._error = self._channels[max(self._channels)], []
                self.decoder = ChannelJoiner(self._node.settings.audio, self._channels)


class CameraInput:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._info, self.topic = camera_topics(node)
        self.decoder = vision.ImageDecoder(node.rig.camera, self.topic.name)
        self.clock = CameraClock(node.rig.camera.delay_s)
        self._error: list[str] = []
        self._lens_due = 0.0
        node.diagnostics.watch("camera", self.status)

    @property
    def faults(self) -> list[str]:
        """Of the lens and the stamps."""
        return self.decoder.faults + self.clock.faults

    def take(self, sounds: Iterable[tuple[float, float]] = ()) -> list[Frame]:
        """The newest few frames since the last call. `sounds` are for `CameraClock.hear`."""
        messages, unheard = self.topic.take_timed(), deque(sounds)
        if messages and time.monotonic() >= self._lens_due:
            for info in self._info.take():
                self.decoder.read_info(info)
                self._lens_due = time.monotonic() + LENS_S
        frames = []
        for message, received in messages:
            while unheard and unheard[0][1] <= received:
                self.clock.hear(*unheard.popleft())
            try:
                frame, self._error = self.decoder.decode(message, received), []
            except InputError as error:
                frame, self._error = None, [f"{self.topic.name}: {error}"]
                self.topic.drop(str(error))
            if frame and self._node.settings.sight.restamp:
                frame = self.clock.correct(frame, received, self.decoder.coded)
            frames += [frame] if frame else []
        if unheard:
            self.clock.hear(*unheard[-1])
        return frames

    def close(self) -> None:
        self._info.close()
        self.topic.close()
        self._node.diagnostics.forget("camera")

    def status(self) -> Status:
        return self.topic_status().with_faults(WARN, self.faults)

    def topic_status(self) -> Status:
        expected = self.topic.count or self._node.rig.camera != Camera()
        status = self.topic.status(ERROR if expected else WARN)
        slow = not self.topic.reliable and self.topic.rate_hz < SLOW_CAMERA_HZ
        lossy = (
            f"Only {self.topic.rate_hz:.0f} pictures a second come on {self.topic.name}. Best effort "
            "loses large messages: make the driver reliable, or use its compressed topic."
        )
        return status.with_faults(ERROR, self._error).with_faults(WARN, [lossy] * slow)


def _beside(node: Node, topic: str, own_name: str) -> str:
    """A driver's info topic follows its data topic, unless it is remapped under its own name."""
    if node.is_remapped(own_name):
        return own_name
    return str(PurePosixPath(node.resolve_topic_name(topic)).with_name(PurePosixPath(own_name).name))
