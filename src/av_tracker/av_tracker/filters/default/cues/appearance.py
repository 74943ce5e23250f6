"""Whether two looks are one person's. A change of light moves every patch alike, and is allowed for."""

from dataclasses import dataclass, field

import numpy as np

from av_localization.core.evidence import COLOUR_PATCHES
from av_localization.core.geometry import Array
from av_tracker.filters.default.parameters import Parameters

_AXES = np.array([[1, 1, 1] / np.sqrt(3), [-1, 0, 1] / np.sqrt(2), [-1, 2, -1] / np.sqrt(6)]).T
"""From log BGR to brightness and two hues."""
_PARTS = np.repeat(np.eye(3), [1, 3, 4], axis=1)
"""Takes the patches to hair, skin and clothes."""
_SCALES = np.array([(0.2, 0.04)] * 3 + [(0.3, 0.04)])
"""A middling difference of brightness and of hue in each of those, and in the light."""
_MEMORY = 60


@dataclass(frozen=True, eq=False)
class Appearance:
    colours: Array = field(default_factory=lambda: np.full((COLOUR_PATCHES, 3), np.nan))
    """The mean of each patch; NaN for one that has not been seen."""
    looks: int = 0

    @staticmethod
    def of(colours: Array) -> "Appearance":
        """From one picture's `FaceEvidence.colours` of one face."""
        return Appearance(colours @ _AXES, int(np.isfinite(colours).any()))

    def with_look(self, look: "Appearance") -> "Appearance":
        looks = min(self.looks + look.looks, _MEMORY)
        mean = self.colours + (look.colours - self.colours) / max(looks, 1)
        return Appearance(np.where(np.isnan(mean), np.fmax(self.colours, look.colours), mean), looks)


def features(a: Appearance, b: Appearance) -> Array | None:
    """A constant, and the logs of the differences in `_SCALES`. None where the two share too little."""
    differences = a.colours - b.colours
    known = np.isfinite(differences[:, 0])
    if np.count_nonzero(known) < 3:
        return None
    differences, parts = differences[known], _PARTS[:, known]
    light = np.median(differences, axis=0)
    counts = np.append(parts.sum(axis=1), 1)[:, None]
    sizes = np.vstack([parts @ np.abs(differences - light), np.abs(light)]) / np.maximum(counts, 1)
    sizes = np.column_stack([sizes[:, 0], sizes[:, 1:].mean(axis=1)])
    return np.append(1, np.log(sizes / _SCALES + 0.3) * (counts > 0))


def log_ratio(a: Appearance, b: Appearance, p: Parameters) -> float:
    """Of one person to two."""
    found = features(a, b) if a.looks and b.looks else None
    return 0.0 if found is None else float(found @ p.same_person)
