"""Lets a recording be tracked although its rig, such as a preset, does not say where the camera is."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from av_localization.config.rig import Rig
from av_localization.core.inputs import Frame, Input, Transform
from av_localization.errors import InputError
from av_tracker.core.settings import Settings
from av_tracker.recordings.protocol import Recording
from av_tracker.tf.poses import PoseHistory

_TF_WAIT_S = 3.0
_log = logging.getLogger(__name__)


def with_camera_pose(recording: Recording, settings: Settings) -> Recording:
    """The recording with a learnt rig, if it needs one and allows it. The log says which."""
    rig = recording.rig
    # A filter that works in the picture needs the sound map of a whole calibration.
    wanted = (
        settings.sight.learn_pose and not settings.needs_pixels and rig.array and len(recording.sources) == 2
    )
    if not wanted or rig.camera.pose or rig.sound_map or _tf_places_the_camera(recording, settings):
        return recording
    # Their optimiser would slow the start of every other run.
    from av_tracker.calibration.camera_fit import fit_camera
    from av_tracker.calibration.observations import observe

    try:
        learnt = fit_camera(observe(recording, settings, for_sound_map=False)).rig
    except InputError as error:
        _log.warning("The camera's pose cannot be learnt from this recording. %s", error)
        return recording
    assert learnt.camera.rpy_deg
    _log.warning(
        "The rig does not say where the camera is, so that was learnt from the recording first: it looks "
        "towards %d°%s, and voices are %.1f° from faces. `avtrack calibrate` makes a rig to keep.",
        round(learnt.camera.rpy_deg[2]),
        "" if learnt.array == rig.array else ", the array is upside down",
        learnt.camera.residual_deg,
        extra={"is_fault": False},
    )
    return Recalibrated(recording, learnt)


def _tf_places_the_camera(recording: Recording, settings: Settings) -> bool:
    poses = PoseHistory(recording.rig, settings.frames)
    for item in takewhile(lambda item: item.time < _TF_WAIT_S, recording.inputs()):
        if isinstance(item, Transform):
            poses.add(item)
    return poses.camera(0.0) is not None


class Recalibrated:
    """Pictures get the lens and the delay of another rig."""

    def __init__(self, recording: Recording, rig: Rig) -> None:
        self._recording, self.rig = recording, rig
        self.duration, self.epoch, self.sources = recording.duration, recording.epoch, recording.sources

    def inputs(self) -> Iterator[Input]:
        old, new = self._recording.rig.camera, self.rig.camera
        for item in self._recording.inputs():
            if not isinstance(item, Frame):
                yield item
            elif (time := item.time + old.delay_s - new.delay_s) >= 0:
                learnt = new.horizontal_fov_deg != old.horizontal_fov_deg
                yield replace(
                    item, time=time, lens=new.lens(item.lens.width, item.lens.height) if learnt else item.lens
                )
