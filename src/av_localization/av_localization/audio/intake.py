"""From chunks of any size to blocks."""

import numpy as np

from av_localization.audio.block import BLOCK_SAMPLES, STEP_S, Block
from av_localization.inputs import AudioChunk
from av_localization.rig import MicrophoneArray
from av_localization.settings import SensorSettings


class Intake:
    def __init__(self, array: MicrophoneArray, settings: SensorSettings) -> None:
        self._channels = list(array.channels)
        self._pending = np.zeros((len(self._channels), BLOCK_SAMPLES // 2), np.float32)
        self._origin: float | None = None
        self._count = 0

    def push(self, chunk: AudioChunk) -> list[Block]:
        if self._origin is None:
            self._origin = chunk.time
        self._pending = np.hstack([self._pending, chunk.samples.T[self._channels]])
        blocks = []
        while self._pending.shape[1] >= BLOCK_SAMPLES:
            samples, self._pending = np.hsplit(self._pending, [BLOCK_SAMPLES])
            present = np.arange(BLOCK_SAMPLES) >= (0 if self._count else BLOCK_SAMPLES // 2)
            time = self._origin + self._count * STEP_S
            blocks.append(Block(time, samples, present, np.ones(len(samples), bool)))
            self._count += 1
        return blocks
