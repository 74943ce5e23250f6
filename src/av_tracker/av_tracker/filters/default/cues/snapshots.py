"""The array's snapshots: whether each track sounds, and where it is.

Each snapshot is the direct path of one of the tracks, or diffuse. A track is judged against the mixture of
all the others, so it gets no credit for their side lobes, and against the clutter that its direction has had.
"""

import math

import numpy as np

from av_localization.audio.bin_model import BinModel, trust
from av_localization.config.rig import MicrophoneArray
from av_localization.core.evidence import OnsetEvidence
from av_localization.core.geometry import Array, Pose, normalised
from av_tracker.core.filter import Scan
from av_tracker.filters.default import states as s
from av_tracker.filters.default.ambiguity import log_prior
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.track import Bernoulli

_TERMS = {
    "sound": (s.SOUNDING, "bias strength count rising masking masked_strength usual_strength steady"),
    "speech": (s.TALKING, "bias strength clear usual_strength"),
    "silent": (s.SILENT & ~s.CLUTTER, "bias"),
    "source": (
        s.SOUNDING & ~s.CLUTTER,
        "bias strength clear share clarity dominance room murmur echo beside",
    ),
    "machine": (s.OTHER & (s.NOISE | s.MOTOR), "bias clear steady steady_dominance"),
    "motor": (s.OTHER & s.MOTOR, "turning_strength"),
    "distant": (s.SOUNDING & s.EXISTS, "steep"),
}
TERMS = {f"{group}_{name}": states for group, (states, names) in _TERMS.items() for name in names.split()}
_FEATURES = [name for _, names in _TERMS.values() for name in names.split()]
_LEAST_SHARE, _LEAST_CREDIT = 0.04, 0.2
_LOCATING_VALUES = 160
"""Snapshots times microphones: a small array needs more snapshots, and each costs less."""
_LOCATING_SHARE = 0.25
_BESIDE = 1 - np.cos(np.radians(14))
_STEEP = np.sin(np.radians(45))
_CLEAR_SHARE = 8.0
_QUIET_ROOM = 0.18
"""The echoes of a few sources leave the room's clutter below this."""
_FORGETTING = 0.03


class Mixture:
    """One block's snapshots, shared out among directions in the tracking frame."""

    def __init__(
        self,
        model: BinModel,
        pose: Pose,
        sound: OnsetEvidence,
        directions: Array,
        priors: Array,
        p: Parameters,
    ) -> None:
        """`priors` (N, 3) are each direction's fresh and steady shares, and how surely a source is there."""
        self._model, self._rotation, self._p = model, pose.rotation, p
        used = self._bins, _ = np.nonzero(sound.onsets)
        self._snapshots = np.ascontiguousarray(sound.snapshots, np.float32).view(np.complex64)[used]
        rises = sound.onsets[used]
        self.rising = len(rises) / sound.onsets.size
        sorts = np.array([rises > 0, rises < 0], np.float32)
        odds = trust(rises)
        self._faint = p.faint_share * odds

        ratios = self._ratios(directions)
        shares, credits, trusted = priors[:, :2], priors[:, 2:], odds * ratios
        # Two rounds of expectation-maximisation.
        for _ in range(2):
            parts = (shares + _LEAST_SHARE) @ sorts * trusted
            taken = credits * parts
            mixture = 1 + np.add.reduce(taken)
            self._others = np.maximum(mixture - taken, 1)
            self._belonging = parts / (parts + self._others)
            self.counts: Array = self._belonging @ sorts.T
            """(N, 2) each direction's fresh and steady snapshots."""
            shares = self.counts / (sorts @ (1 / mixture) + 3)
        self.shares = shares
        self.log_ratios: Array = self._gains(ratios, self._others) @ sorts.T
        """(N, 2) of a faint source to none, by the fresh and by the steady snapshots."""

    def _ratios(self, directions: Array, which: Array | slice = slice(None)) -> Array:
        """(N, snapshots) the likelihood ratios of a direct path from each of (N, 3) to diffuse sound."""
        match = self._model.match(
            self._snapshots[which, None], directions @ self._rotation, self._bins[which]
        )
        return self._model.likelihood_ratio(match[..., 0].T)

    def _gains(self, ratios: Array, others: Array) -> Array:
        """The log of the factor by which each snapshot becomes likelier if a faint source is added."""
        return np.log1p(self._faint * (ratios - 1) / others)

    def log_ratios_at(self, rows: list[int], directions: Array) -> Array:
        """By all snapshots, if the source of each row were at that one of (N, 3) instead."""
        return self._gains(self._ratios(directions), self._others[rows]).sum(axis=1)

    def log_likelihoods(self, row: int, directions: Array) -> Array:
        """Of particles (P, 3) for one source, by the snapshots that are most likely its own."""
        own = self._belonging[row].argsort()[-max(_LOCATING_VALUES // self._model.count, 12) :]
        gains = np.log(self._ratios(directions, own) + self._others[row, own] / _LOCATING_SHARE)
        return self._p.independence * np.add.reduce(gains, 1) + 0.1 * log_prior(directions @ self._rotation)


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
            [(*t.shares, max(t.reality, _LEAST_CREDIT)) for t in tracks] + [(0, 0, 0)], np.float32
        )
        probe = normalised(self._rng.standard_normal(3) * (1, 1, 0))
        mixture = Mixture(self.model, pose, sound, np.vstack([centres, probe]), priors, self._p)
        self._steps += 1
        self.clutter += (_strength(mixture.log_ratios[-1, 0]) - self.clutter) * max(1 / self._steps, 0.01)
        return mixture

    def features(
        self, mixture: Mixture | None, tracks: list[Bernoulli], centres: Array, turning: Array
    ) -> Array:
        """Without sound, every track is as if in a silent room."""
        for track in tracks:
            track.clutter = self.clutter if track.clutter is None else track.clutter
        clutter, usual, credit = np.reshape([(t.clutter, t.strength, t.existence) for t in tracks], (-1, 3)).T
        nothing = np.zeros((len(tracks), 2))
        log_ratios, counts = (
            (mixture.log_ratios[:-1], mixture.counts[:-1]) if mixture else (nothing - 2, nothing)
        )
        strength = np.arcsinh(log_ratios[:, 0] / (1 + self._p.clutter_scale * clutter))
        steady = np.arcsinh(log_ratios[:, 1] / 2)
        whole = counts.sum(axis=1)
        masking = np.log1p(np.maximum(whole @ credit - whole * credit, 0))
        dominance = counts / (counts.max(axis=0, initial=0) + 1)
        # The echoes of floor and ceiling have their source's azimuth.
        level = normalised(centres[:, :2])
        beside = (np.exp((level @ level.T - 1) / _BESIDE) * credit * (whole > whole[:, None])).max(
            1, initial=0
        )
        ones, loud = np.ones(len(tracks)), np.maximum(np.maximum(strength, steady), 0)
        fleeting = np.maximum(strength, 0) * np.exp(-np.maximum(steady, 0))
        values = {
            "bias": ones,
            "strength": strength,
            "clear": np.maximum(strength - 1.5, 0),
            "steady": np.maximum(steady, 0),
            "count": np.log1p(counts[:, 0]),
            "share": loud * np.log1p(mixture.shares[:-1, 0]) if mixture else 0 * ones,
            "clarity": np.log([min(track.best_share, _CLEAR_SHARE) + 0.3 for track in tracks]),
            "rising": (mixture.rising if mixture else 0.0) * ones,
            "masking": masking,
            "masked_strength": masking * strength,
            "usual_strength": usual,
            "dominance": np.maximum(strength, 0) * dominance[:, 0],
            "steady_dominance": np.maximum(steady, 0) * dominance[:, 1],
            "room": self.clutter * ones,
            "turning_strength": turning * loud,
            "murmur": max(self.clutter - _QUIET_ROOM, 0) * fleeting * [not t.has_face for t in tracks],
            "echo": _echo(tracks, whole, credit),
            "beside": beside * loud,
            "steep": np.maximum(np.abs(centres[:, 2]) - _STEEP, 0) * loud,
        }
        return np.array([values[name] for name in _FEATURES]).T


def learn(track: Bernoulli, mixture: Mixture, row: int, sounding: float) -> None:
    """The track's levels, given the probability that it sounded in this block."""
    assert track.clutter is not None
    strength = _strength(mixture.log_ratios[row, 0])
    track.shares = 0.7 * track.shares + 0.3 * mixture.shares[row]
    track.best_share = 0.999 * max(track.best_share, float(mixture.shares[row, 0]))
    track.silent_steps += 1 - sounding
    track.clutter += (1 - sounding) * max(1 / track.silent_steps, _FORGETTING) * (strength - track.clutter)
    if strength > 1.2:
        track.strength += (
            sounding * (0.2 if strength > track.strength else 0.05) * (strength - track.strength)
        )


def _echo(tracks: list[Bernoulli], counts: Array, existences: Array) -> Array:
    """An echo comes in the same blocks as its source: each track's best correlation with a stronger one."""
    histories = np.empty((len(tracks), 15))
    for track, history, count in zip(tracks, histories, np.log1p(counts), strict=True):
        history[:-1], history[-1], track.history = track.history[1:], count, history
    means = histories.mean(axis=1)
    changes = histories - means[:, None]
    changes /= np.sqrt(np.einsum("ti,ti->t", changes, changes) + 1)[:, None]
    return (changes @ changes.T * existences * (means > means[:, None])).max(axis=1, initial=0)


def _strength(log_ratio: float) -> float:
    return math.asinh(max(log_ratio, 0) / 2)
