"""The voice detector's verdict on a beam at a track."""

import math

import numpy as np

from av_localization.core.geometry import Array
from av_tracker.filters.default import states as s
from av_tracker.filters.default.track import Bernoulli

TERMS = {
    "beam_bias": s.SOUNDING,
    "voice_bias": s.VOICED,
    "voice_yes": s.VOICED,
    "voice_no": s.VOICED,
    "voice_pure_yes": s.VOICED,
    "voice_pure_no": s.VOICED,
    "echo_voice_yes": s.OTHER & s.CLUTTER,
}


def features(tracks: list[Bernoulli], verdicts: dict[int, float], counts: list[float]) -> Array:
    """`verdicts` are probabilities of speech by row, and `counts` each track's snapshots.

    A beam lets other sources through, so a verdict is worth more where the track has most of the snapshots.
    """
    rows = np.zeros((len(tracks), len(TERMS)))
    for row, speech in verdicts.items():
        log_odds = math.log((speech + 0.01) / (1.01 - speech)) / 4
        yes, no, purity = max(log_odds, 0), max(-log_odds, 0), counts[row] / (sum(counts) + 1)
        rows[row] = 1, 1, yes, no, purity * yes, purity * no, yes
        tracks[row].voiced |= speech > 0.5
    return rows
