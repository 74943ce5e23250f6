"""A bag's messages as inputs in order of their stamps, through the decoders that the live nodes use."""

import heapq
import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from av_localization.audio.decoder import AudioDecoder
from av_localization.config.rig import Rig
from av_localization.core.inputs import AudioChunk, Frame, Input, RobotSpeaking
from av_localization.errors import InputError
from av_localization.vision.decoder import ImageDecoder
from av_tracker.core.settings import Settings
from av_tracker.recordings.bag.reader import usual_fields
from av_tracker.recordings.bag.topics import Topics
from av_tracker.recordings.protocol import due
from av_tracker.tf.decoder import decode_head_angle, decode_transforms

REORDER_S = 0.5
"""How much later than the sound of the same moment a message may have been logged."""

_OTHER_CLOCK_S = 5.0
_MAX_WAITING = 20_000

_log = logging.getLogger(__name__)


class BagDecoder:
    """One pass over a bag."""

    def __init__(self, topics: Topics, rig: Rig, settings: Settings) -> None:
        self._topics, self._joint = topics, settings.frames.joint
        self._pace = (AudioChunk, settings.audio.delay_s) if topics.audio else (Frame, rig.camera.delay_s)
        self.audio, self.image = AudioDecoder(settings.audio), ImageDecoder(rig.camera)

    def decode(self, topic: str, message: Any, received: float) -> Sequence[Input]:
        with usual_fields(topic):
            return self._decode(topic, message, received)

    def _decode(self, topic: str, message: Any, received: float) -> Sequence[Input]:
        topics = self._topics
        item: Input | None = None
        if topic == topics.audio:
            item = self.audio.decode(message, received)
        elif topic == topics.image:
            item = self.image.decode(message, received)
        elif topic == topics.joint_states:
            item = decode_head_angle(message, received, self._joint)
        elif topic == topics.robot_speaking:
            item = RobotSpeaking(received, bool(message.data))
        elif topic == topics.audio_info:
            self.audio.read_info(message)
        elif topic == topics.camera_info:
            self.image.read_info(message)
        else:
            return decode_transforms(message, received, static=topic.endswith("tf_static"))
        return [item] if item else []

    def in_order(self, messages: Iterable[tuple[str, float, Any]]) -> Iterator[Input]:
        """By `due`, but sound stays in the order of logging: its stamps may jitter by more than a chunk."""
        waiting: list[tuple[float, int, Input]] = []
        last_now = last_sound = -math.inf
        for count, (now, item) in enumerate(self._timed(messages)):
            if now < last_now - 2 * REORDER_S:  # The bag is a recording of a loop.
                yield from (entry[2] for entry in sorted(waiting))
                waiting, last_sound = [], -math.inf
            last_now, key = now, now if due(item) > now + _OTHER_CLOCK_S else min(due(item), now + REORDER_S)
            if isinstance(item, AudioChunk):
                # Just behind whatever else is due with it, as in a folder.
                key = last_sound = max(key + 1e-5, last_sound)
            heapq.heappush(waiting, (key, count, item))
            while waiting and (waiting[0][0] < now - REORDER_S or len(waiting) > _MAX_WAITING):
                yield heapq.heappop(waiting)[2]
        yield from (entry[2] for entry in sorted(waiting))

    def _timed(self, messages: Iterable[tuple[str, float, Any]]) -> Iterator[tuple[float, Input]]:
        """Each input with the time of its logging on the sensors' clock, which need not be the recorder's."""
        pacer, delay = self._pace
        skew, refused = 0.0, set()
        for topic, logged, message in messages:
            try:
                items = self.decode(topic, message, logged + skew)
            except InputError as error:
                if topic not in refused:
                    _log.warning("Messages on %s are left out. %s", topic, error)
                refused.add(topic)
                continue
            for item in items:
                if isinstance(item, pacer):
                    skew = due(item) + delay - logged
                yield logged + skew, item
