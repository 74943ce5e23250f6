"""Runs a LiteRT network on a square cut out of a picture."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from av_localization.core.geometry import Array
from av_localization.models import Model, model_bytes

# The crops are too small to gain from threads, which spin while idle.
cv2.setNumThreads(0)
_GAMMAS = np.clip(np.log(0.35) / np.log(np.arange(1, 257) / 257), 0.4, 1)
"""For each brightness of a crop's middle, the exponent that lifts it to where the networks see best."""


def cut_out(image: Array, centre: Array, size: float, side: int) -> tuple[Array, Array]:
    """The square of `size` pixels about `centre`, resampled to `side`, and its (2, 3) map to the picture."""
    step = size / side
    left, top = centre - step * (side - 1) / 2
    to_picture = np.array([[step, 0, left], [0, step, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_picture, (side, side), flags=flags), to_picture


@contextmanager
def _without_stderr() -> Iterator[None]:
    """LiteRT announces its delegate from C++, and has no setting for its log. Its errors are exceptions."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


class Network:
    def __init__(self, model: Model, folder: str, darkest: float) -> None:
        """The network expects RGB from `darkest` to 1."""
        self._interpreter = Interpreter(model_content=model_bytes(model, folder), num_threads=1)
        with _without_stderr():
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self.side = int(self._interpreter.get_input_details()[0]["shape"][1])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        curves = np.linspace(0, 1, 256) ** _GAMMAS[:, None]
        self._levels = (darkest + (1 - darkest) * curves).astype(np.float32)

    def run(self, crop: Array) -> list[Array]:
        """The outputs for a BGR crop of `side` pixels each way."""
        middle = slice(self.side // 4, -self.side // 4, 4)
        brightness = round(sum(cv2.mean(crop[middle, middle])) / 3)
        pixels = cv2.LUT(cv2.cvtColor(crop, cv2.COLOR_BGR2RGB), self._levels[brightness])
        self._interpreter.set_tensor(self._input, pixels[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


def grey_patch(image: Array, centre: Array, size: float, side: int) -> Array:
    """As `cut_out`, but sampled twice as finely and then averaged, so that fine detail does not alias."""
    crop = cv2.cvtColor(cut_out(image, centre, size, 2 * side)[0], cv2.COLOR_BGR2GRAY)
    return cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
