"""The default sight stage."""

import itertools
import math
from dataclasses import replace

import numpy as np

from av_localization.evidence import Face, SightEvidence, SoundEvidence, Window
from av_localization.geometry import Array
from av_localization.inputs import Frame
from av_localization.rig import Rig
from av_localization.settings import SensorSettings
from av_localization.vision.faces import FaceDetector, close_ups, same_face, whole_picture
from av_localization.vision.following import Followed
from av_localization.vision.lips import LipReader

MOST_FACES = 12
_LIKELY_SCORE, _SURE_SCORE = 0.55, 0.85
_CLEAR_VOTES = 3.5
_HEARD_FOR_S = 0.45
_USUAL_DISTANCE_M = 1.7
_NEAR_SOUND = math.radians(12)
_CONFIRM_EVERY_S = 1.0
_UNCONFIRMED_FOR_S = 3.0
_SILENT_LIPS_EVERY_S = 0.5
_LOOK_AGAIN_S = 1.0


class FaceStage:
    """Follows faces cheaply in every examined picture, and spends the networks where there is a question."""

    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        self.settings = settings
        self._detector, self._lips = FaceDetector(settings), LipReader(settings)
        self._array_in_camera = rig.camera.pose and rig.camera.pose.inverse() @ rig.array_pose
        self._ids = itertools.count(1)
        self._forget()

    def _forget(self) -> None:
        self._faces: list[Followed] = []
        self._sounds: list[tuple[float, Array]] = []
        self._looks: list[tuple[float, Window]] = []
        self._skipped: list[float] = []
        self._examined_at = self._searched_at = self._listened_at = -math.inf
        self._searches = 0

    def listen(self, sound: SoundEvidence) -> None:
        self._listened_at = sound.time
        self._sounds = [heard for heard in self._sounds if 0 < sound.time - heard[0] < _HEARD_FOR_S]
        if self._array_in_camera:
            places = self._array_in_camera.apply(_USUAL_DISTANCE_M * sound.peaks[sound.votes > _CLEAR_VOTES])
            self._sounds += [(sound.time, place) for place in places]

    def see(self, frame: Frame) -> SightEvidence | None:
        if frame.time < self._examined_at - 0.5:
            self._forget()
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
        self._faces = [face for face in self._faces if frame.time - face.detected_at < _UNCONFIRMED_FOR_S]
        faces = tuple(self._with_lips(frame, face) for face in self._faces if face.is_sure)
        # While a find awaits its second look, the search has not shown that there is no face.
        searched = (window,) if window and len(faces) == len(self._faces) else ()
        return SightEvidence(frame.time, frame.lens, faces, searched, skipped)

    def _where_to_search(self, frame: Frame, lost: list[Followed]) -> Window | None:
        """The most pressing of: a face just found or lost, a sound without a face, an old face, and the routine."""
        whole = whole_picture(frame.lens.width, frame.lens.height)
        if doubtful := [face for face in self._faces if not face.is_sure] + lost:
            # Until it is found again, a new face counts as one that was last detected long ago.
            if not doubtful[0].is_sure:
                doubtful[0].detected_at = -math.inf
            return _around(doubtful[0].face, whole)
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
            stalest.sought_at = frame.time
            return _around(stalest.face, whole)
        windows = close_ups(frame.lens.width, frame.lens.height)
        return windows[self._searches // 2 % len(windows)]

    def _unexplained_sound(self, frame: Frame, whole: Window) -> Window | None:
        self._looks = [look for look in self._looks if frame.time - look[0] < _LOOK_AGAIN_S]
        recent = [place for time, place in self._sounds if frame.time - time < 0.2]
        for place in recent:
            u, v = frame.lens.pixels(place[None])[0]
            reach = 0.15 * whole.size
            if (
                not -reach / 3 < u < frame.lens.width + reach / 3
                or not -reach < v < frame.lens.height + reach
            ):
                continue
            known = [window.u for _, window in self._looks] + [face.face.u for face in self._faces]
            if all(abs(u - other) > reach / 1.5 for other in known):
                # A flat array hardly knows the elevation, so the look leans to the picture's middle.
                size = 0.55 * whole.size
                return Window(
                    u, float(np.clip((v + whole.v) / 2, size / 2, frame.lens.height - size / 2)), size
                )
        return None

    def _search(self, frame: Frame, window: Window, lost: list[Followed]) -> None:
        self._searched_at = frame.time
        for found in self._detector.find_in(frame.image, window):
            known = next((face for face in self._faces if same_face(face.face, found)), None)
            if known:
                known.confirm(found, frame.image, frame.time)
            elif before := next((face for face in lost if same_face(face.face, found, 1.5)), None):
                lost.remove(before)
                self._faces.append(Followed(before.id, found, frame.image, frame.time, before.is_sure))
            elif found.score >= _LIKELY_SCORE and len(self._faces) < MOST_FACES:
                self._faces.append(
                    Followed(next(self._ids), found, frame.image, frame.time, found.score > _SURE_SCORE)
                )
        # Two that have come to follow the same face: the older stays.
        self._faces = [
            face
            for index, face in enumerate(self._faces)
            if not any(same_face(face.face, older.face) for older in self._faces[:index])
        ]

    def _with_lips(self, frame: Frame, followed: Followed) -> Face:
        face = followed.face
        # A silent face is read in pairs of pictures now and then, to learn how its lips move at rest.
        is_due = followed.lips_are_due or frame.time - followed.lips_read_at > _SILENT_LIPS_EVERY_S
        if not self.settings.sight.lips or not (is_due or self._may_be_sounding(frame, face)):
            return face
        followed.lips_are_due = is_due and not followed.lips_are_due
        followed.lips_read_at = frame.time
        return replace(face, mouth=self._lips.read(frame.image, face))

    def _may_be_sounding(self, frame: Frame, face: Face) -> bool:
        if not self._array_in_camera or frame.time - self._listened_at > _HEARD_FOR_S:
            return True
        x, y, _ = frame.lens.rays(np.array([[face.u, face.v]]))[0]
        # A straight array cannot tell behind from ahead, so only the sideways part is compared.
        return any(abs(place[1] / math.hypot(*place) - y) < _NEAR_SOUND for _, place in self._sounds)


def _around(face: Face, whole: Window) -> Window:
    return Window(face.u, face.v, min(7 * face.width, whole.size))
