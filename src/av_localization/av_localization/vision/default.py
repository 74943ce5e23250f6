"""The default sight stage."""

import itertools
import math
from dataclasses import replace

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.config.rig import Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import (
    Face,
    FaceEvidence,
    OnsetEvidence,
    SoundEvidence,
    Window,
    face_places,
)
from av_localization.core.geometry import Array, normalised
from av_localization.core.inputs import Frame
from av_localization.core.time import went_back
from av_localization.vision.faces import FaceDetector, close_ups, same_face, whole_picture
from av_localization.vision.lips import LipReader
from av_localization.vision.tracklets import Tracklet

MOST_FACES = 12
_LIKELY_SCORE, _SURE_SCORE = 0.63, 0.85
_CLEAR_VOTES = 4.0
_HEARD_FOR_S = 0.45
_USUAL_DISTANCE_M = 1.7
_NEAR_SOUND = math.radians(13)
_CONFIRM_EVERY_S = _LOOK_AGAIN_S = 1.0


class FaceStage:
    """Follows faces cheaply in every examined picture, and spends the networks where there is a question."""

    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        self.settings = settings
        self._detector, self._lips = FaceDetector(settings), LipReader(settings)
        self._camera = rig.camera.pose and rig.array_pose.inverse() @ rig.camera.pose
        """In the array frame."""
        self._array = rig.array and BinModel(rig.array, np.ones(len(rig.array.channels), bool))
        self._ids = itertools.count(1)
        self._reset()

    def _reset(self) -> None:
        self._faces: list[Tracklet] = []
        self._sounds: list[tuple[float, Array]] = []
        self._looks: list[tuple[float, Window]] = []
        self._skipped: list[float] = []
        self._examined_at = self._searched_at = self._listened_at = -math.inf
        self._searches = 0

    def cue(self, sound: SoundEvidence) -> None:
        if not isinstance(sound, OnsetEvidence):
            return
        self._listened_at = sound.time
        self._sounds = [heard for heard in self._sounds if 0 < sound.time - heard[0] < _HEARD_FOR_S]
        self._sounds += [(sound.time, peak) for peak in sound.peaks[sound.votes > _CLEAR_VOTES]]

    def process(self, frame: Frame) -> FaceEvidence | None:
        if went_back(frame.time, self._examined_at):
            self._reset()
        if frame.time <= self._examined_at:
            return None
        if frame.time - self._examined_at < 0.9 / self.settings.sight.rate_hz:
            self._skipped.append(frame.time)
            return None
        self._examined_at = frame.time
        skipped, self._skipped = tuple(frame.time - time for time in self._skipped), []

        lost = [face for face in self._faces if not face.follow(frame.image, frame.time)]
        self._faces = [face for face in self._faces if face not in lost]
        window = self._where_to_search(frame, lost)
        if window:
            self._search(frame, window, lost)
        self._faces = [face for face in self._faces if face.misses < 2 and not self._is_hidden(face)]
        faces = tuple(
            self._with_lips(frame, face, sounding)
            for face, sounding in zip(self._faces, self._sounding(frame), strict=True)
            if not face.misses
        )
        # While a face awaits its second look, the search has not shown that there is none.
        searched = (window,) if window and len(faces) == len(self._faces) else ()
        return FaceEvidence(frame.time, frame.lens, faces, searched, skipped)

    def _is_hidden(self, followed: Tracklet) -> bool:
        """Behind a nearer face, whose edge it would come to follow, or the younger of two on one face."""
        face = followed.face
        return any(
            other.width > 1.2 * face.width or (other.id < face.id and face.width <= 1.2 * other.width)
            for other in (each.face for each in self._faces if each is not followed)
            if same_face(face, other, 0.8)
        )

    def _where_to_search(self, frame: Frame, lost: list[Tracklet]) -> Window | None:
        """The most pressing of: a face in doubt, a sound without a face, an old face, and the routine."""
        whole = whole_picture(frame.lens.width, frame.lens.height)
        if doubtful := [face for face in self._faces if face.misses] or lost:
            return _check(doubtful[0], whole, frame.time)
        waited = (frame.time - self._searched_at) * self.settings.sight.search_hz
        if self._searches and waited > 0.3 and (window := self._unexplained_sound(frame, whole)):
            self._looks.append((frame.time, window))
            return window
        if waited < 0.95:
            return None
        self._searches += 1
        if self._searches % 2:
            return whole
        stalest = min(self._faces, key=lambda face: face.sought_at, default=None)
        if stalest and frame.time - stalest.sought_at > _CONFIRM_EVERY_S:
            return _check(stalest, whole, frame.time)
        windows = close_ups(frame.lens.width, frame.lens.height)
        return windows[self._searches // 2 % len(windows)]

    def _unexplained_sound(self, frame: Frame, whole: Window) -> Window | None:
        if not self._camera or not self.settings.sight.look_at_sounds:
            return None
        self._looks = [look for look in self._looks if frame.time - look[0] < _LOOK_AGAIN_S]
        known = [window.u for _, window in self._looks] + [face.face.u for face in self._faces]
        places = self._camera.inverse().apply(_USUAL_DISTANCE_M * self._heard_since(frame.time - 0.2))
        lens, size = frame.lens, 0.55 * whole.size
        for u, v in lens.pixels(places).tolist():
            is_in_view = -0.1 * size < u < lens.width + 0.1 * size and -size / 4 < v < lens.height + size / 4
            if is_in_view and all(abs(u - other) > 0.2 * size for other in known):
                # A flat array hardly knows the elevation, so the look leans to the picture's middle.
                return Window(u, max(min((v + whole.v) / 2, lens.height - size / 2), size / 2), size)
        return None

    def _search(self, frame: Frame, window: Window, lost: list[Tracklet]) -> None:
        self._searched_at = frame.time
        for found in self._detector.find_in(frame.image, window):
            if known := next((face for face in self._faces if same_face(face.face, found)), None):
                known.confirm(found, frame.image, frame.time)
            elif before := next((face for face in lost if same_face(face.face, found, 1.5)), None):
                lost.remove(before)
                self._faces.append(Tracklet(before.id, found, frame.image, frame.time))
            elif found.score >= _LIKELY_SCORE and len(self._faces) < MOST_FACES:
                self._faces.append(Tracklet(next(self._ids), found, frame.image, frame.time))
                self._faces[-1].misses = int(found.score < _SURE_SCORE)

    def _with_lips(self, frame: Frame, followed: Tracklet, sounding: bool) -> Face:
        face = followed.face
        if self.settings.sight.lips and (sounding or followed.lips.is_due(frame.time)):
            face = replace(face, mouth=self._lips.read(frame.image, face))
            followed.lips.note(frame.time)
        return face

    def _sounding(self, frame: Frame) -> list[bool]:
        """For each face, whether sound has lately come from there, or may have."""
        if (
            not self._faces
            or not self._camera
            or not self._array
            or frame.time - self._listened_at > _HEARD_FOR_S
        ):
            return [True] * len(self._faces)
        places = self._camera.apply(face_places([face.face.extent for face in self._faces], frame.lens))
        apart = self._array.apart(normalised(places)[:, None], self._heard_since(-math.inf))
        return (apart < _NEAR_SOUND).any(axis=1).tolist()

    def _heard_since(self, time: float) -> Array:
        """(N, 3) directions in the array frame."""
        return np.array([direction for then, direction in self._sounds if then > time]).reshape(-1, 3)


def _check(followed: Tracklet, whole: Window, time: float) -> Window:
    """A close look at one face. It counts as a miss unless the detector confirms the face."""
    followed.misses, followed.sought_at = followed.misses + 1, time
    face = followed.face
    return Window(face.u, face.v, min(7 * face.width, whole.size))
