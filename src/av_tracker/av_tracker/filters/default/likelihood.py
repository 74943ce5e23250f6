"""From the cues' features to a log likelihood for each discrete state."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from av_localization.core.geometry import Array
from av_tracker.filters.default import array_update, camera_update
from av_tracker.filters.default.cues import snapshots
from av_tracker.filters.default.parameters import Parameters

MEASURES = len(snapshots.Measures._fields)
TERMS = array_update.TERMS | camera_update.TERMS
"""The name of each feature's weight, and the states that it speaks for."""
SETS = np.array(list(TERMS.values()), float)


class Likelihood(NamedTuple):
    hidden: Array
    output: Array
    """The weights of the snapshots' network."""
    weights: Array
    """(TERMS,)"""

    @staticmethod
    def of(p: Parameters) -> Likelihood:
        return Likelihood(
            np.array(p.sound_hidden), np.array(p.sound_output), np.array([getattr(p, n) for n in TERMS])
        )

    def logs(self, features: Array) -> tuple[Array, Array, Array]:
        """(T, states) for features (T, MEASURES and then TERMS), and what the network gives."""
        classes, units = snapshots.network(features[:, :MEASURES], self.hidden, self.output)
        return classes @ snapshots.CLASSES + features[:, MEASURES:] * self.weights @ SETS, classes, units
