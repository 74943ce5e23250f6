"""The default sight stage."""

import itertools
import math
from dataclasses import replace
from functools import partial

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.config.rig import Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import (
    COLOUR_PATCHES,
    Cut,
    Face,
    FaceEvidence,
    OnsetEvidence,
    SoundEvidence,
    Window,
    face_places,
)
from av_localization.core.geometry import ASSUMED_DISTANCE_M, Array, normalised
from av_localization.core.inputs import Frame
from av_localization.core.time import went_back
from av_localization.vision.appearance import colours
from av_localization.vision.cuts import CutDetector
from av_localization.vision.detectors import BodyDetector, Detection, FaceDetector, same_face
from av_localization.vision.lips import LipReader, face_patch, pixel_change
from av_localization.vision.outlines import OutlineDetector
from av_localization.vision.search import SearchScheduler
from av_localization.vision.tracklets import Tracklet

MOST_FACES = 12
_LIKELY_SCORE, _CONFIRMING_SCORE, _SURE_SCORE = 0.6, 0.72, 0.85
_SURE_BODY_SCORE = 0.75
_FASTEST_TURN = math.radians(110)
_READ_EVERY_S = 0.45
_CLEAR_VOTES = 4.0
_HEARD_FOR_S = 0.45
_NEAR_SOUND = math.radians(13)


class FaceStage:
    """Follows heads cheaply in every examined picture, and spends the networks where there is a question."""

    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        self.settings = settings
        self._faces, self._bodies, self._lips = (
            FaceDetector(settings),
            BodyDetector(settings),
            LipReader(settings),
        )
        self._outlines = OutlineDetector(settings)
        self._camera = rig.camera.pose and rig.array_pose.inverse() @ rig.camera.pose
        """In the array frame."""
        self._array = rig.array and BinModel(rig.array, np.ones(len(rig.array.channels), bool))
        self._ids = itertools.count(1)
        self._reset()

    def _reset(self) -> None:
        self._tracklets: list[Tracklet] = []
        self._scheduler, self._cuts = SearchScheduler(), CutDetector()
        self._sounds: list[tuple[float, Array]] = []
        self._skipped: list[float] = []
        self._examined_at = self._listened_at = -math.inf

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

        before = {tracklet: tracklet.face for tracklet in self._tracklets if not tracklet.lost}
        for tracklet in self._tracklets:
            tracklet.follow(frame.image, frame.time, _FASTEST_TURN * frame.lens.fx)
        strengths = self._cuts.strengths(frame.image, frame.time, list(before.values()))
        cuts = tuple(Cut(t.id, cut, t.lost) for t, cut in zip(before, strengths, strict=True) if cut)
        sight, sounds = self.settings.sight, self._sound_pixels(frame)
        window = self._scheduler.choose(frame.time, frame.lens, self._tracklets, sounds, sight.search_hz)
        if window:
            self._search(frame, window)
        self._tracklets = [t for t in self._tracklets if t.misses < t.MOST_MISSES and not self._is_hidden(t)]
        shown = [t for t in self._tracklets if t.confirmed and not t.lost]
        faces = tuple(map(partial(self._with_lips, frame), shown, self._sounding(frame, shown)))
        looks = np.array([colours(frame.image, face) for face in faces], np.float32).reshape(
            -1, COLOUR_PATCHES, 3
        )
        # While a head awaits its next look, the search has not shown that there is none.
        searched = (window,) if window and len(shown) == len(self._tracklets) else ()
        return FaceEvidence(
            frame.time, frame.lens, faces=faces, colours=looks, cuts=cuts, searched=searched, skipped=skipped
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
        if not self._camera or not self.settings.sight.look_at_sounds:
            return []
        places = self._camera.inverse().apply(ASSUMED_DISTANCE_M * self._heard_since(frame.time - 0.2))
        return frame.lens.pixels(places).tolist()

    def _search(self, frame: Frame, window: Window) -> None:
        for found in self._detect(frame.image, window):
            near = [t for t in self._tracklets if same_face(t.face, found, 1.5 if t.lost else 0.8)]
            known = min(near, key=lambda t: math.dist(t.face.extent[:2], (found.u, found.v)), default=None)
            if known:
                # A face places the head better than a body does, but patterns pass for unsure faces.
                if known.misses if window.for_bodies else found.score >= _CONFIRMING_SCORE:
                    known.confirm(found, frame.image, frame.time)
            elif self._is_likely(found, window) and len(self._tracklets) < MOST_FACES:
                self._tracklets.append(Tracklet(next(self._ids), found, frame.image, frame.time))
                if found.score < _SURE_SCORE or window.for_bodies:
                    self._tracklets[-1].misses, self._tracklets[-1].confirmed = 1, False

    def _detect(self, image: Array, window: Window) -> list[Detection]:
        if not window.for_bodies:
            return self._faces.find_in(image, window)
        bodies = (self._outlines if window.by_outline else self._bodies).find_in(image, window)
        return [
            body for body in bodies if body.score > _SURE_BODY_SCORE or self._outlines.confirms(image, body)
        ]

    def _is_likely(self, found: Detection, window: Window) -> bool:
        """Hands, and what they hold, pass for unsure heads in front of a body."""
        heads = (tracklet.face for tracklet in self._tracklets if tracklet.confirmed)
        on_body = any(abs(found.u - f.u) < 1.6 * f.width and 0 < found.v - f.v < 6 * f.width for f in heads)
        return found.score >= (_SURE_SCORE if on_body else 0 if window.for_bodies else _LIKELY_SCORE)

    def _with_lips(self, frame: Frame, tracklet: Tracklet, sounding: bool) -> Face:
        face, before, tracklet.patch = tracklet.face, tracklet.patch, None
        if not self.settings.sight.lips:
            return face
        if (sounding and (face.score or tracklet.readable)) or frame.time - tracklet.read_at > _READ_EVERY_S:
            mouth, turn = self._lips.read(frame.image, face)
            tracklet.read_at, tracklet.readable = frame.time, not math.isnan(turn)
            face = replace(face, mouth=mouth, turn=turn)
        if face.score or tracklet.readable:
            tracklet.patch = face_patch(frame.image, face)
            if before is not None:
                mouth_change, upper_change = pixel_change(before, tracklet.patch, tracklet.mouth_offset)
                face = replace(face, mouth_change=mouth_change, upper_change=upper_change)
        return face

    def _sounding(self, frame: Frame, tracklets: list[Tracklet]) -> list[bool]:
        """For each face, whether sound has lately come from there, or may have."""
        if (
            not tracklets
            or not self._camera
            or not self._array
            or frame.time - self._listened_at > _HEARD_FOR_S
        ):
            return [True] * len(tracklets)
        places = self._camera.apply(face_places([t.face.extent for t in tracklets], frame.lens))
        apart = self._array.apart(normalised(places)[:, None], self._heard_since(-math.inf))
        return (apart < _NEAR_SOUND).any(axis=1).tolist()

    def _heard_since(self, time: float) -> Array:
        """(N, 3) directions in the array frame."""
        return np.array([direction for then, direction in self._sounds if then > time]).reshape(-1, 3)
