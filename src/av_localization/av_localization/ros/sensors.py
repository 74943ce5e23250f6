"""The microphones' and the camera's topics as blocks and frames, each with its diagnostic."""

import time
from collections import deque
from pathlib import PurePosixPath
from typing import Any

from av_localization.audio import decoder as audio
from av_localization.audio.assembler import BlockAssembler
from av_localization.audio.block import Block
from av_localization.config.rig import Camera
from av_localization.core.inputs import Frame
from av_localization.errors import InputError
from av_localization.ros.diagnostics import ERROR, WARN, Status
from av_localization.ros.node import Node
from av_localization.ros.topic import Topic, Wake
from av_localization.vision import decoder as vision

AUDIO_TOPICS = ("audio/audio_stamped", "audio_stamped", "audio", "audio_out", "audio/audio")
"""The names that drivers use, stamped ones first. Remapping the first rules out the others."""
AUDIO_DEPTH = 300
"""Three seconds of the smallest usual chunks: sound waits, whereas pictures are shed."""
IMAGE_DEPTH = 6
LENS_S = 1.0
"""Drivers repeat the lens with every picture, but it seldom changes."""
SLOW_CAMERA_HZ = 5


def audio_topics(node: Node, wake: Wake = None) -> tuple[Topic, Topic]:
    """The format and the sound."""
    names = AUDIO_TOPICS[:1] if node.is_remapped(AUDIO_TOPICS[0]) else AUDIO_TOPICS
    infos = dict.fromkeys(_beside(node, name, "audio/audio_info") for name in names)
    info = Topic(node, list(infos), audio.INFO_TYPE, 1, latched=True, wake=wake)
    return info, Topic(node, names, audio.STAMPED_TYPES + audio.UNSTAMPED_TYPES, AUDIO_DEPTH, wake=wake)


def camera_topics(node: Node, depth: int = IMAGE_DEPTH, wake: Wake = None) -> tuple[Topic, Topic]:
    """The lens and the pictures: plain ones if there are any, because compressing costs their driver."""
    name = node.resolve_topic_name("image_raw")
    lens = _beside(node, name.removesuffix("/compressed"), "camera_info")
    info = Topic(node, lens, vision.INFO_TYPE, 1, latched=True)
    return info, Topic(node, (name, f"{name}/compressed"), vision.IMAGE_TYPES, depth, wake=wake)


class AudioInput:
    def __init__(self, node: Node, wake: Wake = None) -> None:
        if node.rig.array is None:
            raise InputError("The rig has no microphones. Describe its `array`.")
        self.decoder = audio.AudioDecoder(node.settings.audio)
        self.assembler = BlockAssembler(node.rig.array, node.settings)
        self._info, self.topic = audio_topics(node, wake)
        self._waiting: deque[tuple[Any, float]] = deque(maxlen=AUDIO_DEPTH)
        self._error: list[str] = []
        node.diagnostics.watch("audio", self.status)

    def take(self) -> list[Block]:
        """The blocks that have become whole since the last call."""
        self._waiting += self.topic.take_timed()
        for info in self._info.take():
            self.decoder.read_info(info)
        blocks = []
        while self._waiting:
            try:
                if chunk := self.decoder.decode(*self._waiting[0]):
                    blocks += self.assembler.push(chunk)
                self._error = []
            except InputError as error:
                self._error = [f"{self.topic.name}: {error}"]
                if not (self.decoder.format or self._info.count):
                    break  # The sound keeps until its format is told.
            self._waiting.popleft()
        return blocks

    def status(self) -> Status:
        status = self.topic.status()
        if pcm := self.decoder.format:
            status.values["format"] = f"{pcm.channels} channels, {pcm.rate} Hz, {pcm.sample_format}"
            status.values["levels_db"] = " ".join(f"{level:.0f}" for level in self.assembler.levels_db)
        return status.with_faults(ERROR, self._error).with_faults(WARN, self.assembler.faults)


class CameraInput:
    def __init__(self, node: Node, wake: Wake = None) -> None:
        self._node = node
        self.decoder = vision.ImageDecoder(node.rig.camera)
        self._info, self.topic = camera_topics(node, wake=wake)
        self._error: list[str] = []
        self._lens_due = 0.0
        node.diagnostics.watch("camera", self.status)

    def take(self) -> list[Frame]:
        """The newest few frames since the last call."""
        messages = self.topic.take_timed()
        if messages and time.monotonic() >= self._lens_due:
            for info in self._info.take():
                self.decoder.read_info(info)
                self._lens_due = time.monotonic() + LENS_S
        frames = []
        for message, received in messages:
            try:
                frames.append(self.decoder.decode(message, received))
                self._error = []
            except InputError as error:
                self._error = [f"{self.topic.name}: {error}"]
        return frames

    def close(self) -> None:
        self._info.close()
        self.topic.close()
        self._node.diagnostics.forget("camera")

    def status(self) -> Status:
        expected = self.topic.count or self._node.rig.camera != Camera()
        status = self.topic.status(ERROR if expected else WARN)
        faults = list(self.decoder.faults)
        if not self.topic.reliable and self.topic.rate_hz < SLOW_CAMERA_HZ:
            faults.append(
                f"Only {self.topic.rate_hz:.0f} pictures a second come on {self.topic.name}. Best effort "
                "loses large messages: make the driver reliable, or use its compressed topic."
            )
        return status.with_faults(ERROR, self._error).with_faults(WARN, faults)


def _beside(node: Node, topic: str, own_name: str) -> str:
    """A driver's info topic follows its data topic, unless it is remapped under its own name."""
    if node.is_remapped(own_name):
        return own_name
    return str(PurePosixPath(node.resolve_topic_name(topic)).with_name(PurePosixPath(own_name).name))
