"""Asoh et al.: one particle filter over the number of targets and each one's (θ, s, h)."""

from __future__ import annotations

import logging
from dataclasses import dataclass

import numpy as np

from av_localization.audio.asoh import DIRECTION_STEP, DIRECTIONS, HORIZON, band_steering
from av_localization.config.rig import Rig
from av_localization.core.evidence import CovarianceEvidence, SkinEvidence
from av_localization.core.geometry import ASSUMED_DISTANCE_M, Array, Pose, angles, wrap
from av_tracker.core.estimates import YES, Estimate, Track
from av_tracker.core.filter import Scan, View
from av_tracker.core.settings import AsohSettings, Settings
from av_tracker.filters.asoh.likelihood import audio_log_likelihood
from av_tracker.filters.direction_ids import DirectionIds
from av_tracker.filters.particles import normalise, resample

SEPARATION = 4
"""Two targets are more than this many direction bins apart, or both would explain one face or one voice."""
HOLD_S = 0.55
"""How long the latest picture's likelihood is used: just over the interval at the lowest `rate_hz`."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class States:
    """X for every particle. Each array is (particles, `max_targets`); n is the number that exist."""

    exists: Array
    theta: Array
    """The direction bin, in the tracking frame."""
    active: Array
    human: Array

    def __getitem__(self, particles: Array) -> States:
        return States(*(x[particles] for x in (self.exists, self.theta, self.active, self.human)))


def bins_apart(a: Array | int, b: Array | int) -> Array:
    return np.abs((np.subtract(a, b) + DIRECTIONS // 2) % DIRECTIONS - DIRECTIONS // 2)


def transition(states: States, settings: AsohSettings, rng: np.random.Generator) -> States:
    """A draw from P(X(t) | X(t-1)), section 3.1, which is also the proposal."""
    shape = states.exists.shape
    survives = states.exists & (rng.random(shape) >= settings.p_death)
    born = ~survives & (rng.random(shape) < settings.p_birth)
    steps = np.rint(rng.normal(0, np.radians(settings.motion_std_deg) / DIRECTION_STEP, shape)).astype(int)
    theta = np.where(born, rng.integers(DIRECTIONS, size=shape), states.theta + steps) % DIRECTIONS
    active = states.active ^ (rng.random(shape) < np.where(born, 0.5, settings.p_switch_sound))
    human = states.human ^ (rng.random(shape) < np.where(born, 0.5, settings.p_switch_human))
    exists = survives | born
    return States(exists, theta, active & exists, human & exists)


def exclusion_log_prior(states: States) -> Array:
    """For each particle, -inf if two of its targets are within `SEPARATION`, and otherwise 0."""
    first, second = np.triu_indices(states.exists.shape[1], 1)
    close = bins_apart(states.theta[:, first], states.theta[:, second]) <= SEPARATION
    return np.where((close & states.exists[:, first] & states.exists[:, second]).any(axis=1), -np.inf, 0.0)


def video_log_ratios(view: View[SkinEvidence], array_pose: Pose) -> Array:
    """For each direction bin, log P(y_v | human) - log P(y_v | non-human). Out of view it is 0."""
    lens, by_column = view.sight.lens, view.sight.humanness
    if view.camera_pose is None or not len(by_column):
        return np.zeros(DIRECTIONS)
    u = (np.arange(len(by_column)) + 0.5) * lens.width / len(by_column) - 0.5
    rays = lens.rays(np.column_stack([u, np.full(len(u), lens.cy)]))
    azimuths = angles(view.camera_pose.apply(ASSUMED_DISTANCE_M * rays) - array_pose.translation)[0]
    bins = np.rint(azimuths / DIRECTION_STEP).astype(int) % DIRECTIONS
    # The local region of a direction is its own bin and the two beside it.
    bins = (bins + np.arange(-1, 2)[:, None]) % DIRECTIONS
    ratios = np.full(DIRECTIONS, -np.inf)
    np.maximum.at(ratios, bins.ravel(), np.tile(by_column, 3))
    return np.where(np.isfinite(ratios), ratios, 0.0)


def observation_log_likelihood(audio: Array, video: Array, active: Array, settings: AsohSettings) -> Array:
    """Section 3.4: the log of P(y_a | X) P(y_v | X)^w α^Ns, with an exponent on the audio as well.

    The product over frequency counts one echo in every bin. At full weight, each block alone would decide s.
    """
    return settings.audio_weight * audio + settings.video_weight * video + settings.log_alpha * active


def posterior_maps(states: States, weights: Array) -> Array:
    """(4, DIRECTIONS): the probabilities of a target, of sound, of a human and of human speech."""
    events = states.exists, states.active, states.human, states.active & states.human
    return np.array(
        [np.bincount(states.theta.ravel(), (weights[:, None] * e).ravel(), DIRECTIONS) for e in events]
    )


class JointFilter:
    def __init__(self, rig: Rig, settings: Settings, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings.asoh, rng
        self._steering = rig.array and band_steering(rig.array)
        shape = (self._settings.particles, self._settings.max_targets)
        empty = np.zeros(shape, bool)
        self._states = States(empty, np.zeros(shape, int), empty, empty)
        self._ratios, self._picture_time = np.zeros(DIRECTIONS), -np.inf
        self._ids = DirectionIds(SEPARATION * DIRECTION_STEP)
        self._speaker: int | None = None
        self.posterior = np.zeros((4, DIRECTIONS))
        """The latest `posterior_maps`."""

    def step(self, scan: Scan) -> Estimate:
        states = transition(self._states, self._settings, self._rng)
        audio = np.zeros(len(states.exists))
        sound = scan.sound_of(CovarianceEvidence)
        if sound and len(sound.covariance) and not scan.robot_speaking:
            audio = self._audio_log_likelihood(states, sound, scan.array_pose)
        else:
            states = States(states.exists, states.theta, np.zeros_like(states.exists), states.human)
        if views := scan.views_of(SkinEvidence):
            if views[-1].camera_pose is None and self._picture_time == -np.inf:
                _log.warning("The camera has no pose, so humans cannot be told. Run `avtrack calibrate`.")
            self._ratios = video_log_ratios(views[-1], scan.array_pose)
            self._picture_time = scan.time
        elif scan.time - self._picture_time > HOLD_S:
            self._ratios = np.zeros(DIRECTIONS)
        video = np.sum(self._ratios[states.theta] * states.human, axis=1)
        likelihood = observation_log_likelihood(audio, video, states.active.sum(axis=1), self._settings)
        weights, _ = normalise(likelihood + exclusion_log_prior(states))
        self.posterior = posterior_maps(states, weights)
        self._states = states[resample(weights, self._rng)]

        tracks = self._tracks(scan.time)
        if speaking := [track for track in tracks if track.speaking]:
            self._speaker = max(speaking, key=lambda track: track.p_speech).id
        speaker = self._speaker if any(track.id == self._speaker for track in tracks) else None
        return Estimate(scan.time, scan.array_pose, scan.camera_pose, tracks, speaker)

    def finish(self) -> None:
        """No estimate is pending: this filter does not look ahead."""

    def _audio_log_likelihood(self, states: States, sound: CovarianceEvidence, array_pose: Pose) -> Array:
        """The audio likelihood of each particle, computed once for each set of active directions."""
        assert self._steering
        used = np.flatnonzero(sound.microphones)
        parts = sound.covariance[:, used[:, None], used]
        covariance = parts[..., 0] + 1j * parts[..., 1]
        counts = states.active.sum(axis=1)
        sources = np.sort(np.where(states.active, states.theta, DIRECTIONS), axis=1)
        likelihoods = np.zeros(len(counts))
        for number in np.unique(counts):
            group = sources[counts == number, :number]
            keys = group @ DIRECTIONS ** np.arange(number)
            _, first, which = np.unique(keys, return_index=True, return_inverse=True)
            bins, indices = np.unique(group[first].ravel(), return_inverse=True)
            vectors = self._steering.vectors(array_pose.inverse().rotate(HORIZON[bins]))[..., used]
            hypotheses = indices.reshape(len(first), number)
            likelihoods[counts == number] = audio_log_likelihood(
                covariance, vectors, hypotheses, self._settings.gamma
            )[which]
        return likelihoods

    def _tracks(self, time: float) -> tuple[Track, ...]:
        """One track for each peak of the posterior, with the probability of the bins around it."""
        maps, tracks = self.posterior.copy(), []
        for _ in range(self._settings.max_targets):
            peak = int(maps[0].argmax())
            offsets = np.arange(-(SEPARATION // 2), SEPARATION // 2 + 1)
            near = (peak + offsets) % DIRECTIONS
            p_exists, p_active, p_human, p_speech = np.minimum(maps[:, near].sum(axis=1), 1).tolist()
            if p_exists >= YES:
                mean = maps[0, near] @ offsets / p_exists
                spread = np.sqrt(maps[0, near] @ (offsets - mean) ** 2 / p_exists + 1 / 12)
                azimuth = wrap(float(peak + mean) * DIRECTION_STEP)
                track_id = self._ids.at(azimuth, time)
                std, seen = float(spread) * DIRECTION_STEP, bool(self._ratios[peak])
                tracks.append(
                    Track(
                        track_id,
                        azimuth,
                        0.0,
                        p_exists,
                        p_active,
                        p_human / p_exists,
                        p_speech,
                        std,
                        seen=seen,
                    )
                )
            maps[:, near] = 0
        return tuple(tracks)
