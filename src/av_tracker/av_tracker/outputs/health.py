"""How well the sensors delivered over a whole run."""

import logging
import math

import numpy as np

from av_localization.audio.block import BLOCK_SAMPLES, RATE, Block
from av_localization.inputs import Frame
from av_localization.rig import Rig
from av_tracker.pipeline import Product

_MOST_WARNINGS = 50


class Health(logging.Handler):
    """Also collects the warnings that are logged until it is closed."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        logging.getLogger().addHandler(self)
        self.warnings: list[str] = []
        self._energy, self._used = np.zeros(1), np.zeros(1)
        self._blocks = self._samples = self._frames = 0
        self._first_frame, self._camera = math.nan, "None"

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self.warnings and len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(record.getMessage())

    def take(self, product: Product) -> None:
        if isinstance(product, Block):
            self._energy = self._energy + np.einsum("mn,mn->m", product.samples, product.samples)
            self._used = self._used + product.healthy
            self._blocks += 1
            self._samples += int(product.present.sum())
        elif isinstance(product, Frame):
            self._first_frame = self._first_frame if self._frames else product.time
            rate = self._frames / max(product.time - self._first_frame, 1e-3)
            self._frames += 1
            self._camera = f"{product.lens.width} x {product.lens.height}, {rate:.1f} pictures a second"

    def close(self) -> None:
        logging.getLogger().removeHandler(self)
        super().close()

    def summary(self, rig: Rig, duration: float) -> dict[str, str]:
        """A line of text for each input."""
        lost = max(duration - (self._samples + BLOCK_SAMPLES) / RATE, 0)
        lines = {
            "Camera": self._camera,
            "Sound": f"{self._samples / RATE:.1f} s, {lost:.1f} s missing" if self._samples else "None",
        }
        if rig.array and self._samples:
            for channel, energy, used in zip(rig.array.channels, self._energy, self._used, strict=True):
                level = f"{10 * math.log10(energy / self._samples):.0f} dBFS" if energy > 0 else "Silent"
                lines[f"Channel {channel}"] = f"{level}, fit for use {used / self._blocks:.0%} of the time"
        return lines
