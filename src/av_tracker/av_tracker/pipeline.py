"""The whole chain in one process: inputs in, estimates out."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from av_localization.audio.assembler import BlockAssembler
from av_localization.audio.block import Block
from av_localization.audio.interface import make_sound_stage
from av_localization.config.rig import Rig
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.inputs import AudioChunk, Frame, Input, Playback, Transform
from av_localization.core.time import is_due
from av_localization.vision.interface import ORIENT_EVERY_S
from av_tracker.core.estimates import Estimate
from av_tracker.core.scheduler import Measurement, Scheduler
from av_tracker.core.settings import Settings

if TYPE_CHECKING:
    from av_localization.vision.sight import Sight

BATCH_S = 1.0
"""A good `batch_s` for a recording."""
_MOST_PIXELS, _MOST_ITEMS = 10_000_000, 2000
_Item = Input | Block | SoundEvidence | SightEvidence
Product = Block | Frame | SoundEvidence | SightEvidence | Estimate
"""Everything that flows through the chain. Each output picks the kinds that it needs."""


class Pipeline:
    def __init__(self, rig: Rig, settings: Settings) -> None:
        self.rig, self.settings = rig, settings
        self.assembler = BlockAssembler(rig.array, settings) if rig.array else None
        self._sound = rig.array and make_sound_stage(rig, settings)
        self._sight: Sight | None = None
        self._oriented_at = -math.inf
        self.scheduler = Scheduler(rig, settings)

    @property
    def faults(self) -> list[str]:
        """What is wrong now, each as one line with its remedy. The nodes' diagnostics ask the same parts."""
        parts = self.assembler, self._sight, self.scheduler
        return [fault for part in parts if part for fault in part.faults]

    def push(self, item: Input | Block) -> Iterator[Product]:
        return self._track(self._see(self._hear([item])))

    def run(self, inputs: Iterable[Input], batch_s: float = 0.0) -> Iterator[Product]:
        """Everything that comes of inputs in stamp order, to their end.

        With `batch_s`, each stage does that much at a time. It then finds its code and tables in the
        processor's cache, which saves time. Products come that much later, and so does a camera's roll.
        """
        for batch in _batches(inputs, batch_s):
            yield from self._track(list(self._see(list(self._hear(batch)))))
        yield from self.scheduler.finish()

    def _hear(self, items: Iterable[_Item]) -> Iterator[_Item]:
        for item in items:
            if isinstance(item, AudioChunk):
                yield from self._hear(self.assembler.push(item) if self.assembler else ())
            elif isinstance(item, Playback):
                if self.assembler:
                    self.assembler.play(item)
            elif isinstance(item, Block) and self._sound:
                yield from (item, self._sound.process(item))
            else:
                yield item

    def _see(self, items: Iterable[_Item]) -> Iterator[_Item]:
        for item in items:
            yield item
            if isinstance(item, SoundEvidence) and self._sight:
                self._sight.cue(item)
            elif isinstance(item, Frame) and (sight := self._oriented_sight(item.time).process(item)):
                yield sight

    def _oriented_sight(self, time: float) -> "Sight":
        if self._sight is None:
            from av_localization.vision.sight import Sight  # Sound alone is spared OpenCV's memory.

            self._sight = Sight(self.rig, self.settings)
        if is_due(time, self._oriented_at, ORIENT_EVERY_S) and (camera := self.scheduler.poses.camera(time)):
            self._oriented_at = time
            self._sight.orient(camera)
        return self._sight

    def _track(self, items: Iterable[_Item]) -> Iterator[Product]:
        for item in items:
            if isinstance(item, Product):
                yield item
            if isinstance(item, Measurement):
                yield from self.scheduler.push(item)


def _batches(inputs: Iterable[Input], seconds: float) -> Iterator[list[Input]]:
    """Each spans that time, unless it is full before. They start small, as the poses come in."""
    batch: list[Input] = []
    pixels, span = 0, seconds / 100
    for item in inputs:
        batch.append(item)
        pixels += item.lens.width * item.lens.height if isinstance(item, Frame) else 0
        is_full = pixels > _MOST_PIXELS or len(batch) > _MOST_ITEMS
        if is_full or abs(item.time - batch[0].time) >= span or (isinstance(item, Transform) and item.static):
            yield batch
            batch, pixels, span = [], 0, min(1.5 * span, seconds)
    yield batch
