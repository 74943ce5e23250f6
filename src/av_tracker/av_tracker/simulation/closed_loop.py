"""The simulated head, the tracker and the attention in one process, without ROS, as fast as they can go."""

from collections.abc import Iterator

from av_tracker.attention.gaze import Gaze
from av_tracker.attention.motion import TICK_S
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.pipeline import Pipeline, Product
from av_tracker.simulation.head import JOINTS, SimulatedHead


def close_the_loop(head: SimulatedHead, settings: Settings) -> Iterator[list[Product]]:
    """The products of each step of the head, to the end of its scene. A step is also the gaze's tick."""
    pipeline, gaze = Pipeline(head.world.scene.recorded_rig, settings), Gaze(settings.attention)
    names = JOINTS[: len(settings.attention.joints)]
    while head.time < head.world.scene.duration_s:
        products = [product for item in head.step() for product in pipeline.push(item)]
        gaze.control.feedback.add(head.time, head.angles[: len(names)].tolist(), head.time)
        for product in products:
            if isinstance(product, Estimate):
                gaze.attend(product)
        if (path := gaze.command(head.time)) is not None:
            if settings.attention.controller == "trajectory":
                head.follow(names, [head.time + tick * TICK_S for tick in range(len(path))], path)
            else:
                head.command(dict(zip(names, path[1], strict=True)))
        yield products
