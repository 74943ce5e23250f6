"""Notices the cuts of a programme on a screen: the room behind a real head does not change all at once."""

import numpy as np

from av_localization.core.evidence import Face
from av_localization.core.geometry import Array
from av_localization.vision.changes import Changes

_BESIDE, _HEIGHT = (0.8, 2.0), (-0.8, 0.7)
"""The background on each side of a head, in face widths from its centre."""
_LEAST_STRENGTH = 0.1


def cut_strength(changes: Changes, face: Face) -> float:
    """`Cut.strength`, or 0, for one of the last picture's faces."""
    if changes.now is None or changes.before is None:
        return 0.0
    sides = _sides(face, changes.scale)
    share = min(_share(changes.now[side]) for side in sides)
    if share <= _LEAST_STRENGTH:
        return 0.0
    # A turn or a change of light changes the whole picture, and a passer-by goes on moving.
    share -= max(changes.everywhere(), *(_share(changes.before[side]) for side in sides))
    return share if share > _LEAST_STRENGTH else 0.0


def _sides(face: Face, scale: float) -> list[tuple[slice, slice]]:
    def span(centre: float, ends: tuple[float, float]) -> slice:
        return slice(*(max(round((centre + end * face.width) * scale), 0) for end in ends))

    rows = span(face.v, _HEIGHT)
    return [(rows, span(face.u, ends)) for ends in (_BESIDE, (-_BESIDE[1], -_BESIDE[0]))]


def _share(changed: Array) -> float:
    return float(np.count_nonzero(changed) / max(changed.size, 1))
