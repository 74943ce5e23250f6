"""A camera pose to keep, with Gatica-Perez's map from the position of a sound to the talker's head."""

from dataclasses import replace

import numpy as np

from av_localization.config.rig import Rig, SoundMap
from av_localization.core.geometry import normalised
from av_localization.errors import InputError
from av_tracker.calibration.camera_fit import AGREEING, LEAST_TRAVEL, fit_camera
from av_tracker.calibration.matching import Resolution
from av_tracker.calibration.observations import Observations

HEAD_HEIGHT = 1.45
"""From crown to chin, in `Face.width`s."""
MOST_EXAMPLES = 600


def learn_camera(seen: Observations) -> Rig:
    """Refuses a talker who hardly moved: the fit then holds only for that one place."""
    fit = fit_camera(seen)
    extents = [path.extents for path in fit.pairs.paths]
    low, high = np.percentile(fit.pairs.follow(extents, fit.delay)[:, 0], [5, 95])
    if high - low < LEAST_TRAVEL * seen.lens.width:
        raise InputError(
            "The talker hardly moved in the picture, so the camera cannot be placed. "
            "Record someone who talks while walking through the whole view."
        )
    assert seen.rig.array and fit.rig.array
    metric, rows = Resolution(seen.rig.array).metric, []
    for index, (block, voice) in enumerate(zip(fit.pairs.blocks, fit.pairs.peaks, strict=True)):
        if len((located := seen.located[block]).position):
            clear = located.position_score >= np.median(located.position_score)
            clear &= np.linalg.norm((normalised(located.position) - voice) @ metric, axis=1) < AGREEING
            found = zip(located.position_offset[clear], located.position[clear], strict=True)
            rows += [(index, located.time + float(offset), *position) for offset, position in found]
    if not rows:
        return fit.rig
    table = np.array(rows)[np.unique(np.linspace(0, len(rows) - 1, MOST_EXAMPLES).astype(int))]
    examples = replace(fit.pairs[table[:, 0].astype(int)], times=table[:, 1])
    flip = 1 if fit.rig.array == seen.rig.array else np.array([1, -1, -1])
    sound_map = SoundMap(
        picture_size=(seen.lens.width, seen.lens.height),
        positions=(table[:, 2:] * flip).round(2).tolist(),
        heads=(examples.follow(extents, fit.delay) * (1, 1, HEAD_HEIGHT)).round(1).tolist(),
    )
    return fit.rig.model_copy(update={"sound_map": sound_map})
