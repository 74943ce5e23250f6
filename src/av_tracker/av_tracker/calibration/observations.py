"""One pass over a recording that keeps what calibration needs: the sounds, and each face's path."""

import heapq
from collections import defaultdict, deque
from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.stats import rankdata

from av_localization.audio.assembler import BlockAssembler
from av_localization.audio.block import Block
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
from av_tracker.calibration.channel_order import check_channel_order
from av_tracker.core.head_motion import HeadMotion
from av_tracker.core.settings import Settings
from av_tracker.recordings.protocol import Recording
from av_tracker.tf.poses import PoseHistory

LONGEST_S = 120.0
"""No more of a recording is read. More would add time but no accuracy."""
SHORTEST_PATH_S = 1.0
_LIPS_PICTURES = 7
"""Half a second."""
_POSE_LAG_S = 0.3
_BLOCKS_KEPT = 30


@dataclass(frozen=True, eq=False)
class FacePath:
    """One face, in every picture in which it was followed."""

    times: Array
    extents: Array
    """(N, 3) u, v and width."""
    mouth_changes: Array

    def at(self, times: Array, values: Array) -> Array:
        """Values (N, K) that go with `self.times`, at other times; beyond the ends they stay as they are."""
        return np.column_stack([np.interp(times, self.times, column) for column in values.T])

    def covers(self, times: Array) -> Array:
        return (times >= self.times[0]) & (times <= self.times[-1])

    def talking(self, times: Array) -> Array:
        """How much the mouth moves at these times, as a rank from -1 to 1; 0 if it could not be read."""
        read = np.isfinite(self.mouth_changes)
        if read.mean() < 0.5 or not len(times):
            return np.zeros(len(times))
        change = np.interp(
            times, self.times[read], uniform_filter1d(self.mouth_changes[read], _LIPS_PICTURES)
        )
        return (2 * rankdata(change) - 1) / len(times) - 1


@dataclass(eq=False)
class Observations:
    rig: Rig
    sounds: list[OnsetEvidence] = field(default_factory=list)
    """From the default sound stage."""
    located: list[DelayEvidence] = field(default_factory=list)
    """The same blocks from Gatica-Perez's, if a sound map is to be made."""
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
            # A head that only its body has shown is placed too roughly.
            for face in (face for face in sight.faces if face.score):
                rows[face.id].append((sight.time, *face.extent, face.mouth_change))
        tables = [np.array(r) for r in rows.values() if r[-1][0] - r[0][0] >= SHORTEST_PATH_S]
        return [FacePath(t[:, 0], np.column_stack([t[:, 1:3], _steadied(t[:, 3])]), t[:, 4]) for t in tables]


def _steadied(widths: Array) -> Array:
    """Over about two seconds. A fit to jittering widths would move the camera to where they matter least."""
    return gaussian_filter1d(widths, 12, mode="reflect")


def observe(recording: Recording, settings: Settings, for_sound_map: bool = True) -> Observations:
    """Refuses a recording that contradicts the camera's roll, the head's motion or the order of channels."""
    rig = recording.rig
    if rig.array is None:
        raise InputError("The rig has no `array`, so there is nothing to match faces to. Describe it first.")
    # The rig may be wrong, so the sound must not decide where the sight stage looks or reads lips.
    thorough = Settings(
        models_folder=settings.models_folder, sight=SightSettings(rate_hz=15.0, search_hz=10.0)
    )
    assembler, poses = BlockAssembler(rig.array, settings), PoseHistory(rig, settings.frames)
    hearing, sight, motion = OnsetStage(rig, thorough), Sight(Rig(), thorough), HeadMotion(memory_s=LONGEST_S)
    locating = DelayStage(rig, settings) if for_sound_map and (rig.sound_map or not rig.camera.pose) else None
    seen, unposed = Observations(rig), deque[SightEvidence]()
    loudest: list[tuple[float, int, Block]] = []

    def note_poses(until: float) -> None:
        while unposed and unposed[0].time <= until:
            evidence = unposed.popleft()
            array, camera = seen.poses[evidence.time] = (
                poses.array(evidence.time),
                poses.camera(evidence.time),
            )
            # A level camera on the head turns as the array does, wherever it looks.
            motion.take(evidence.time, camera or array, [evidence])

    for item in recording.inputs():
        if item.time > LONGEST_S:
            break
        if isinstance(item, AudioChunk):
            for block in assembler.push(item):
                seen.sounds.append(hearing.process(block))
                if block.healthy.all() and block.present.all():
                    heapq.heappush(loudest, (float(np.diff(block.samples[0]).var()), len(seen.sounds), block))
                    if len(loudest) > _BLOCKS_KEPT:
                        heapq.heappop(loudest)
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
    check_channel_order(rig.array, [block for *_, block in loudest])
    disagreement = motion.disagreement if settings.frames.check_motion else ""
    if seen.camera_is_known and (fault := sight.rotation_fault or disagreement):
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
