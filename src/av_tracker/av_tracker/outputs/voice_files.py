"""Each person's voice as a WAV file on the recording's time line."""

import struct
from pathlib import Path

from av_localization.audio.block import RATE, STEP_S, Block
from av_localization.audio.pcm import PcmFormat
from av_localization.rig import MicrophoneArray
from av_tracker.estimates import Estimate
from av_tracker.pipeline import Product
from av_tracker.voices.separator import Separator, VoiceChunk
from av_tracker.voices.settings import VoiceSettings

PCM = PcmFormat(1, RATE, "S16LE")
_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")


class VoiceFiles:
    """`<track id>.wav` in a new folder, each as long as the sound.

    Silence is skipped rather than written, which no sound library can do. A voice then costs time, and on
    most file systems space, only for as long as it speaks.
    """

    def __init__(self, folder: Path, array: MicrophoneArray, settings: VoiceSettings) -> None:
        folder.mkdir()
        self._folder, self._separator = folder, Separator(array, settings)
        self._length = 0

    def take(self, product: Product) -> None:
        if isinstance(product, Block):
            self._separator.hear(product)
            if product.present.any():
                first = round((product.time - STEP_S / 2) * RATE)
                self._length = first + len(product.present) - int(product.present[::-1].argmax())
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
