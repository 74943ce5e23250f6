"""The layer in front of every sight stage: it turns pictures upright, judges them and measures motion."""

from dataclasses import replace

import numpy as np

from av_localization.config.rig import Rig
from av_localization.config.settings import SensorSettings
from av_localization.core.evidence import FaceEvidence, SightEvidence, SoundEvidence
from av_localization.core.geometry import Array, Pose
from av_localization.core.inputs import Frame
from av_localization.vision.freeze import FROZEN
from av_localization.vision.health import PictureHealth
from av_localization.vision.interface import make_sight_stage
from av_localization.vision.motion import PictureMotion
from av_localization.vision.orientation import FaceOrientation, turns_for


class Sight:
    def __init__(self, rig: Rig, settings: SensorSettings) -> None:
        self.stage = make_sight_stage(rig, settings)
        self._health, self._motion = PictureHealth(), PictureMotion()
        # The other stages do without the face detector's model.
        self._faces = FaceOrientation(settings) if settings.sight_stage == "default" else None
        self._posed_turns: int | None = None
        if pose := rig.camera.pose:
            self.orient(pose)

    @property
    def faults(self) -> list[str]:
        """What is wrong now, each as one line with its remedy."""
        unusable = self._health.faults or [FROZEN] * self._motion.freeze.frozen
        return (
            unusable
            + getattr(self.stage, "faults", [])
            + ([self.rotation_fault] if self.rotation_fault else [])
        )

    @property
    def rotation_fault(self) -> str:
        """Empty unless the faces contradict what is known of the camera's roll."""
        shown, expected = self._shown_turns, self._posed_turns or 0
        if shown is None or shown == expected:
            return ""
        how = "upside down" if (shown - expected) % 2 == 0 else "on their side"
        return (
            f"Faces are {how} against the camera's pose"
            f"{'' if self._posed_turns is None else ', so the pictures are not used'}. Give the camera "
            f"a roll of {(0, -90, 180, 90)[shown]}°: the first number of camera.rpy_deg in the rig, or in TF."
        )

    @property
    def _shown_turns(self) -> int | None:
        return self._faces.turns if self._faces else None

    def orient(self, camera: Pose) -> None:
        """Learn the camera's pose in a frame whose z axis is up."""
        self._posed_turns = turns_for(camera, self._posed_turns or 0)

    def cue(self, sound: SoundEvidence) -> None:
        self.stage.cue(sound)

    def process(self, frame: Frame) -> SightEvidence | None:
        """None for a picture that the stage passes over. Only those that it examines are decoded."""
        posed = self._posed_turns
        turns = (self._shown_turns if posed is None else posed) or 0
        sight = self.stage.process(_turned(frame, turns))
        if sight is None:
            return None
        thumbnail = self._health.judge(frame.image, frame.time)
        if thumbnail is not None and self._faces:
            self._faces.look(_about_a_face(frame, sight), frame.time, posed or 0)
        if thumbnail is not None and not (posed is not None and self.rotation_fault):
            if isinstance(sight, FaceEvidence) and any(face.score for face in sight.faces):
                self._motion.freeze.see_face(frame.image)
            if isinstance(sight, FaceEvidence) and self._faces and self._faces.doubts(turns):
                # Where a search of a turned picture finds nobody, somebody may well be.
                sight = replace(sight, searched=())
            motion = self._motion.measure(thumbnail, frame.lens, frame.time)
            if not self._motion.freeze.repeating:
                return replace(sight, picture_motion=motion)
        return SightEvidence(sight.time, sight.lens, usable=False)


def _about_a_face(frame: Frame, sight: SightEvidence) -> Array:
    """The part of the camera's own picture that is most likely to show a face large."""
    faces = sight.faces if isinstance(sight, FaceEvidence) else ()
    if not (face := max(faces, key=lambda face: face.score, default=None)):
        return frame.image
    (u, v), reach = sight.lens.unturned(face.u, face.v), max(3 * face.width, 32)
    left, top = (
        int(np.clip(at - reach, 0, side - 2))
        for at, side in zip((u, v), frame.image.shape[1::-1], strict=True)
    )
    return frame.image[top : top + round(2 * reach), left : left + round(2 * reach)]


def _turned(frame: Frame, turns: int) -> Frame:
    if not turns:
        return frame
    return Frame(frame.time, frame.lens.turned(turns), lambda: np.rot90(frame.image, turns).copy())
