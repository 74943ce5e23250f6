"""One pass over a recording that keeps what calibration needs: the sounds, and each face's path."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.stats import rankdata

from av_localization.audio.assembler import BlockAssembler
from av_localization.audio.default import OnsetStage
from av_localization.audio.gatica_perez import DelayStage
from av_localization.config.rig import Rig
from av_localization.core.evidence import DelayEvidence, FaceEvidence, OnsetEvidence
from av_localization.core.geometry import Array, Pose
from av_localization.core.inputs import AudioChunk, Frame, HeadAngle, Transform
from av_localization.core.lens import Lens
from av_localization.errors import InputError
from av_localization.vision.default import FaceStage
from av_tracker.core.settings import Settings
from av_tracker.recordings.protocol import Recording
from av_tracker.tf.poses import PoseHistory

LONGEST_S = 120.0
"""No more of a recording is read. More would add time but no accuracy."""
LEAST_SPEECH_S = 4.0
SHORTEST_PATH_S = 1.0
_LIPS_WINDOW_S = 0.25
_POSE_LAG_S = 0.3


@dataclass(frozen=True, eq=False)
class FacePath:
    """One face, in every picture in which it was followed."""

    times: Array
    extents: Array
    """(N, 3) u, v and width."""
    mouths: Array

    def at(self, times: Array, values: Array) -> Array:
        """Values (N, K) that go with `self.times`, at other times; beyond the ends they stay as they are."""
        return np.column_stack([np.interp(times, self.times, column) for column in values.T])

    def covers(self, times: Array) -> Array:
        return (times >= self.times[0]) & (times <= self.times[-1])

    def talking(self, times: Array) -> Array:
        """How much the mouth moves at these times, as a rank from -1 to 1; 0 if it could not be read."""
        read = np.isfinite(self.mouths)
        if read.mean() < 0.5:
            return np.zeros(len(times))
        travel = np.append(0, np.cumsum(np.abs(np.diff(self.mouths[read]))))
        before, after = (
            np.interp(times + side * _LIPS_WINDOW_S, self.times[read], travel) for side in (-1, 1)
        )
        return (2 * rankdata(after - before) - 1) / max(len(times), 1) - 1


@dataclass(eq=False)
class Observations:
    rig: Rig
    sounds: list[OnsetEvidence] = field(default_factory=list)
    """From the default sound stage."""
    located: list[DelayEvidence] = field(default_factory=list)
    """The same blocks from Gatica-Perez's, if the rig gives no camera pose."""
    sights: list[FaceEvidence] = field(default_factory=list)
    poses: dict[float, tuple[Pose, Pose | None]] = field(default_factory=dict)
    """The array and the camera in the tracking frame, at the time of each of `sights`."""

    @property
    def lens(self) -> Lens:
        return self.sights[-1].lens

    @property
    def camera_is_known(self) -> bool:
        """A pose that came with a sound map was itself learnt, so it is learnt again rather than trusted."""
        return not self.rig.sound_map and all(camera for _, camera in list(self.poses.values())[-1:])

    def paths(self) -> list[FacePath]:
        rows = defaultdict(list)
        for sight in self.sights:
            for face in sight.faces:
                rows[face.id].append((sight.time, *face.extent, face.mouth))
        tables = [np.array(r) for r in rows.values() if r[-1][0] - r[0][0] >= SHORTEST_PATH_S]
        return [FacePath(t[:, 0], np.column_stack([t[:, 1:3], _steadied(t[:, 3])]), t[:, 4]) for t in tables]


def _steadied(widths: Array) -> Array:
    """Over about two seconds. A fit to jittering widths would move the camera to where they matter least."""
    return gaussian_filter1d(widths, 12, mode="reflect")


def observe(recording: Recording, settings: Settings) -> Observations:
    rig = recording.rig
    if rig.array is None:
        raise InputError("The rig has no `array`, so there is nothing to match faces to. Describe it first.")
    # The rig may be wrong, so the sound must not decide where the sight stage looks or reads lips.
    thorough = settings.model_copy(
        update={
            "sound": settings.sound.model_copy(update={"voice_detector": True}),
            "sight": settings.sight.model_copy(update={"rate_hz": 15.0, "search_hz": 10.0, "lips": True}),
        }
    )
    assembler, poses = BlockAssembler(rig.array, settings), PoseHistory(rig, settings.frames)
    hearing, sight = OnsetStage(rig, thorough), FaceStage(Rig(), thorough)
    locating = DelayStage(rig, settings) if rig.sound_map or not rig.camera.pose else None
    seen = Observations(rig)

    def note_poses(until: float) -> None:
        for time in (s.time for s in seen.sights[len(seen.poses) :] if s.time <= until):
            seen.poses[time] = poses.array(time), poses.camera(time)

    for item in recording.inputs():
        if item.time > LONGEST_S:
            break
        if isinstance(item, AudioChunk):
            for block in assembler.push(item):
                seen.sounds.append(hearing.process(block))
                seen.located += [locating.process(block)] if locating else []
        elif isinstance(item, HeadAngle | Transform):
            poses.add(item)
        elif isinstance(item, Frame) and (evidence := sight.process(item)):
            if not seen.sights or evidence.time > seen.sights[-1].time:
                seen.sights.append(evidence)
            note_poses(item.time - _POSE_LAG_S)
    note_poses(np.inf)
    if not seen.sights:
        raise InputError("The recording has no pictures. Record the camera as well as the microphones.")
    if not seen.paths():
        raise InputError("No face was seen for long enough. Record someone who faces the camera and talks.")
    return seen
