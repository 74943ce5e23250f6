"""The default sight stage."""

import itertools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from av_localization.config.rig import Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import (
    Cut,
    Face,
    FaceEvidence,
    OnsetEvidence,
    SoundEvidence,
    Window,
)
from av_localization.core.geometry import ASSUMED_DISTANCE_M, Array
from av_localization.core.inputs import Frame
from av_localization.core.time import went_back
from av_localization.vision.appearance import looks
from av_localization.vision.changes import Changes
from av_localization.vision.cuts import cut_strength
from av_localization.vision.detectors import BodyDetector, Detection, FaceDetector, same_face
from av_localization.vision.landmarks import TurnReader
from av_localization.vision.lips import face_patch, pixel_change
from av_localization.vision.outlines import OutlineDetector
from av_localization.vision.search import SearchScheduler
from av_localization.vision.tracklets import Tracklet

MOST_FACES = 16
CROWDED = (
    f"More than {MOST_FACES} heads are in view. The others are only heard, and may pass for loudspeakers."
)
_CROWDED_S = 5.0
_LIKELY_SCORE, _CONFIRMING_SCORE, _SURE_SCORE = 0.6, 0.72, 0.85
_SURE_BODY_SCORE = 0.75
_MOST_KEPT = 4
_READ_EVERY_S = 0.48, 0.98
"""How often the landmarks are read of a face at a sound, and of any other."""
_LOOK_EVERY_S = 0.06
_USUAL_INTERVAL_S = 1 / 15
"""A face's change grows as the root of the time between pictures, and is given for this one."""
_CLEAR_VOTES = 4.0
_HEARD_FOR_S, _SAME_SOUND = 0.45, math.cos(math.radians(14))
"""A chance peak or an echo is seldom heard twice within that time and that angle."""


class FaceStage:
    """Follows heads cheaply in every examined picture, and spends the networks where there is a question."""

    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        self.settings = settings
        self._faces, self._bodies = FaceDetector(settings), BodyDetector(settings)
        self._outlines, self._turns = OutlineDetector(settings), TurnReader(settings)
        self._array = rig.camera.pose and rig.camera.pose.inverse() @ rig.array_pose
        """In the camera frame."""
        self._ids = itertools.count(1)
        self._reset()

    def _reset(self) -> None:
        self._tracklets: list[Tracklet] = []
        self._scheduler, self._changes = SearchScheduler(), Changes()
        self._peaks: list[tuple[float, Array]] = []
        self._sounds: list[tuple[float, Array]] = []
        self._skipped: list[float] = []
        self._kept: list[Frame] = []
        """The last of the skipped pictures."""
        self._examined_at = self._looked_at = self._slot = -math.inf
        self._interval, self._crowded_at = math.inf, -math.inf

    @property
    def faults(self) -> list[str]:
        return [CROWDED] if self._examined_at < self._crowded_at + _CROWDED_S else []

    def cue(self, sound: SoundEvidence) -> None:
        if not isinstance(sound, OnsetEvidence):
            return
        earlier, repeated = (
            [heard for heard in each if 0 < sound.time - heard[0] < _HEARD_FOR_S]
            for each in (self._peaks, self._sounds)
        )
        peaks = [(sound.time, peak) for peak in sound.peaks[sound.votes > _CLEAR_VOTES]]
        self._peaks = earlier + peaks
        self._sounds = repeated + [a for a in peaks if any(a[1] @ b[1] > _SAME_SOUND for b in earlier)]

    def process(self, frame: Frame) -> FaceEvidence | None:
        if went_back(frame.time, self._examined_at):
            self._reset()
        if frame.time <= self._examined_at:
            return None
        period = 1 / self.settings.sight.rate_hz
        if frame.time < self._slot + 0.9 * period:
            if frame.time > max(self._skipped, default=-math.inf):
                self._skipped.append(frame.time)
                self._kept = [*self._kept, frame][-_MOST_KEPT:]
            return None
        # The slots keep their own pace, or a camera at 15 Hz would be examined at 7.5.
        self._slot = self._slot + period if frame.time < self._slot + 2 * period else frame.time
        self._interval, self._examined_at = frame.time - self._examined_at, frame.time
        skipped, self._skipped = tuple(frame.time - time for time in self._skipped), []
        kept, self._kept = [each for each in self._kept if each.time < frame.time], []

        before = {tracklet: tracklet.face for tracklet in self._tracklets if not tracklet.lost}
        for tracklet in self._tracklets:
            tracklet.follow(frame, kept)
        changes = self._changes
        changes.take(frame.image, frame.time)
        cuts = tuple(Cut(t.id, cut, t.lost) for t in before if (cut := cut_strength(changes, before[t])))
        sight, sounds = self.settings.sight, self._sound_pixels(frame)
        lures = sounds * sight.look_at_sounds + changes.stirring([t.face for t in self._tracklets])
        window = self._scheduler.choose(frame.time, frame.lens, self._tracklets, lures, sight.search_hz)
        if window:
            self._search(frame, window)
        self._tracklets = [t for t in self._tracklets if t.survives() and not self._is_hidden(t)]
        shown = [t for t in self._tracklets if t.confirmed and not t.lost]
        due = _due_to_be_read(shown, sounds, frame.time)
        faces = tuple(self._read(frame, tracklet, tracklet is due) for tracklet in shown)
        # While a head awaits its next look, the search has not shown that there is none.
        searched = (window,) if window and len(shown) == len(self._tracklets) else ()
        return FaceEvidence(
            frame.time,
            frame.lens,
            faces=faces,
            cuts=cuts,
            searched=searched,
            skipped=skipped,
            **self._looks(frame, faces),
        )

    def _is_hidden(self, tracklet: Tracklet) -> bool:
        """Behind a nearer face, whose edge it would come to follow, or the younger of two on one face."""
        face = tracklet.face
        return any(
            other.width > 1.2 * face.width or (other.id < face.id and face.width <= 1.2 * other.width)
            for other in (each.face for each in self._tracklets if each is not tracklet and not each.lost)
            if same_face(face, other, 0.8)
        )

    def _sound_pixels(self, frame: Frame) -> list[list[float]]:
        heard = [direction for then, direction in self._sounds if then > frame.time - _HEARD_FOR_S]
        if not (heard and self._array):
            return []
        return frame.lens.pixels(self._array.apply(ASSUMED_DISTANCE_M * np.array(heard))).tolist()

    def _search(self, frame: Frame, window: Window) -> None:
        for found in self._detect(frame.image, window):
            near = [t for t in self._tracklets if same_face(t.face, found, 1.5 if t.lost else 0.8)]
            known = min(near, key=lambda t: math.dist(t.face.extent[:2], (found.u, found.v)), default=None)
            if known:
                # A face places the head better than a body does, but patterns pass for unsure faces.
                if known.misses if window.for_bodies else found.score >= _CONFIRMING_SCORE:
                    known.confirm(found, frame.image, frame.time)
            elif not self._is_likely(found, window):
                continue
            elif len(self._tracklets) >= MOST_FACES:
                if all(tracklet.confirmed for tracklet in self._tracklets):
                    self._crowded_at = frame.time
            else:
                self._tracklets.append(Tracklet(next(self._ids), found, frame.image, frame.time))
                if found.score < _SURE_SCORE or window.for_bodies:
                    self._tracklets[-1].misses, self._tracklets[-1].confirmed = 1, False

    def _detect(self, image: Array, window: Window) -> list[Detection]:
        if not window.for_bodies:
            return self._faces.find_in(image, window)
        # The outline costs a third of the body detector, and is better under long hair.
        bodies = self._outlines.find_in(image, window) if window.by_outline else None
        if bodies is not None:
            return bodies
        bodies = self._bodies.find_in(image, window)
        return [
            body for body in bodies if body.score > _SURE_BODY_SCORE or self._outlines.confirms(image, body)
        ]

    def _is_likely(self, found: Detection, window: Window) -> bool:
        """Hands, and what they hold, pass for unsure heads in front of a body."""
        heads = (tracklet.face for tracklet in self._tracklets if tracklet.confirmed)
        on_body = any(abs(found.u - f.u) < 1.6 * f.width and 0 < found.v - f.v < 6 * f.width for f in heads)
        return found.score >= (_SURE_SCORE if on_body else 0 if window.for_bodies else _LIKELY_SCORE)

    def _read(self, frame: Frame, tracklet: Tracklet, turn_too: bool) -> Face:
        face, before, tracklet.patch = tracklet.face, tracklet.patch, None
        if turn_too:
            face = replace(face, turn=self._turns.read(frame.image, face))
            tracklet.read_at, tracklet.readable = frame.time, not math.isnan(face.turn)
        if self.settings.sight.lips and (face.score or tracklet.readable):
            tracklet.patch = face_patch(frame.image, face)
            if before is not None:
                scale = math.sqrt(_USUAL_INTERVAL_S / self._interval)
                mouth, upper, parting = pixel_change(before, tracklet.patch, tracklet.mouth_offset)
                face = replace(
                    face, mouth_change=scale * mouth, upper_change=scale * upper, parting=scale * parting
                )
        return face

    def _looks(self, frame: Frame, faces: tuple[Face, ...]) -> dict[str, Any]:
        if not faces or frame.time - self._looked_at < _LOOK_EVERY_S:
            return {}
        self._looked_at = frame.time
        colours, textures = zip(*(looks(frame.image, face) for face in faces), strict=True)
        return {"colours": np.array(colours, np.float32), "textures": np.array(textures, np.float32)}


def _due_to_be_read(tracklets: list[Tracklet], sounds: list[list[float]], time: float) -> Tracklet | None:
    """The one whose landmarks are most overdue. Whether somebody faces the robot matters most in speech."""
    overdue = {}
    for tracklet in tracklets:
        face = tracklet.face
        is_quiet = all(abs(u - face.u) > 2 * face.width for u, _ in sounds)
        overdue[tracklet] = time - tracklet.read_at - _READ_EVERY_S[is_quiet]
    return max((each for each in overdue if overdue[each] > 0), key=overdue.__getitem__, default=None)
