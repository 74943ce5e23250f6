"""One pass over a recording that keeps what calibration needs: the sounds, and each face's path."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.stats import rankdata

from av_localization.audio.assembler import BlockAssembler
from av_localization.audio.default import OnsetStage
from av_localization.audio.gatica_perez import DelayStage
from av_localization.config.rig import Rig
from av_localization.config.settings import SightSettings
from av_localization.core.evidence import DelayEvidence, FaceEvidence, OnsetEvidence, SightEvidence
from av_localization.core.geometry import Array, Pose
from av_localization.core.inputs import AudioChunk, Frame, HeadAngle, Transform
from av_localization.core.lens import Lens
from av_localization.errors import InputError
from av_localization.vision.sight import Sight
from av_tracker.core.head_motion import HeadMotion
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
    delay: float | None = None
    """How late the pictures are, if the head's turns have shown it."""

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
    """Refuses a recording whose pictures contradict the camera's roll or the head's motion."""
    rig = recording.rig
    if rig.array is None:
        raise InputError("The rig has no `array`, so there is nothing to match faces to. Describe it first.")
    # The rig may be wrong, so the sound must not decide where the sight stage looks or reads lips.
    thorough = Settings(models_folder=settings.models_folder, sight=SightSettings(search_hz=10.0))
    assembler, poses = BlockAssembler(rig.array, settings), PoseHistory(rig, settings.frames)
    hearing, sight, motion = OnsetStage(rig, thorough), Sight(Rig(), thorough), HeadMotion(LONGEST_S)
    locating = DelayStage(rig, settings) if rig.sound_map or not rig.camera.pose else None
    seen, unposed = Observations(rig), deque[SightEvidence]()

    def note_poses(until: float) -> None:
        while unposed and unposed[0].time <= until:
            evidence = unposed.popleft()
            _, camera = seen.poses[evidence.time] = poses.array(evidence.time), poses.camera(evidence.time)
            if camera and not rig.sound_map:
                motion.take(evidence.time, camera, [evidence])

    for item in recording.inputs():
        if item.time > LONGEST_S:
            break
        if isinstance(item, AudioChunk):
            for block in assembler.push(item):
                seen.sounds.append(hearing.process(block))
                seen.located += [locating.process(block)] if locating else []
        elif isinstance(item, HeadAngle | Transform):
            poses.add(item)
        elif isinstance(item, Frame):
            if not rig.sound_map and (camera := poses.camera(item.time)):
                sight.orient(camera)
            evidence = sight.process(item)
            if isinstance(evidence, FaceEvidence) and (
                not seen.sights or evidence.time > seen.sights[-1].time
            ):
                seen.sights.append(evidence)
                unposed.append(evidence)
            note_poses(item.time - _POSE_LAG_S)
    note_poses(np.inf)
    if fault := (sight.rotation_fault if seen.camera_is_known else "") or motion.disagreement:
        raise InputError(fault)
    if not seen.sights:
        absent = "The recording has no pictures. Record the camera as well as the microphones."
        raise InputError(next(iter(sight.faults), absent))
    # Pictures from before it was known which way is up have other pixels.
    seen.sights = [each for each in seen.sights if each.lens == seen.lens]
    if not seen.paths():
        raise InputError("No face was seen for long enough. Record someone who faces the camera and talks.")
    seen.delay = motion.delay
    return seen
