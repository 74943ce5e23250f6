"""Finds a recording's sound, video and head angles among the files of a folder, whatever they are called."""

from __future__ import annotations

import logging
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import chain
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from av_localization.audio.pcm import PcmFormat
from av_localization.config.odas import read_odas_format
from av_localization.config.rig import Camera, Rig
from av_localization.errors import InputError, listed
from av_tracker.core.settings import Settings
from av_tracker.recordings.folder import names
from av_tracker.recordings.folder.head_angles import angle_column
from av_tracker.recordings.folder.names import SOUND_SUFFIXES, VIDEO_SUFFIXES, called, of_kind, option
from av_tracker.recordings.folder.sound import Sound, open_sounds, side_by_side

if TYPE_CHECKING:
    from av_tracker.recordings.folder.video import Video

SAME_LENGTH_S = 3.0
"""Files of one recording are taken to differ by no more, where their names do not tie them together."""

Choice = tuple[str, ...]
"""A value of `files.audio`."""

_NONE = "none"
_USUAL = ("audio", "video", "head")
_log = logging.getLogger(__name__)


class Finder:
    """A setting wins, then the usual name (`audio.*`, `video.*`, `head.csv`), then the one file that fits.

    A folder is one recording. Where a file is given instead, the others beside it may be of other recordings.
    """

    def __init__(self, path: Path, rig: Rig, rig_path: Path, settings: Settings) -> None:
        self._rig, self._chosen = rig, settings.files
        self._given = None if path.is_dir() else path
        self._folder = path.parent if self._given else path
        files = names.files_in(self._folder)
        # Written by `simulate` and `track`: a voice without its room, and a video with rings on it.
        self._files = [f for f in files if not f.name.startswith(("dry-", "annotated.")) or f == path]
        self._videos = of_kind(self._files, VIDEO_SUFFIXES)
        self._sounds = of_kind(self._files, SOUND_SUFFIXES)
        self._gave_video = bool(self._given and self._given.suffix.lower() in VIDEO_SUFFIXES)
        raw_format = partial(_raw_format, rig_path, settings)
        self._tracks: Callable[[Path], list[Sound]] = cache(partial(open_sounds, raw_format=raw_format))
        self._alone = self._gave_video and self._videos == [path]
        """Whether the given file has no rival of its kind, so that the folder is likely to be its own."""

    def sound(self) -> Sound | None:
        if self._chosen.audio == (_NONE,):
            return None
        if self._chosen.audio:
            files = names.matching(self._folder, self._chosen.audio, "files.audio")
            return side_by_side([self._required(file) for file in files])
        if self._given and not self._gave_video:
            return self._given_sound(self._given)
        if not self._rig.array:
            usual = self._tied(called(self._sounds, "audio"))
            return self._required(usual[0]) if usual else None
        if usual := self._tied(called(self._sounds, "audio")):
            return self._required(self._only(usual, "audio"))
        videos = [self._given] if self._given else self._named_videos() or self._videos
        ranked = [self._tied(self._sounds), videos, self._likely(self._sounds)]
        unfit: dict[Choice, Sound] = {}
        errors: list[InputError] = []
        for rank, files in enumerate(ranked):
            found = self._candidates(files, errors)
            if rank == 2 and found:
                length = _open_video(videos[0]).duration
                found = {name: s for name, s in found.items() if abs(s.duration - length) < SAME_LENGTH_S}
            if fit := [name for name, sound in found.items() if self._fits(sound)]:
                if len(fit) > 1:
                    raise self._unclear("sound", "audio", fit)
                return found[fit[0]]
            unfit |= found
        if errors:
            raise errors[0]
        return self._unfit(unfit)

    def video(self, sound: Sound | None) -> Video | None:
        if self._chosen.video.lower() == _NONE:
            return None
        if self._chosen.video:
            return _open_video(self._only(self._named_videos(), "video"))
        if self._given and self._gave_video:
            return _open_video(self._given) if _has_pictures(self._given) else None
        videos = [file for file in self._videos if file != self._given]
        tied = list(filter(_has_pictures, self._tied(videos)))
        own = sound and ([f for f in tied if f in sound.files] or called(tied, sound.files[0].stem))
        found = own or called(tied, "video") or tied
        has_camera = self._rig.camera != Camera() or self._rig.sound_map
        if len(found) == 1 or (found and (has_camera or not sound or called(found, "video"))):
            return _open_video(self._only(found, "video"))
        if sound and len(likely := self._likely(videos)) == 1 and _has_pictures(likely[0]):
            video = _open_video(likely[0])
            if called(likely, "video") or abs(video.duration - sound.duration) < SAME_LENGTH_S:
                return video
        videos = [file for file in videos if not (sound and file in sound.files)]
        if videos and (has_camera or found):
            _log.warning(
                "No pictures are used, because it is unclear whether they are in %s. Choose with %s, or %s.",
                *(
                    listed(file.name for file in videos),
                    option("video", videos[0].name),
                    option("video", _NONE),
                ),
            )
        elif has_camera and sound:
            _log.warning(
                "The rig has a camera, but %s holds no video, so a loudspeaker may pass for a person. "
                "Put the video there, or say that there is none with %s.",
                *(self._folder, option("video", _NONE)),
            )
        return None

    def head(self) -> Path | None:
        if self._chosen.head.lower() == _NONE:
            return None
        if self._chosen.head:
            return self._only(names.matching(self._folder, [self._chosen.head], "files.head"), "head")
        tables = of_kind(self._files, {".csv", ".tsv"})
        usual = called(tables, "head")
        nearby = self._tied(tables) + self._likely(tables)
        found = self._tied(usual) or [file for file in tables if file in nearby and angle_column(file)]
        if usual and not found:
            _log.warning(
                "%s is not used, because it may be another recording's. Choose with %s, or %s.",
                *(usual[0], option("head", usual[0].name), option("head", _NONE)),
            )
        return self._only(found, "head") if found else None

    def _tied(self, files: list[Path]) -> list[Path]:
        """Those that are the recording's for sure: `talk.mp4` goes with `talk.wav`."""
        if not self._given:
            return files
        if self._given.stem.lower() in _USUAL:
            return [file for file in files if file.stem.lower().startswith(_USUAL)]
        return called(files, self._given.stem)

    def _likely(self, files: list[Path]) -> list[Path]:
        """Those that may be the given file's, as `talk_ch1.wav` is for `talk.mp4`, if they are as long."""
        if not self._given:
            return []
        starts = tuple(self._given.stem.lower() + mark for mark in "_-. ")
        rivals = {file.stem for file in (self._videos if self._gave_video else self._sounds)}
        named = [file for file in files if file.stem.lower().startswith(starts) and file.stem not in rivals]
        return files if self._alone else named

    def _named_videos(self) -> list[Path]:
        named = self._chosen.video and self._chosen.video.lower() != _NONE
        return names.matching(self._folder, [self._chosen.video], "files.video") if named else []

    def _given_sound(self, file: Path) -> Sound:
        """One microphone's file stands for its whole series."""
        sound = self._required(file)
        if sound.channels == 1 and self._rig.array:
            sound = next((s for s in self._candidates(self._sounds, []).values() if file in s.files), sound)
        self._alone = set(self._sounds) <= set(sound.files) or bool(called([file], "audio"))
        return sound

    def _required(self, file: Path) -> Sound:
        if sound := self._in(file):
            return sound
        raise InputError(f"Cannot read any samples from {file}. Record or copy it again.")

    def _in(self, file: Path) -> Sound | None:
        """The first track that has all the microphones. Cameras also store each as a track of its own."""
        tracks = self._tracks(file)
        if fit := [track for track in tracks if self._fits(track)]:
            return fit[0]
        return (
            side_by_side(tracks)
            if tracks and {t.channels for t in tracks} == {1}
            else next(iter(tracks), None)
        )

    def _fits(self, sound: Sound) -> bool:
        return not self._rig.array or sound.channels > max(self._rig.array.channels)

    def _candidates(self, files: list[Path], errors: list[InputError]) -> dict[Choice, Sound]:
        """Each sound, under the value of `files.audio` that chooses it."""
        sounds = {}
        for file in files:
            try:
                if sound := self._in(file):
                    sounds[file] = sound
            except InputError as error:
                errors.append(error)
        found: dict[Choice, Sound] = {}
        for pattern, group in names.series([f for f in sounds if sounds[f].channels == 1]).items():
            lengths = [sounds[file].duration for file in group.values()]
            # Takes are numbered too, but only one array's files have one length.
            if sum(abs(length - median(lengths)) < 0.05 for length in lengths) <= len(lengths) / 2:
                continue
            if missing := next((n for n in range(min(group), max(group)) if n not in group), None):
                rest = option("audio", *(file.name for file in group.values()))
                raise InputError(
                    f"Number {missing} of {self._folder / pattern} is missing or unreadable, which would "
                    f"shift the channels. Add it, or take the rest as they are with {rest}."
                )
            members = [group[number] for number in sorted(group)]
            exact = [file for file in self._files if fnmatchcase(file.name, pattern)] == members
            choice = (pattern,) if exact else tuple(file.name for file in members)
            found[choice] = side_by_side([sounds.pop(file) for file in members])
        return found | {(file.name,): sound for file, sound in sounds.items()}

    def _unfit(self, sounds: dict[Choice, Sound]) -> Sound | None:
        """A lone sound with too few channels is handed on, for the rig to name the likely cause."""
        separate = [name for name, sound in sounds.items() if sound.files[0] in self._sounds]
        if len(separate) <= 1:
            return sounds[separate[0]] if separate else next(iter(sounds.values()), None)
        counts = listed(f"{sounds[choice].name} ({sounds[choice].channels})" for choice in separate)
        raise InputError(
            f"No one sound in {self._folder} has all the rig's channels: {counts}. Check the rig or, if "
            f"these files are the channels, give them in order, as in {option('audio', *chain(*separate))}."
        )

    def _only(self, files: list[Path], key: str) -> Path:
        if len(files) > 1:
            what = {"audio": "sound", "video": "video", "head": "head's angle"}[key]
            raise self._unclear(what, key, [(file.name,) for file in files])
        return files[0]

    def _unclear(self, what: str, key: str, candidates: list[Choice]) -> InputError:
        return InputError(
            f"The {what} in {self._folder} could be any of {listed(map('+'.join, candidates))}. "
            f"Choose one, as in {option(key, *candidates[0])}."
        )


def _raw_format(rig_path: Path, settings: Settings, file: Path) -> PcmFormat:
    keys = read_odas_format(rig_path) if rig_path.suffix.lower() == ".cfg" else {}
    keys |= settings.audio.model_dump(include={"channels", "rate", "sample_format"}, exclude_defaults=True)
    if len(keys) < 3:
        raise InputError(
            f"{file} has no header to give its format. Give its ODAS .cfg as --rig, or state the format, "
            "as in --set audio.channels=6 --set audio.rate=16000 --set audio.sample_format=S16LE."
        )
    return PcmFormat(**keys)


def _open_video(path: Path) -> Video:
    # FFmpeg is loaded only for the recordings that need it.
    from av_tracker.recordings.folder.video import Video

    return Video(path)


def _has_pictures(path: Path) -> bool:
    from av_tracker.recordings.folder.media import is_only_sound

    return not is_only_sound(path)
