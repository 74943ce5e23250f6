"""Gatica-Perez et al.: an importance particle filter that follows the speaker's head in the picture.

A head is (u, v, height) in pixels, which are the paper's Tx, Ty and s.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from av_localization.audio.block import STEP_S
from av_localization.config.rig import Rig
from av_localization.core.evidence import DelayEvidence, PixelEvidence
from av_localization.core.geometry import Array, Pose, angles, lengths
from av_localization.errors import InputError
from av_localization.vision.gatica_perez import ASPECT, edge_log_likelihood, nearest_edges, normal_lines
from av_tracker.core.estimates import Estimate, Head, Track
from av_tracker.core.filter import Scan, View
from av_tracker.core.settings import GaticaPerezSettings, Settings
from av_tracker.filters.direction_ids import DirectionIds
from av_tracker.filters.gatica_perez.importance import (
    ImportanceFunction,
    NearestNeighbourMap,
    gaussian_log_density,
    projected_importance,
)
from av_tracker.filters.particles import normalise, resample

FRAME_S = 0.04
"""The paper's interval between pictures, for which the dynamics are stated."""
SCALE_RANGE = (0.6, 1.6)
"""The support of s. Without sound its random walk is unbounded, and could pass through zero."""
AUDIO_FLOOR = -12.0
"""The least log likelihood of a head under a sound, against that of a head right at it."""
PAUSE_S = 0.25
"""Speech goes on through a gap this long between located frames."""
TIMEOUT_S = 15.0
"""After a silence this long nobody is followed."""
ID_GATE = np.radians(20)
"""A sound this far from every remembered talker gets a new id."""


def autoregression(heads: Array, velocities: Array, frames: float, momentum: float) -> Array:
    """A x, the mean of the second-order dynamics after `frames` intervals. A velocity is x_t - x_{t-1}."""
    return heads + momentum**frames * frames * velocities


def importance_ratio(
    samples: Array, predicted: Array, noise: Array, importance: ImportanceFunction
) -> tuple[Array, Array]:
    """The log of Eq. 2, (S,), and each ancestor's share (S, N) of its numerator.

    `predicted` (N, 3) is A x of evenly weighted particles, and `noise` the diagonal of B.
    """
    shares, log_sum = normalise(gaussian_log_density(samples[:, None], predicted, noise))
    return log_sum - np.log(len(predicted)) - importance.log_density(samples), shares


def mixture_log_weights(alpha: float, continued: int, reinitialised: int) -> Array:
    """Eq. 3: the samples of p̂ share 1 - α and the samples of q share α."""
    shares = np.array([(1 - alpha) / continued, alpha / max(reinitialised, 1)])
    return np.repeat(np.log(shares), [continued, reinitialised])


def scale_log_prior(scales: Array) -> Array:
    """-inf outside `SCALE_RANGE`. As a factor of the weight, it leaves the samples and Eq. 2 as they are."""
    return np.where((scales >= SCALE_RANGE[0]) & (scales <= SCALE_RANGE[1]), 0.0, -np.inf)


def audio_log_likelihood(heads: Array, importance: ImportanceFunction | None) -> Array:
    """The log of Eq. 6, up to a constant. The floor keeps a stray sound from outweighing every edge."""
    if importance is None:
        return np.zeros(len(heads))
    return np.maximum(importance.log_density(heads) - importance.log_density(importance.mean), AUDIO_FLOOR)


class HeadParticles:
    """The I-PF of section 2.2, started from one importance function."""

    def __init__(
        self, start: ImportanceFunction, settings: GaticaPerezSettings, rng: np.random.Generator
    ) -> None:
        self._settings, self._rng = settings, rng
        self._lines = normal_lines(settings.normals)
        self._unit_scale = start.mean[2]
        self.heads = start.sample(settings.particles, rng)
        self.velocities = np.zeros_like(self.heads)

    def update(self, image: Array, frames: float, importance: ImportanceFunction | None) -> Array:
        """Take in a picture, `frames` intervals after the last, and give the mean head."""
        own = self._settings
        heads, velocities, log_weights = self._propose(frames, importance)
        log_weights += scale_log_prior(heads[:, 2] / self._unit_scale)
        velocities[:, 2] = 0
        distances = nearest_edges(image, heads, self._lines, own.edge_contrast)
        # Eq. 7.
        log_weights += edge_log_likelihood(distances, own.edge_std, own.edge_floor)
        log_weights += audio_log_likelihood(heads, importance)
        weights, _ = normalise(log_weights)
        survivors = resample(weights, self._rng)
        self.heads, self.velocities = heads[survivors], velocities[survivors]
        # While the particles are split between two people, their mean is on neither.
        median = self.heads[np.argsort(self.heads[:, 0])[len(heads) // 2]]
        near = lengths(heads - median) < self._unit_scale / 2
        return np.average(heads[near], axis=0, weights=weights[near])

    def _propose(self, frames: float, importance: ImportanceFunction | None) -> tuple[Array, Array, Array]:
        """Heads, velocities and log weights: from the dynamics, from i_t with Eq. 2, and from q_t."""
        own, rng, total = self._settings, self._rng, len(self.heads)
        noise = self._unit_scale * np.array([own.motion_std, own.motion_std, own.scale_std]) * frames**0.5
        predicted = autoregression(self.heads, self.velocities, frames, own.momentum)
        if importance is None:
            heads = rng.normal(predicted, noise)
            return heads, (heads - self.heads) / frames, np.zeros(total)

        self._unit_scale = importance.mean[2]
        from_importance, reinitialised = round(own.importance_share * total), round(own.restart_share * total)
        ancestors = rng.permutation(total)[from_importance + reinitialised :]
        samples = importance.sample(from_importance, rng)
        ratios, shares = importance_ratio(samples, predicted, noise, importance)
        heads = np.vstack([rng.normal(predicted[ancestors], noise), samples])
        velocities = (heads - self.heads[np.append(ancestors, resample(shares, rng, 1))]) / frames
        log_weights = mixture_log_weights(own.restart_prior, len(heads), reinitialised)
        log_weights[len(ancestors) : len(heads)] += ratios
        # The reinitialisation prior q_t is i_t, at rest.
        new = importance.sample(reinitialised, rng)
        return np.vstack([heads, new]), np.vstack([velocities, np.zeros_like(new)]), log_weights


@dataclass(frozen=True, eq=False)
class _AudioEstimate:
    time: float
    position: Array
    score: float


class ImportanceFilter:
    """Gives the head from the particles, and one track in the direction of the latest sound."""

    def __init__(self, rig: Rig, settings: Settings, rng: np.random.Generator) -> None:
        self._settings = own = settings.gatica_perez
        self._rng = rng
        self._map = rig.sound_map and NearestNeighbourMap(rig.sound_map, own.neighbours, own.sound_std)
        self._audio_estimates: deque[_AudioEstimate] = deque(maxlen=128)
        self._particles: HeadParticles | None = None
        self._picture_time = self._audio_time = -np.inf
        self._direction = np.zeros(3)
        self._ids = DirectionIds(ID_GATE)

    def step(self, scan: Scan) -> Estimate:
        if (sound := scan.sound_of(DelayEvidence)) and len(sound.position) and not scan.robot_speaking:
            self._audio_estimates.extend(
                map(
                    _AudioEstimate,
                    sound.time + sound.position_offset.astype(float),
                    sound.position,
                    sound.position_score,
                )
            )
            self._direction = scan.array_pose.rotate(sound.position[sound.position_score.argmax()])
            self._audio_time = scan.time
        silence = scan.time - self._audio_time
        if silence > TIMEOUT_S:
            self._particles = None
            return Estimate(scan.time, scan.array_pose, scan.camera_pose)
        heads = tuple(
            filter(None, (self._update_head(view, scan.array_pose) for view in scan.views_of(PixelEvidence)))
        )
        speech = float(silence < PAUSE_S)
        azimuth, elevation = map(float, angles(self._direction))
        track = Track(
            self._ids.at(azimuth, scan.time), azimuth, elevation, 1.0, speech, 1.0, speech, seen=bool(heads)
        )
        return Estimate(scan.time, scan.array_pose, scan.camera_pose, (track,), track.id, heads)

    def finish(self) -> None:
        """No estimate is pending: this filter does not look ahead."""

    def _update_head(self, view: View[PixelEvidence], array_pose: Pose) -> Head | None:
        sight = view.sight
        if sight.image is None or sight.time <= self._picture_time:
            return None
        frames = float(np.clip((sight.time - self._picture_time) / FRAME_S, 0.5, 10))
        self._picture_time = sight.time
        importance = self._importance(view, array_pose)
        if self._particles is None:
            if importance is None:
                return None
            self._particles, frames = HeadParticles(importance, self._settings, self._rng), 1
        head = self._particles.update(sight.image, frames, importance)
        u, v, height = head.tolist()
        return (
            Head(sight.time, u, v, ASPECT * height, height)
            if sight.lens.contains(head[None, :2])[0]
            else None
        )

    def _importance(self, view: View[PixelEvidence], array_pose: Pose) -> ImportanceFunction | None:
        """From the most likely of the audio frames that belong to this picture; None in silence."""
        time, due = view.sight.time, []
        while self._audio_estimates and self._audio_estimates[0].time <= time + FRAME_S / 2:
            due.append(self._audio_estimates.popleft())
        best = max((s for s in due if s.time > time - STEP_S), key=lambda s: s.score, default=None)
        if best is None:
            return None
        if self._map:
            return self._map.importance(best.position, view.sight.lens)
        if view.camera_pose is None:
            raise InputError(
                "gatica-perez cannot tell where a sound is in the picture, as the rig has no sound map and "
                "no camera pose. Record someone walking and talking, and run `avtrack calibrate` on that."
            )
        array_in_camera = view.camera_pose.inverse() @ array_pose
        return projected_importance(best.position, array_in_camera, view.sight.lens, self._settings.sound_std)
