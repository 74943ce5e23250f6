"""A folder of `audio.*`, `video.*` and `head.csv`, which share time zero."""

import heapq
import logging
import math
from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from av_localization.audio.block import STEP_S
from av_localization.audio.pcm import check_rate
from av_localization.config.rig import Rig
from av_localization.core.geometry import Array
from av_localization.core.inputs import AudioChunk, Frame, HeadAngle, Input
from av_localization.errors import InputError
from av_localization.vision.decoder import NO_FIELD_OF_VIEW
from av_tracker.core.settings import Settings
from av_tracker.recordings.folder.table import read_table
from av_tracker.recordings.protocol import EPOCH, due

_log = logging.getLogger(__name__)

_STEPS_A_READ = 20
_OTHER_SPELLINGS = ("aif", "aifc", "oga", "opus", "snd", "sph", "wave")
_SOUND_SUFFIXES = {f".{name.lower()}" for name in (*soundfile.available_formats(), *_OTHER_SPELLINGS)}
_VIDEO_SUFFIXES = {".mp4", ".mkv", ".avi", ".mov", ".webm", ".mpg", ".m4v"}


class FolderRecording:
    def __init__(self, path: Path, rig: Rig, rig_path: Path, settings: Settings) -> None:
        self.rig, self.epoch = rig, float(EPOCH)
        self.faults: list[str] = []
        self._audio = _find(path, "audio", _SOUND_SUFFIXES) if path.is_dir() else path
        self._video = _find(path, "video", _VIDEO_SUFFIXES)
        files = {"Sound": self._audio, "Camera": self._video}
        self.sources = {sensor: file.name for sensor, file in files.items() if file}
        head = _find(path, "head", {".csv"})
        self._angles = _read_angles(head) if head else None
        # Times count from the first sample, so sound that is late makes everything else later.
        self._shift = settings.audio.delay_s
        if not self._video and not self._audio:
            raise InputError(
                f"{path} holds no audio.flac, audio.wav, video.mp4 or bag. "
                "Give a recording's folder, or rename its files."
            )
        if not self._video and not rig.array:
            raise InputError(f"{rig_path} has no `array`, and {path} has no video. Describe the array.")
        if rig.array and not self._audio:
            raise InputError(
                f"{path} holds no audio.flac or audio.wav. "
                "Add the sound, or track by sight alone with a rig that has no `array`."
            )
        if self._video and rig.camera.pose and not (rig.camera.horizontal_fov_deg or rig.sound_map):
            _log.warning(NO_FIELD_OF_VIEW)
        self.duration = max(self._check_audio(rig_path), self._check_video())
        if self._angles is not None and self.duration:
            first, last = self._angles[[0, -1], 0]
            span = f"{head} covers {first:.1f} to {last:.1f} s of a recording of {self.duration:.1f} s."
            if first > self.duration or last < 0 or last > 500 * self.duration:
                raise InputError(f"{span} Give time_s in seconds from the first audio sample.")
            if len(self._angles) > 1 and last < self.duration - 1:
                _log.warning("%s The head is taken to stand still after that.", span)

    def inputs(self) -> Iterator[Input]:
        return heapq.merge(self._head_angles(), self._frames(), self._chunks(), key=due)

    def _check_audio(self, rig_path: Path) -> float:
        """The sound's duration."""
        if not self._audio:
            return 0.0
        try:
            info = soundfile.info(self._audio)
        except (soundfile.SoundFileError, TypeError) as error:
            cause = getattr(error, "error_string", str(error)).rstrip(".")
            raise InputError(
                f"Cannot read {self._audio} as sound: {cause}. Give FLAC or WAV, a folder or a bag."
            ) from None
        if not info.frames:
            raise InputError(f"{self._audio} holds no samples. Record it again.")
        check_rate(info.samplerate)
        if self.rig.array:
            self.rig.array.check_stream(info.channels, rig_path)
        # A FLAC file that was never closed claims the greatest length there is.
        return info.duration if info.frames < 2**62 else 0.0

    def _check_video(self) -> float:
        """The video's duration."""
        if not self._video:
            return 0.0
        import av

        try:
            with _open_video(self._video) as container:
                next(container.decode(video=0))
                return (container.duration or 0) / av.time_base
        except (av.FFmpegError, IndexError, StopIteration):
            raise InputError(
                f"Cannot read {self._video} as video. Replace it, or move it away to track by sound alone."
            ) from None

    def _chunks(self) -> Iterator[AudioChunk]:
        if not self._audio:
            return
        rate, done = soundfile.info(self._audio).samplerate, 0
        step = round(rate * STEP_S)
        # Each read ends with a seek, which is dear in FLAC. Single steps save the last of a damaged file.
        for size in (_STEPS_A_READ * step, step):
            with suppress(soundfile.SoundFileError), soundfile.SoundFile(self._audio) as file:
                if done:
                    file.seek(done)
                # Half a step first, so that each chunk ends where a block does.
                while len(samples := file.read(size if done else step // 2, "float32", always_2d=True)):
                    for start in range(0, len(samples), step):
                        yield AudioChunk((done + start) / rate, samples[start : start + step], rate)
                    done += len(samples)
                return
        if not done:
            raise InputError(f"{self._audio} is damaged from its start. Copy it again.")
        _log.warning("%s is cut short or damaged: the sound ends at %.1f s.", self._audio, done / rate)

    def _frames(self) -> Iterator[Frame]:
        if not self._video:
            return
        import av

        camera, time = self.rig.camera, 0.0
        with _open_video(self._video) as container:
            stream = container.streams.video[0]
            stream.thread_count = 1
            first, lens = None, None
            # One converter for all frames: each would otherwise set up its own.
            converter = av.video.reformatter.VideoReformatter()
            try:
                for index, picture in enumerate(container.decode(stream)):
                    stamp = index / float(stream.guessed_rate or 30) if picture.pts is None else picture.time
                    first = stamp if first is None else first
                    time = stamp - first - camera.delay_s + self._shift
                    if lens is None or (lens.width, lens.height) != (picture.width, picture.height):
                        lens = camera.lens(picture.width, picture.height)
                    if time >= 0:
                        yield Frame(time, lens, partial(_to_bgr, converter, picture))
            except av.FFmpegError:
                _log.warning("%s is cut short or damaged: the pictures end at %.1f s.", self._video, time)

    def _head_angles(self) -> Iterator[HeadAngle]:
        for time, yaw in () if self._angles is None else self._angles:
            yield HeadAngle(float(time) + self._shift, float(yaw))


def _read_angles(path: Path) -> Array:
    """Rows (N, 2) of seconds and radians, in order of time. A row without an angle is a lost reading."""
    values = array("d")
    for row in read_table(path, ("time_s", "yaw_deg")):
        time, yaw = row.number("time_s"), math.radians(row.number("yaw_deg"))
        if math.isnan(time):
            raise InputError(f"{row.place} has no time_s. Fill it in, or remove the row.")
        if not math.isnan(yaw):
            values.extend((time, yaw))
    if not values:
        raise InputError(f"{path} has no angles. Fill it in, or remove it if the head stands still.")
    table = np.reshape(values, (-1, 2))
    return table[table[:, 0].argsort(kind="stable")]


def _open_video(path: Path) -> Any:
    import av

    # Without the scheme, FFmpeg takes whatever precedes a colon in the name for one.
    return av.open(f"file:{path}")


def _to_bgr(converter: Any, picture: Any) -> Array:
    return converter.reformat(picture, format="bgr24", threads=1).to_ndarray()


def _find(folder: Path, stem: str, suffixes: set[str]) -> Path | None:
    files = sorted(folder.iterdir()) if folder.is_dir() else []
    found = [file for file in files if file.stem.lower() == stem and file.suffix.lower() in suffixes]
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep one of them there.")
    return found[0] if found else None
