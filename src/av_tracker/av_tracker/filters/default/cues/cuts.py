"""The cuts of a programme, which give a screen away."""

import numpy as np

from av_localization.core.evidence import FaceEvidence
from av_localization.core.geometry import Array
from av_tracker.core.filter import Scan
from av_tracker.filters.default import states as s
from av_tracker.filters.default.track import Bernoulli

TERMS = {"cut_with_face": s.SCREEN, "cut_behind_face": s.SCREEN, "cut_awaited": s.SCREEN}
_CHANCE = 0.25
"""Gestures and the start of a turn reach this strength."""


def features(scan: Scan, tracks: list[Bernoulli]) -> Array:
    """Each step without a cut speaks a little against a screen, until there has been one."""
    rows = np.zeros((len(tracks), len(TERMS)))
    for cut in (cut for view in scan.views_of(FaceEvidence) for cut in view.sight.cuts):
        for row, track in enumerate(tracks):
            if track.face_id == cut.face_id:
                rows[row, 0 if cut.took_face else 1] += min(max(cut.strength - _CHANCE, 0), 0.25)
                track.was_cut |= cut.took_face and cut.strength > _CHANCE
    rows[:, 2] = [track.seen_at == scan.time and not track.was_cut for track in tracks]
    return rows
