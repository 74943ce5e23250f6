"""Whether a recording bears out its rig: voices must come from faces, and at the same time."""

import math

import numpy as np

from av_localization.config.rig import Rig
from av_localization.errors import InputError
from av_tracker.calibration.array import learn_array
from av_tracker.calibration.channel_order import SwappedChannelsError
from av_tracker.calibration.observations import observe
from av_tracker.core.agreement import DISAGREEMENT
from av_tracker.core.head_motion import NOTICEABLE_DELAY_S
from av_tracker.core.settings import Settings
from av_tracker.recordings.protocol import Recording

TURNED = math.radians(8)


def check_rig(recording: Recording, settings: Settings) -> list[str]:
    """The faults, for a recording with sound and a camera whose pose is known."""
    try:
        seen = observe(recording, settings, for_sound_map=False)
        learnt, _ = learn_array(seen)
    except InputError as error:
        return [str(error)] if isinstance(error, SwappedChannelsError) else []
    # Where the head's turns time the picture, the tracker has reported that already.
    return _differences(recording.rig, learnt, with_delay=seen.delay is None)


def _differences(given: Rig, learnt: Rig, with_delay: bool) -> list[str]:
    assert given.array and learnt.array
    faults = []
    old, new = given.array.offsets[:, :2], learnt.array.offsets[:, :2]
    if np.linalg.norm(new - old) > TURNED * np.linalg.norm(old):
        faults.append(DISAGREEMENT)
    if with_delay and abs(learnt.camera.delay_s - given.camera.delay_s) > NOTICEABLE_DELAY_S:
        faults.append(
            f"The picture is {learnt.camera.delay_s:.2f} s late, but the rig says {given.camera.delay_s:g}. "
            "Set camera.delay_s, or run `avtrack calibrate`."
        )
    return faults
