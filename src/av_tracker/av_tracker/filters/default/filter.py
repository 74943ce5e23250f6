"""The default filter's step."""

import math

import numpy as np

from av_localization.audio.block import STEP_S
from av_localization.config.rig import Rig
from av_localization.core.evidence import FaceEvidence
from av_localization.core.geometry import Array
from av_tracker.core.estimates import Estimate
from av_tracker.core.filter import Scan
from av_tracker.core.settings import Settings
from av_tracker.filters.default import array_update, camera_update
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.cues import face
from av_tracker.filters.default.cues.snapshots import Snapshots
from av_tracker.filters.default.likelihood import Likelihood
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.population import Population
from av_tracker.filters.default.report import reported
from av_tracker.filters.default.speaker import HeadFinder, next_speaker


class MultiBernoulliFilter:
    """Looks one step ahead, so each estimate is for the scan before."""

    def __init__(
        self, rig: Rig, settings: Settings, rng: np.random.Generator, p: Parameters | None = None
    ) -> None:
        self.settings, self._p = settings, p or Parameters()
        self._residual, self._likelihood = math.radians(rig.camera.residual_deg), Likelihood.of(self._p)
        is_small = rig.array is not None and len(rig.array.channels) <= 4
        particles = settings.targets.particles * (2 if is_small else 1)
        self.population = Population(particles, settings.targets.own_noise, self._p, rng)
        self._snapshots, self._heads = Snapshots(rig.array, self._p, rng), HeadFinder()
        self._speaker: int | None = None
        self._speaking_s = 0.0
        self._before: Scan | None = None

    def step(self, scan: Scan) -> Estimate | None:
        before, self._before = self._before, scan
        population, p, pose = self.population, self._p, scan.array_pose
        sound = self._snapshots.usable(scan)
        ambiguity = Ambiguity(self._snapshots.model, pose)
        turn_rate = pose.angle_to((before or scan).array_pose) / STEP_S
        self._speaking_s = (
            self._speaking_s + STEP_S if scan.robot_speaking or (sound and sound.playing) else 0.0
        )

        population.predict((before or scan).array_pose, pose, scan.time)
        seen = camera_update.CameraUpdate(
            population, scan, face.sightings(scan, self._residual, turn_rate, p), p
        )
        heard = array_update.ArrayUpdate(population, scan, sound, self._snapshots, ambiguity)
        features = heard.features(turn_rate, self._speaking_s), seen.features(ambiguity, sound is not None)
        self.update(scan, np.concatenate(features, axis=1))
        heard.locate(p)
        seen.learn()
        centres = population.clouds.centres
        population.manage(scan.time, ambiguity.apart(centres[:, None], centres), self.settings.targets)
        return self._estimate(before) if before else None

    def update(self, scan: Scan, features: Array) -> None:
        """`features` are as `Likelihood.logs` takes them."""
        self.population.update(self._likelihood.logs(features)[0])

    def finish(self) -> Estimate | None:
        before, self._before = self._before, None
        for track, angles in zip(self.population.tracks, self.population.clouds.means, strict=True):
            track.previous = track.belief, angles
        return self._estimate(before) if before else None

    def forget(self) -> None:
        """Wipe what is remembered of those who have gone."""
        self.population.identities.gone = []

    def _estimate(self, scan: Scan) -> Estimate:
        identities, tracks = (
            self.population.identities,
            reported(self.population, scan, self.settings, self._p),
        )
        merged, identities.merged = tuple(identities.merged), []
        self._speaker = next_speaker(dict(merged).get(self._speaker or 0, self._speaker), tracks)
        face_id = next(
            (t.face_id for t in self.population.tracks if t.label and t.label == self._speaker), None
        )
        heads = [
            head for view in scan.views_of(FaceEvidence) for head in self._heads.heads(view.sight, face_id)
        ]
        return Estimate(
            scan.time, scan.array_pose, scan.camera_pose, tracks, self._speaker, tuple(heads), merged
        )
