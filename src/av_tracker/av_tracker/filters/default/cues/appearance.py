"""Whether two looks are one person's. A change of light moves every patch alike, and is allowed for."""

import math
from dataclasses import dataclass
from operator import mul
from statistics import fmean, median

import numpy as np

from av_localization.core.evidence import COLOUR_PATCHES, TEXTURE_BANDS
from av_localization.core.geometry import Array
from av_tracker.filters.default.parameters import Parameters

_AXES = np.array([[1, 1, 1] / np.sqrt(3), [-1, 0, 1] / np.sqrt(2), [-1, 2, -1] / np.sqrt(6)]).T
"""From log BGR to brightness and two hues."""
_PARTS = np.repeat(np.eye(3), [1, 3, 4], axis=1)
"""Takes the patches to hair, skin and clothes."""
_SCALES, _HUE, _TEXTURE = (0.2, 0.2, 0.2, 0.3), 0.04, 0.22
"""A middling difference: of brightness in each of those and in the light, of hue, and of texture."""
_MEMORY = 45


@dataclass(frozen=True, eq=False)
class Appearance:
    """Means over some looks; NaN for what has not been seen."""

    colours: Array
    textures: Array
    looks: int

    @staticmethod
    def of(colours: Array, textures: Array) -> "Appearance":
        """From one face's rows of `FaceEvidence`."""
        return Appearance(colours @ _AXES, textures, int(np.isfinite(colours).any()))

    def with_look(self, look: "Appearance") -> "Appearance":
        if not look.looks:
            return self
        looks = min(self.looks + look.looks, _MEMORY)
        pairs = (self.colours, look.colours), (self.textures, look.textures)
        colours, textures = (np.where(np.isnan(a + b), np.fmax(a, b), a + (b - a) / looks) for a, b in pairs)
        return Appearance(colours, textures, looks)


NO_LOOK = Appearance(np.full((COLOUR_PATCHES, 3), np.nan), np.full((TEXTURE_BANDS, 2), np.nan), 0)


def features(a: Appearance, b: Appearance) -> list[float] | None:
    """A constant, and the logs of the differences against middling ones. None if they share too little."""
    differences, textures = a.colours - b.colours, np.abs(a.textures - b.textures)
    known, textures = np.isfinite(differences[:, 0]), textures[np.isfinite(textures)].tolist()
    differences, parts = differences[known], _PARTS[:, known]
    if len(differences) < 3 or not textures:
        return None
    light = [median(axis) for axis in differences.T.tolist()]
    sums = [*(parts @ np.abs(differences - light)).tolist(), map(abs, light)]
    sizes: list[float] = []
    for (brightness, *hues), count, scale in zip(
        sums, [*parts.sum(axis=1).tolist(), 1], _SCALES, strict=True
    ):
        sizes += (brightness / count / scale, fmean(hues) / count / _HUE) if count else (0.7, 0.7)
    return [1, *(math.log(size + 0.3) for size in [*sizes, fmean(textures) / _TEXTURE])]


def log_ratio(a: Appearance, b: Appearance, p: Parameters) -> float:
    """Of one person to two."""
    found = features(a, b) if a.looks and b.looks else None
    return 0.0 if found is None else sum(map(mul, found, p.same_person))
