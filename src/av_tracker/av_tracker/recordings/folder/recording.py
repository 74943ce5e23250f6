"""A recording made of files: sound, a video and the head's angles, which share time zero."""

import heapq
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from av_localization.audio.block import STEP_S
from av_localization.audio.pcm import check_rate
from av_localization.config.rig import Rig
from av_localization.core.inputs import AudioChunk, Frame, HeadAngle, Input
from av_localization.errors import InputError
from av_localization.vision.camera_info import NO_FIELD_OF_VIEW
from av_tracker.core.settings import Settings
from av_tracker.recordings.folder.finding import Finder
from av_tracker.recordings.folder.head_angles import read_angles
from av_tracker.recordings.folder.sound import Sound, pieces_of
from av_tracker.recordings.protocol import EPOCH, due

SLACK_S = 1.0
"""A sensor may start or end this much apart from the others without a warning."""

_log = logging.getLogger(__name__)


class FolderRecording:
    def __init__(self, path: Path, rig: Rig, rig_path: Path, settings: Settings) -> None:
        self.rig, self.epoch = rig, float(EPOCH)
        finder = Finder(path, rig, rig_path, settings)
        self._sound = sound = finder.sound()
        self._video = video = finder.video(sound)
        if not video and not sound:
            raise InputError(f"{path} holds no sound, video or bag. Give a recording's file or folder.")
        if not video and not rig.array:
            raise InputError(f"{rig_path} has no `array`, and {path} has no video. Describe the array.")
        if rig.array and not sound and settings.files.audio != ("none",):
            raise InputError(
                f"{path} has no sound. Name its file with --set files.audio=NAME, "
                "or track by sight alone with --set files.audio=none."
            )
        if sound:
            self._check_sound(sound, rig_path)
        if video and rig.camera.pose and not (rig.camera.horizontal_fov_deg or rig.sound_map):
            _log.warning(NO_FIELD_OF_VIEW)
        self.sources = ({"Sound": sound.name} if sound else {}) | (
            {"Camera": video.path.name} if video else {}
        )
        # Times count from the first sample, so sound that is late makes everything else later.
        self._shift = settings.audio.delay_s
        self._lag = video.lag(sound.duration) if video and sound else 0.0
        self.duration = max(sound.duration if sound else 0, self._lag + video.duration if video else 0)
        if video and self._lag > SLACK_S:
            _log.warning(
                "The pictures of %s start %.1f s after the sound, which is used alone until then.",
                video.path,
                self._lag,
            )
        head = finder.head()
        self._angles = read_angles(head) if head else None
        if head:
            self._check_angles(head)
        self.files = [file for file in (*(sound.files if sound else ()), video and video.path, head) if file]
        """Those that are read."""

    def inputs(self) -> Iterator[Input]:
        ends: dict[type, float] = {}
        streams: list[Iterator[Input]] = [self._head_angles(), self._frames(), self._chunks()]
        for item in heapq.merge(*streams, key=due):
            ends[type(item)] = due(item)
            yield item
        if self._sound and self._video:
            heard = ends.get(AudioChunk, 0.0)
            seen = ends.get(Frame, 0.0) + self.rig.camera.delay_s - self._shift
            if abs(heard - seen) > SLACK_S:
                _log.warning(
                    "The sound (%s) ends at %.1f s and the pictures (%s) at %.1f s, so the rest is tracked "
                    "by %s alone. Check that both are whole, and that they start together.",
                    *(
                        self._sound.name,
                        heard,
                        self._video.path.name,
                        seen,
                        "sound" if heard > seen else "sight",
                    ),
                )

    def _check_sound(self, sound: Sound, rig_path: Path) -> None:
        check_rate(sound.rate)
        if not self.rig.array:
            return
        try:
            self.rig.array.check_stream(sound.channels, rig_path)
        except InputError as error:
            elsewhere = "If the array's sound is in another file, name it with --set files.audio=NAME."
            raise InputError(f"{sound.name}: {error} {elsewhere}") from None
        if sound.bass_channel in self.rig.array.channels:
            _log.warning(
                "The surround codec of %s keeps only the bass of channel %d, so that counts as dead. "
                "Store the sound as PCM or FLAC.",
                *(sound.name, sound.bass_channel),
            )

    def _check_angles(self, path: Path) -> None:
        if self._angles is None or not self.duration:
            return
        first, last = self._angles[[0, -1], 0]
        span = f"{path} covers {first:.1f} to {last:.1f} s of a recording of {self.duration:.1f} s."
        if first > self.duration or last < 0 or last > 500 * self.duration:
            raise InputError(f"{span} Give time_s in seconds from the first audio sample.")
        if len(self._angles) > 1 and (first > SLACK_S or last < self.duration - SLACK_S):
            _log.warning("%s The head is taken to stand still outside that.", span)

    def _chunks(self) -> Iterator[AudioChunk]:
        if not self._sound:
            return
        rate, done = self._sound.rate, 0
        step = round(rate * STEP_S)
        # Half a step first, so that each chunk ends where a block does.
        for samples in pieces_of(self._sound.read(), step, step // 2):
            if self._sound.bass_channel is not None:
                # Its faint remains would pass for a microphone, and spoil the directions.
                samples = samples * (np.arange(samples.shape[1]) != self._sound.bass_channel)
            yield AudioChunk(done / rate, samples, rate)
            done += len(samples)
        if not done:
            raise InputError(f"{self._sound.name} holds no samples. Record it again.")

    def _frames(self) -> Iterator[Frame]:
        if self._video:
            yield from self._video.frames(self.rig.camera, self._lag - self.rig.camera.delay_s + self._shift)

    def _head_angles(self) -> Iterator[HeadAngle]:
        if self._angles is None:
            return
        if self._angles[0, 0] > STEP_S:
            yield HeadAngle(self._shift, float(self._angles[0, 1]))
        for time, yaw in self._angles:
            yield HeadAngle(float(time) + self._shift, float(yaw))
