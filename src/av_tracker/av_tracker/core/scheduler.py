"""Orders evidence and poses by stamp and drives the filter, live and offline alike."""

import math
from collections import deque
from dataclasses import replace

from av_localization.audio.block import STEP_S
from av_localization.config.rig import Rig
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.inputs import HeadAngle, RobotSpeaking, Transform
from av_localization.core.lens import Lens
from av_localization.core.time import REWIND_S, went_back
from av_tracker.core.agreement import Agreement
from av_tracker.core.estimates import Estimate, Head
from av_tracker.core.filter import Scan, View, make_filter
from av_tracker.core.head_motion import HeadMotion
from av_tracker.core.settings import Settings
from av_tracker.tf.poses import PoseHistory

Measurement = SoundEvidence | SightEvidence | Transform | HeadAngle | RobotSpeaking

SOUND_TIMEOUT_S = 0.5
"""Sight takes over after this much of it has come without any sound."""
OLDEST_VIEW_S = 1.0
ECHO_S = 0.3
"""How long the robot's own voice rings on in the room."""
NO_CAMERA_POSE = (
    "Nothing says where the camera is, so faces cannot be matched with voices. Give "
    "camera.position and camera.rpy_deg in the rig, or run `avtrack calibrate`."
)

_HALF_STEP = STEP_S / 2
_LONGEST_TIMEOUT_S = 2.0
_CATCH_UP_S = 5.0
_MAX_FILLED_STEPS = 100
_MAX_QUEUED = 64


class Scheduler:
    """Sound sets the pace and is never held up. Without sound, sight does.

    A step at time t takes the pictures up to t + 0.05 s, as the block of sound does. When time goes back, as
    in a looped bag, a new filter starts.
    """

    def __init__(self, rig: Rig, settings: Settings) -> None:
        self._rig, self._settings = rig, settings
        self.filter = make_filter(rig, settings)
        self.poses = PoseHistory(rig, settings.frames)
        self.time: float | None = None
        """That of the latest step."""
        self._sights: deque[SightEvidence] = deque(maxlen=_MAX_QUEUED)
        self._speech: deque[RobotSpeaking] = deque(maxlen=_MAX_QUEUED)
        self._last_sound = self._last_sight = -math.inf
        self._without_sound_s = 0.0 if rig.array else math.inf
        self._timeout_s = SOUND_TIMEOUT_S
        self._agreement: Agreement | None = None
        self.motion = HeadMotion(self.poses)
        self._lens: Lens | None = None

    @property
    def faults(self) -> list[str]:
        """What is wrong now, each as one line with its remedy."""
        if self.time is None:
            return []
        # Where the poses are known to be missing, the picture's disagreement with them is no news.
        faults = self.poses.faults(self.time) or self.motion.faults
        faults += self.poses.joints.faults if self.poses.moved_by_joints else []
        faults += self._agreement.faults if self._agreement else []
        if self._lens and self._rig.array and not (self._rig.sound_map or self.poses.camera(self.time)):
            faults.append(NO_CAMERA_POSE)
        if len(self._sights) == _MAX_QUEUED:
            faults.append(
                f"The camera's stamps are {abs(self._last_sight - self.time):.0f} s away from the sound's, "
                "so pictures are not used. Put both drivers on one clock, or set camera.delay_s."
            )
        return faults

    def push(self, measurement: Measurement) -> list[Estimate]:
        if isinstance(measurement, SoundEvidence):
            return self._take_sound(measurement)
        if isinstance(measurement, SightEvidence):
            return self._take_sight(measurement)
        if isinstance(measurement, RobotSpeaking):
            self._note_speech(measurement)
        else:
            self.poses.add(measurement)
        return []

    def _advance(self, time: float) -> list[Estimate]:
        """Take the steps up to `time`, without sound. Of a long wait, only the start is taken."""
        estimates: list[Estimate] = []
        if self.time is not None:
            start, due = self.time, math.floor((time - self.time) / STEP_S + 1e-4)
            for step in [*range(1, min(due, _MAX_FILLED_STEPS)), due] if due > 0 else []:
                estimates += self._step(round(start + step * STEP_S, 6), None)
        return estimates

    def finish(self) -> list[Estimate]:
        estimates = (
            self._advance(self._last_sight + _HALF_STEP) if self._without_sound_s > self._timeout_s else []
        )
        return estimates + self._in_camera_pixels(self.filter.finish())

    def _take_sound(self, sound: SoundEvidence) -> list[Estimate]:
        behind = 0.0 if self.time is None else self.time - sound.time
        if went_back(sound.time, self._last_sound) or behind > _CATCH_UP_S:
            self._rewind(sound.time)
        without_sound_s, self._last_sound, self._without_sound_s = self._without_sound_s, sound.time, 0.0
        if self.time is not None and sound.time < self.time + _HALF_STEP:
            # Sight has taken this step already. The sound comes in long chunks, or late: wait longer for it.
            self._timeout_s = min(max(self._timeout_s, without_sound_s + SOUND_TIMEOUT_S), _LONGEST_TIMEOUT_S)
            return []
        return self._advance(sound.time - _HALF_STEP) + self._step(sound.time, sound)

    def _take_sight(self, sight: SightEvidence) -> list[Estimate]:
        # Measured on the camera's own stamps, so that a camera on another clock cannot seize the pace.
        elapsed = sight.time - self._last_sight
        rewound = went_back(sight.time, self._last_sight)
        if elapsed > 0 or rewound:
            self._last_sight = sight.time
            self._without_sound_s += min(max(elapsed, 0.0), SOUND_TIMEOUT_S / 2)
        if self._without_sound_s <= self._timeout_s:
            self._sights.append(sight)
            return []
        if rewound:
            self._rewind(sight.time)
        self._sights.append(sight)
        if self.time is None:
            first = min(seen.time for seen in self._sights if seen.time > sight.time - 3 * OLDEST_VIEW_S)
            self.time = (round(first / STEP_S) - 1) * STEP_S
        return self._advance(sight.time - _HALF_STEP)

    def _rewind(self, time: float) -> None:
        self.filter = make_filter(self._rig, self._settings)
        self.poses.rewind(time)
        self.motion = HeadMotion(self.poses)
        self.time, self._last_sound = None, -math.inf
        self._sights = deque((s for s in self._sights if abs(s.time - time) < REWIND_S), _MAX_QUEUED)
        if self._speech and went_back(time, self._speech[-1].time):
            self._speech.clear()

    def _step(self, time: float, sound: SoundEvidence | None) -> list[Estimate]:
        self.time = time
        due = [s for s in self._sights if time - OLDEST_VIEW_S < s.time <= time + _HALF_STEP + 1e-4]
        if due:
            newest = max(sight.time for sight in due)
            self._sights = deque((s for s in self._sights if s.time > newest), _MAX_QUEUED)
        due.sort(key=lambda sight: sight.time)
        self._lens = due[-1].lens if due else self._lens
        if sound:
            self.motion.hear(sound)
        array, camera = self.poses.array(time), self.poses.camera(time)
        if camera and self._lens and self._settings.frames.check_motion:
            self.motion.take(time, camera, due)
        due = [] if self.motion.pictures_mislead else due
        late = self.motion.correction
        views = tuple(View(sight, self.poses.camera(sight.time - late)) for sight in due if sight.usable)
        scan = Scan(time, array, camera, sound, views, self._robot_speaks(time))
        if views and not self._agreement:
            self._agreement = Agreement(self._rig)
        if self._agreement:
            self._agreement.take(scan)
        return self._in_camera_pixels(self.filter.step(scan))

    def _in_camera_pixels(self, estimate: Estimate | None) -> list[Estimate]:
        """The filter's heads are in the upright picture."""
        if estimate and (lens := self._lens) and lens.turns:
            estimate = replace(estimate, heads=tuple(_unturned(head, lens) for head in estimate.heads))
        return [estimate] if estimate else []

    def _note_speech(self, measurement: RobotSpeaking) -> None:
        if self._speech and went_back(measurement.time, self._speech[-1].time):
            self._speech.clear()
        if not self._speech or measurement.speaking != self._speech[-1].speaking:
            self._speech.append(measurement)

    def _robot_speaks(self, time: float) -> bool:
        """Whether the robot's voice, or its echo, is in the block of sound at `time`."""
        for change in reversed(self._speech):
            if change.time <= time + _HALF_STEP and change.speaking:
                return True
            if change.time <= time - _HALF_STEP - ECHO_S:
                break
        return False


def _unturned(head: Head, lens: Lens) -> Head:
    size = (head.height, head.width) if lens.turns % 2 else (head.width, head.height)
    return Head(head.time, *lens.unturned(head.u, head.v), *size)
