"""The sound of a recording, from a sound file, raw samples, a video's track, or several side by side."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np
import soundfile

from av_localization.audio.pcm import PcmFormat
from av_localization.core.geometry import Array
from av_localization.errors import InputError

RAW_SUFFIXES = {".raw", ".pcm"}
LONGEST_GAP_S = 60.0

_GAP_S = 0.1
_READ_S = 2
_UNKNOWN_SIZES = (0x7FFF, 0x8000, 0xFFFF)
"""The high bits of the sizes that recorders put in the header when they write to a pipe."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sound:
    files: tuple[Path, ...]
    channels: int
    rate: int
    duration: float
    """0 if the file does not say."""
    read: Callable[[], Iterator[Array]]
    """A fresh pass over the samples, in pieces (n, channels) of float32 with no gap between them."""
    bass_channel: int | None = None
    """The channel that a surround codec has taken for the subwoofer's, and cut off above 120 Hz."""

    @property
    def name(self) -> str:
        first, last = self.files[0].name, self.files[-1].name
        return first if first == last else f"{first} to {last}"


def pieces_of(pieces: Iterable[Array], size: int, first: int = 0) -> Iterator[Array]:
    """The same samples, cut anew into pieces of `size`. The first has `first` samples, if that is given."""
    held, wanted = None, first or size
    for piece in pieces:
        held = piece if held is None or not len(held) else np.concatenate([held, piece])
        while len(held) >= wanted:
            yield held[:wanted]
            held, wanted = held[wanted:], size
    if held is not None and len(held):
        yield held


def open_sounds(path: Path, raw_format: Callable[[Path], PcmFormat]) -> list[Sound]:
    """Each sound track of the file. A video may have none."""
    if path.suffix.lower() in RAW_SUFFIXES:
        pcm = raw_format(path)
        duration = path.stat().st_size // pcm.frame_bytes / pcm.rate
        return [Sound((path,), pcm.channels, pcm.rate, duration, partial(_read_raw, path, pcm))]
    try:
        info = soundfile.info(path)
    except soundfile.SoundFileError:
        return _open_tracks(path)
    # A file that was never closed claims no samples if it is WAV, and the most there can be if it is FLAC.
    if not info.frames:
        return _open_tracks(path)
    duration = info.duration if info.frames < 2**62 else 0.0
    return [Sound((path,), info.channels, info.samplerate, duration, partial(_read_file, path))]


def side_by_side(sounds: Sequence[Sound]) -> Sound:
    """One sound with the channels of all, in this order."""
    if len(sounds) == 1:
        return sounds[0]
    first, longest = sounds[0], max(sound.duration for sound in sounds)
    for sound in sounds:
        if sound.rate != first.rate:
            raise InputError(
                f"{first.name} has {first.rate} Hz and {sound.name} has {sound.rate} Hz, so they are not "
                "from one array. Name the array's files with --set files.audio=NAME,NAME."
            )

    def read() -> Iterator[Array]:
        ended = set()
        for second, taken in enumerate(zip_longest(*(pieces_of(s.read(), s.rate) for s in sounds))):
            pieces = [
                np.zeros((0, s.channels), "f4") if p is None else p
                for s, p in zip(sounds, taken, strict=True)
            ]
            size = max(map(len, pieces))
            for sound, piece in zip(sounds, pieces, strict=True):
                if len(piece) < size - _GAP_S * sound.rate and sound.name not in ended:
                    ended.add(sound.name)
                    end = second + len(piece) / sound.rate
                    _log.warning(
                        "%s ends at %.1f s, before the other channels. Copy it again.", sound.name, end
                    )
            yield np.hstack([np.pad(piece, ((0, size - len(piece)), (0, 0))) for piece in pieces])

    files = tuple(file for sound in sounds for file in sound.files)
    return Sound(files, sum(sound.channels for sound in sounds), first.rate, longest, read)


def _read_raw(path: Path, pcm: PcmFormat) -> Iterator[Array]:
    with path.open("rb") as file:
        while data := file.read(pcm.rate * pcm.frame_bytes):
            yield pcm.decode(data[: len(data) - len(data) % pcm.frame_bytes])


def _read_file(path: Path) -> Iterator[Array]:
    info, done = soundfile.info(path), 0
    # libsndfile reads a file that is shorter than its header says, and notes that only in its log.
    sizes = re.findall(
        r"^ *(?:data|SSND|riff|Riff size) : (\d+) \(should be (\d+)\)", info.extra_info, re.MULTILINE
    )
    cut = any(
        int(held) < int(claimed) and int(claimed) >> 16 not in _UNKNOWN_SIZES for claimed, held in sizes
    )
    # Each read ends with a seek, which is dear in FLAC. Short reads save the last of a damaged file.
    for size in (_READ_S * info.samplerate, info.samplerate // 10):
        with suppress(soundfile.SoundFileError), soundfile.SoundFile(path) as file:
            if done:
                file.seek(done)
            while len(samples := file.read(size, "float32", always_2d=True)):
                yield samples
                done += len(samples)
            if not cut:
                return
    if not done:
        raise InputError(f"{path} is damaged from its start. Copy it again.")
    _log.warning(
        "%s is cut short or damaged: the sound ends at %.1f s. Copy it again.", path, done / info.samplerate
    )


def _open_tracks(path: Path) -> list[Sound]:
    # FFmpeg is loaded only for the files that need it.
    import av

    from av_tracker.recordings.folder.media import decoded, duration_of, open_media

    sounds = []
    try:
        with open_media(path) as container:
            count = len(container.streams.audio)
        for index in range(count):
            with open_media(path) as container:
                stream = container.streams.audio[index]
                if frame := next(decoded(container, stream, []), None):
                    names = [channel.name for channel in frame.layout.channels]
                    bass = names.index("LFE") if "LFE" in names and not stream.codec.lossless else None
                    duration, read = (
                        duration_of(container, stream, frame.time or 0),
                        partial(_read_track, path, index),
                    )
                    sounds.append(Sound((path,), len(names), frame.sample_rate, duration, read, bass))
    except av.FFmpegError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give a sound file, a video, a folder or a bag."
        ) from None
    return sounds


def _read_track(path: Path, index: int) -> Iterator[Array]:
    """Silence stands in for what was lost, so that the sound keeps time with the pictures."""
    import av

    from av_tracker.recordings.folder.media import decoded, open_media

    to_float, expected, done, lost = av.AudioResampler("flt"), None, 0.0, 0.0
    with open_media(path) as container:
        for frame in decoded(container, container.streams.audio[index], []):
            rate, channels = frame.sample_rate, frame.layout.nb_channels
            gap = 0 if expected is None or frame.time is None else frame.time - expected
            expected = None if frame.time is None else frame.time + frame.samples / rate
            try:
                converted = to_float.resample(frame)
            except ValueError:
                _log.warning(
                    "The sound of %s changes its format at %.1f s, and is read up to there.", path, done
                )
                return
            if _GAP_S / 10 < gap < LONGEST_GAP_S:
                lost += gap
                yield np.zeros((round(gap * rate), channels), np.float32)
                done += gap
            yield from (part.to_ndarray().reshape(-1, channels) for part in converted)
            done += frame.samples / rate
    if lost > _GAP_S:
        _log.warning("%.1f s of the sound of %s are missing or damaged. Copy it again.", lost, path)
