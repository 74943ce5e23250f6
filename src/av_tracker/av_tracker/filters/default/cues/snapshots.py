"""The array's snapshots: whether each track sounds, and whether that is a source or the room's clutter.

The same strength is a talker in a quiet room, and nothing in a murmur or beside a louder source. No sum of
the measures says that, so a small fitted network takes them to log likelihoods.
"""

import math
from typing import NamedTuple

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.config.rig import MicrophoneArray
from av_localization.core.evidence import OnsetEvidence
from av_localization.core.geometry import Array, Pose
from av_tracker.core.filter import Scan
from av_tracker.filters.default import states as s
from av_tracker.filters.default.mixture import Mixture
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.track import Bernoulli

CLASSES = np.array(
    [
        s.SOUNDING,
        s.SOUNDING & ~s.CLUTTER,
        s.SILENT & ~s.CLUTTER,
        s.VOICED & ~s.SONG,
        s.SONG,
        s.OTHER & (s.NOISE | s.MOTOR),
    ],
    float,
)
"""The network's outputs. All voices are one class: sound cannot tell a person from a loudspeaker."""
_LEAST_CREDIT = 0.2
_BESIDE = 1 - np.cos(np.radians(14))
_CLEAR_SHARE, _MOST_MICROPHONES = 8.0, 16


class Measures(NamedTuple):
    """Of one track in one block. A strength is a compressed log likelihood ratio of a source to none."""

    one: float
    strength: float
    steady: float
    """The strength of its steady snapshots."""
    last: float
    recent: float
    lately: float
    best: float
    steady_lately: float
    """These five are its `Levels` before this block."""
    snapshots: float
    """The log of its fresh snapshots."""
    share: float
    best_share: float
    """The log of those for each diffuse one, now and at most."""
    votes: float
    offset: float
    """Of the search's peak that went to it: the log of its votes, and how far off it is, in 0.1 rad."""
    height: float
    """The sine of its elevation, either way."""
    seen: float
    """Whether it has ever shown a head."""
    rival: float
    """The strength of the strongest other track."""
    masking: float
    """The log of the snapshots of the other tracks that exist."""
    echo: float
    beside: float
    """As `_echoes` gives them."""
    rising: float
    """The share of all bins that rise."""
    clutter: float
    """The room's."""
    turning: float
    microphones: float
    """The log of their number."""
    breadth: float
    """From 0 for a straight array to 1 for a round one."""


_BEST, _SEEN = map(Measures._fields.index, ("best", "seen"))
_SILENT, _PROVEN = 2, 1.0


def network(measures: Array, hidden: Array, output: Array) -> tuple[Array, Array]:
    """(T, CLASSES) log likelihoods for (T, Measures), and the units that they are a weighted sum of."""
    units = np.concatenate([measures, np.tanh(measures @ hidden)], axis=1)
    classes = units @ output
    # Silence may keep a source that has been heard or seen, but must not make one.
    unproven = (measures[:, _BEST] < _PROVEN) & (measures[:, _SEEN] == 0)
    np.minimum(classes[:, _SILENT], 0, out=classes[:, _SILENT], where=unproven)
    return classes, units


class Snapshots:
    """Keeps the room's clutter: the mean strength that a direction without a track has."""

    def __init__(
        self, array: MicrophoneArray | None, parameters: Parameters, rng: np.random.Generator
    ) -> None:
        self._array, self._p, self._rng = array, parameters, rng
        self.model: BinModel | None = None
        """Of the microphones that work."""
        self.clutter, self._steps = 0.1, 3

    def usable(self, scan: Scan) -> OnsetEvidence | None:
        sound = scan.sound_of(OnsetEvidence)
        if not (self._array and sound and sound.onsets.size):
            return None
        used = sound.microphones > 0
        if self.model is None or used.tobytes() != self.model.used.tobytes():
            self.model = BinModel(self._array, used)
        return sound

    def share_out(self, pose: Pose, sound: OnsetEvidence, tracks: list[Bernoulli], centres: Array) -> Mixture:
        """Among the tracks and, in the last row, a random level direction that measures the clutter."""
        assert self.model
        priors = np.array(
            [(*t.levels.shares, max(t.belief.real, _LEAST_CREDIT)) for t in tracks] + [(0, 0, 0)], np.float32
        )
        azimuth = 2 * math.pi * self._rng.random()
        directions = np.concatenate([centres, [(math.cos(azimuth), math.sin(azimuth), 0)]])
        mixture = Mixture(self.model, pose, sound, directions, priors, self._p)
        self._steps += 1
        self.clutter += (max(strength_of(mixture.log_ratios[-1][0]), 0) - self.clutter) * max(
            1 / self._steps, 0.01
        )
        return mixture

    def measures(
        self,
        mixture: Mixture | None,
        tracks: list[Bernoulli],
        centres: Array,
        peaks: dict[int, tuple[float, float]],
        turning: bool,
    ) -> list[Measures]:
        """`peaks` are votes and offsets by row. Without sound, every track is as if in a silent room."""
        nothing = [[0.0, 0.0]] * len(tracks)
        counts, shares = (mixture.counts[:-1], mixture.shares) if mixture else (nothing, nothing)
        log_ratios = mixture.log_ratios[:-1] if mixture else [[-2.0, 0.0]] * len(tracks)
        strengths = [strength_of(fresh) for fresh, _ in log_ratios]
        *_, second, first = sorted([0, 0, *strengths])
        wholes = [fresh + steady for fresh, steady in counts]
        credits = [whole * track.belief.exists for whole, track in zip(wholes, tracks, strict=True)]
        echoes, besides = _echoes(tracks, wholes, centres)
        count, breadth = (self.model.count, float(self.model.extents[1])) if self.model else (4, 1.0)
        room = (
            mixture.rising if mixture else 0,
            self.clutter,
            turning,
            math.log(min(count, _MOST_MICROPHONES)),
        )
        credited, found = sum(credits), []
        for row, (track, height) in enumerate(zip(tracks, centres[:, 2].tolist(), strict=True)):
            strength, steady = strengths[row], max(strength_of(log_ratios[row][1]), 0)
            levels, (votes, offset) = track.levels, peaks.get(row, (0, 0))
            past = levels.last, levels.recent, levels.lately, levels.best, levels.steady
            own = counts[row][0], shares[row][0], min(levels.best_share, _CLEAR_SHARE), votes / 3
            place = 10 * offset, abs(height), track.has_face
            rival, masking = second if strength == first else first, max(credited - credits[row], 0)
            others = rival, math.log1p(masking), echoes[row], besides[row]
            found.append(
                Measures._make(
                    (1, strength, steady, *past, *map(math.log1p, own), *place, *others, *room, breadth)
                )
            )
            levels.take(max(strength, 0), steady, shares[row])
        return found


def _echoes(tracks: list[Bernoulli], counts: list[float], centres: Array) -> list[list[float]]:
    """For each track, its best correlation with a stronger one, and how nearly it has such a one's azimuth.

    An echo comes in the same blocks as its source, and those of floor and ceiling have its azimuth.
    """
    for track, count in zip(tracks, counts, strict=True):
        track.levels.history = [*track.levels.history[1:], math.log1p(count)]
    if not tracks:
        return [[], []]
    histories, level = np.array([track.levels.history for track in tracks]), centres[:, :2]
    sums, now = np.add.reduce(histories, 1), histories[:, -1]
    covariances = histories @ histories.T - sums[:, None] * (sums / histories.shape[1])
    spreads, products = np.sqrt(covariances.diagonal() + 1), level @ level.T
    lengths = np.sqrt(products.diagonal())
    likenesses = np.array(
        [
            covariances / (spreads[:, None] * spreads) * (sums > sums[:, None]),
            np.exp((products / (lengths[:, None] * lengths) - 1) / _BESIDE) * (now > now[:, None]),
        ]
    )
    return np.maximum.reduce(likenesses * [track.belief.exists for track in tracks], 2).tolist()


def strength_of(log_ratio: float) -> float:
    return math.asinh(log_ratio / 2)
