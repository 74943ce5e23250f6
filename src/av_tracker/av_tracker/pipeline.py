"""The whole chain in one process: inputs in, estimates out."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from av_localization.audio.assembler import BlockAssembler
from av_localization.audio.block import Block
from av_localization.audio.interface import make_sound_stage
from av_localization.config.rig import Rig
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.inputs import AudioChunk, Frame, Input, Playback
from av_localization.core.time import is_due
from av_localization.vision.interface import ORIENT_EVERY_S
from av_tracker.core.estimates import Estimate
from av_tracker.core.scheduler import Scheduler
from av_tracker.core.settings import Settings

if TYPE_CHECKING:
    from av_localization.vision.sight import Sight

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
        if isinstance(item, AudioChunk):
            for block in self.assembler.push(item) if self.assembler else ():
                yield from self._process_block(block)
        elif isinstance(item, Playback):
            if self.assembler:
                self.assembler.play(item)
        elif isinstance(item, Block):
            yield from self._process_block(item)
        elif isinstance(item, Frame):
            yield from self._process_frame(item)
        else:
            yield from self.scheduler.push(item)

    def _process_block(self, block: Block) -> Iterator[Product]:
        assert self._sound
        sound = self._sound.process(block)
        if self._sight:
            self._sight.cue(sound)
        yield block
        yield sound
        yield from self.scheduler.push(sound)

    def _process_frame(self, frame: Frame) -> Iterator[Product]:
        if self._sight is None:
            from av_localization.vision.sight import Sight  # Sound alone is spared OpenCV's memory.

            self._sight = Sight(self.rig, self.settings)
        if is_due(frame.time, self._oriented_at, ORIENT_EVERY_S):
            self._oriented_at = frame.time
            if camera := self.scheduler.poses.camera(frame.time):
                self._sight.orient(camera)
        yield frame
        if sight := self._sight.process(frame):
            yield sight
            yield from self.scheduler.push(sight)

    def run(self, inputs: Iterable[Input]) -> Iterator[Product]:
        """Everything that comes of inputs in stamp order, to their end."""
        for item in inputs:
            yield from self.push(item)
        yield from self.scheduler.finish()
