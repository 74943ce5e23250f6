"""The simulated head, the tracker and the attention in one process, without ROS, as fast as they can go."""

from collections.abc import Iterator

from av_tracker.attention.gaze import Gaze
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import Settings
from av_tracker.pipeline import Pipeline, Product
from av_tracker.simulation.head import JOINTS, SimulatedHead


def close_the_loop(head: SimulatedHead, settings: Settings) -> Iterator[list[Product]]:
    """The products of each step of the head, to the end of its scene. A step is also the gaze's tick."""
    pipeline, gaze = Pipeline(head.world.scene.recorded_rig, settings), Gaze(settings.attention)
    while head.time < head.world.scene.duration_s:
        products = [product for item in head.step() for product in pipeline.push(item)]
        gaze.feel(head.time, head.angles[: len(settings.attention.joints)])
        for product in products:
            if isinstance(product, Estimate):
                gaze.attend(product)
        if (command := gaze.command(head.time)) is not None:
            head.command(dict(zip(JOINTS, command, strict=False)))
        yield products
