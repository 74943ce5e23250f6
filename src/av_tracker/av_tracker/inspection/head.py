"""Stops a pass over a recording whose head poses have turned out to be wrong."""

from collections.abc import Iterable, Iterator

from av_localization.core.inputs import Input
from av_localization.errors import InputError
from av_tracker.core.settings import Settings
from av_tracker.pipeline import BATCH_S, Pipeline, Product
from av_tracker.tf.joints import Scales

_PAST_DOUBT = 120
"""Fits, or half a minute of turning. A recording with fewer is judged at its end."""


class WrongScalesError(Exception):
    """The recording is to be read again from its start, with these scales."""

    def __init__(self, scales: Scales, faults: list[str]) -> None:
        self.scales, self.faults = scales, faults


def with_right_poses(pipeline: Pipeline, inputs: Iterable[Input], tried: set[Scales]) -> Iterator[Product]:
    """The pipeline's products. Scales that were `tried` before hold only from where they are found."""
    scheduler, joints = pipeline.scheduler, pipeline.scheduler.poses.joints
    for product in pipeline.run(inputs, BATCH_S):
        if joints.scales not in tried and scheduler.poses.moved_by_joints:
            tried.add(joints.scales)
            raise WrongScalesError(joints.scales, joints.faults)
        if scheduler.motion.refutations > _PAST_DOUBT:
            break
        yield product
    if scheduler.motion.refutations > 0:
        raise InputError(
            f"{scheduler.motion.refuted_by} To track as it is, use --set frames.check_motion=false."
        )


def with_scales(settings: Settings, scales: Scales) -> Settings:
    frames = settings.frames.model_copy(update={"joint_scale": scales[0], "tilt_scale": scales[1]})
    return settings.model_copy(update={"frames": frames})
