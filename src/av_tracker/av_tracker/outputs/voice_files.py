"""Each person's voice as a WAV file on the recording's time line."""

import struct
from pathlib import Path

from av_localization.audio.block import RATE, STEP_S, Block
from av_localization.config.rig import MicrophoneArray
from av_tracker.core.estimates import Estimate
from av_tracker.core.settings import VoiceSettings
from av_tracker.pipeline import Product
from av_tracker.voices.separator import PCM, Separator, VoiceChunk

_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")


class VoiceFiles:
    """`<track id>.wav` in a new folder, each as long as the sound, which `duration` tells to the sample.

    Silence is skipped rather than written, which no sound library can do. A voice then costs time, and on
    most file systems space, only for as long as it speaks.
    """

    def __init__(
        self, folder: Path, array: MicrophoneArray, settings: VoiceSettings, duration: float
    ) -> None:
        folder.mkdir()
        self._folder, self._separator = folder, Separator(array, settings)
        self._duration, self._length = duration, 0

    def take(self, product: Product) -> None:
        if isinstance(product, Block):
            self._separator.hear(product)
            # The sound may go on for up to a step after the last whole block.
            end = product.time + STEP_S / 2
            self._length = round(RATE * (self._duration if abs(self._duration - end) <= STEP_S else end))
        elif isinstance(product, Estimate):
            for chunk in self._separator.follow(product):
                self._write(chunk)

    def _write(self, chunk: VoiceChunk) -> None:
        path, first = self._folder / f"{chunk.track_id}.wav", round(chunk.time * RATE)
        path.touch()
        with path.open("r+b") as file:
            file.seek(_HEADER.size + max(first, 0) * PCM.frame_bytes)
            file.write(PCM.encode(chunk.samples[max(-first, 0) :]))

    def close(self) -> None:
        size, width = self._length * PCM.frame_bytes, PCM.frame_bytes
        mono_pcm = 16, 1, 1, RATE, RATE * width, width, 8 * width
        header = _HEADER.pack(b"RIFF", _HEADER.size - 8 + size, b"WAVEfmt ", *mono_pcm, b"data", size)
        for path in self._folder.iterdir():
            with path.open("r+b") as file:
                file.write(header)
                file.truncate(_HEADER.size + size)
