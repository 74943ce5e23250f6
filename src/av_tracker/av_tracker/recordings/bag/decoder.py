"""A bag's messages as inputs in order of their stamps, through the decoders that the live nodes use."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from av_localization.audio.channels import ChannelJoiner
from av_localization.audio.decoder import AudioDecoder
from av_localization.audio.playback import PlaybackDecoder
from av_localization.config.rig import Rig
from av_localization.core.inputs import AudioChunk, Frame, Input, Playback, RobotSpeaking
from av_localization.core.time import REWIND_S, went_back
from av_localization.errors import InputError
from av_localization.vision.clock import CameraClock
from av_localization.vision.decoder import ImageDecoder
from av_tracker.core.settings import Settings
from av_tracker.recordings.bag.reader import usual_fields
from av_tracker.recordings.bag.topics import Topics
from av_tracker.recordings.protocol import due
from av_tracker.tf.decoder import JointDecoder, decode_transforms

REORDER_S = 0.5
"""How much later than the sound of the same moment a message may have been logged."""

_CODED_REORDER_S = 3.0
_OTHER_CLOCK_S = 5.0
_MAX_WAITING, _MAX_DEFERRED = 20_000, 50
_STEPPED_BACK = (
    "The bag's stamps step back, as when a clock is set or a loop is recorded. "
    "What follows is placed straight after what came before."
)


class BagDecoder:
    """One pass over a bag. `warn` is told each fault, perhaps often."""

    def __init__(self, topics: Topics, rig: Rig, settings: Settings, warn: Callable[[str], object]) -> None:
        self._topics, self._warn, self._restamp = topics, warn, settings.sight.restamp
        self._pace = (AudioChunk, settings.audio.delay_s) if topics.audio else (Frame, rig.camera.delay_s)
        self._audio, self.image = AudioDecoder(settings.audio), ImageDecoder(rig.camera, topics.image)
        self._playback = PlaybackDecoder()
        self._joiner = ChannelJoiner(settings.audio, topics.channels.values()) if topics.channels else None
        self.joints, self.camera_clock = JointDecoder(settings.frames), CameraClock(rig.camera.delay_s)

    @property
    def sound_frame(self) -> str:
        return (self._joiner or self._audio).frame_id

    def decode(self, topic: str, message: Any, received: float) -> Sequence[Input]:
        with usual_fields(topic):
            return self._decode(topic, message, received)

    def _decode(self, topic: str, message: Any, received: float) -> Sequence[Input]:
        topics = self._topics
        item: Input | None = None
        if topic == topics.audio:
            item = self._audio.decode(message, received)
        elif self._joiner and topic in topics.channels:
            item = self._joiner.decode(topics.channels[topic], message, received)
        elif topic == topics.image:
            item = self.image.decode(message, received)
        elif topic == topics.joint_states:
            item = self.joints.decode(message, received)
        elif topic == topics.robot_speaking:
            item = RobotSpeaking(received, bool(message.data))
        elif topic == topics.playback:
            item = self._playback.decode(message, received)
        elif topic == topics.playback_info:
            self._playback.read_info(message)
        elif topic == topics.audio_info:
            self._audio.read_info(message)
        elif topic == topics.camera_info:
            self.image.read_info(message)
        else:
            return decode_transforms(message, received, static=topic.endswith("tf_static"))
        return [item] if item else []

    def in_order(self, messages: Iterable[tuple[str, float, Any]]) -> Iterator[Input]:
        """By `due`, but sound stays in the order of logging: its stamps may jitter by more than a chunk."""
        waiting: list[tuple[float, int, Input]] = []
        last_sound = last_playback = -math.inf
        for count, (now, item) in enumerate(self.timed(messages)):
            key = now if due(item) > now + _OTHER_CLOCK_S else min(due(item), now + REORDER_S)
            if isinstance(item, AudioChunk):
                # Just behind whatever else is due with it, as in a folder.
                key = last_sound = max(key + 1e-5, last_sound)
            elif isinstance(item, Playback):
                key = last_playback = max(key, last_playback)
            heapq.heappush(waiting, (key, count, item))
            settled = now - (_CODED_REORDER_S if self.image.coded else REORDER_S)
            while waiting and (waiting[0][0] < settled or len(waiting) > _MAX_WAITING):
                yield heapq.heappop(waiting)[2]
        yield from (entry[2] for entry in sorted(waiting))

    def timed(self, messages: Iterable[tuple[str, float, Any]]) -> Iterator[tuple[float, Input]]:
        """Each input with the time of its logging on the sensors' clock, which need not be the recorder's."""
        pacer, delay = self._pace
        skew, refused, line = 0.0, set(), _TimeLine()
        deferred: list[Input] = []
        for topic, logged, message in messages:
            try:
                # Unstamped channels would each add their own lag to the skew.
                items = self.decode(
                    topic, message, logged + (0.0 if topic in self._topics.channels else skew)
                )
            except InputError as error:
                if topic not in refused:
                    self._warn(f"Messages on {topic} are left out. {error}")
                refused.add(topic)
                continue
            for item in items:
                if isinstance(item, AudioChunk):
                    self.camera_clock.hear(due(item) + delay, logged)
                elif isinstance(item, Frame) and self._restamp:
                    item = self.camera_clock.correct(item, logged, self.image.coded)
                if isinstance(item, pacer):
                    skew = due(item) + delay - logged
                    if line.follow(due(item), logged):
                        self._warn(_STEPPED_BACK)
                now = logged + skew + line.shifts[-1]
                placed = line.place(item, now)
                if not isinstance(item, pacer) and went_back(placed.time, now):
                    deferred.append(item)  # It may be past a step of the clock that the next sound will show.
                else:
                    yield now, placed
                if isinstance(item, pacer) or len(deferred) == _MAX_DEFERRED:
                    yield from ((now, line.place(each, now)) for each in deferred)
                    deferred = []
        yield from ((now, line.place(each, now)) for each in deferred)


class _TimeLine:
    """Turns stamps that step back into a time that only grows."""

    def __init__(self) -> None:
        self.shifts = [0.0]
        """What is added to the stamps of the last few laps. The current one is last."""
        self._latest, self._logged = -math.inf, math.inf

    def follow(self, stamp: float, logged: float) -> bool:
        """Take a stamp of the sensor that sets the pace. True if it starts a lap."""
        expected, self._logged = self._latest + max(logged - self._logged, 0.0), logged
        fitting = [s for s in self.shifts if self._latest - REWIND_S <= stamp + s <= expected + REWIND_S]
        new = not fitting and went_back(stamp + self.shifts[-1], self._latest)
        if fitting or new:
            shift = fitting[-1] if fitting else expected - stamp
            self.shifts = [*(other for other in self.shifts[-3:] if other != shift), shift]
        self._latest = max(self._latest, stamp + self.shifts[-1])
        return new

    def place(self, item: Input, now: float) -> Input:
        """On the lap that brings it nearest to `now`, because sensors cross a step one after another."""
        shift = min(self.shifts, key=lambda shift: abs(due(item) + shift - now))
        return replace(item, time=item.time + shift) if shift else item
