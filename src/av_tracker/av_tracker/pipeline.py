"""The whole chain in one process: inputs in, estimates out."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from av_localization.audio.assembler import BlockAssembler
from av_localization.audio.block import Block
from av_localization.audio.interface import make_sound_stage
from av_localization.config.rig import Rig
from av_localization.core.evidence import SightEvidence, SoundEvidence
from av_localization.core.inputs import AudioChunk, Frame, Input
from av_localization.vision.interface import SightStage, make_sight_stage
from av_tracker.core.estimates import Estimate
from av_tracker.core.scheduler import Scheduler
from av_tracker.core.settings import Settings

Product = Block | Frame | SoundEvidence | SightEvidence | Estimate
"""Everything that flows through the chain. Each output picks the kinds that it needs."""


class Pipeline:
    def __init__(self, rig: Rig, settings: Settings) -> None:
        self._rig, self._settings = rig, settings
        self.assembler = rig.array and BlockAssembler(rig.array, settings)
        self._sound = rig.array and make_sound_stage(rig, settings)
        self.scheduler = Scheduler(rig, settings)
        self._seeing = False

    @cached_property
    def _sight(self) -> SightStage:
        return make_sight_stage(self._rig, self._settings)

    def push(self, item: Input) -> Iterator[Product]:
        if isinstance(item, AudioChunk):
            if self.assembler and self._sound:
                for block in self.assembler.push(item):
                    sound = self._sound.process(block)
                    if self._seeing:
                        self._sight.cue(sound)
                    yield block
                    yield sound
                    yield from self.scheduler.push(sound)
        elif isinstance(item, Frame):
            self._seeing = True
            yield item
            if sight := self._sight.process(item):
                yield sight
                yield from self.scheduler.push(sight)
        else:
            yield from self.scheduler.push(item)

    def run(self, inputs: Iterable[Input]) -> Iterator[Product]:
        """Everything that comes of inputs in stamp order, to their end."""
        for item in inputs:
            yield from self.push(item)
        yield from self.scheduler.finish()
