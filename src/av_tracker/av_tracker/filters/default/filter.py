"""The default filter's step."""

import math

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.config.rig import Rig
from av_localization.core.evidence import FaceEvidence, OnsetEvidence
from av_localization.core.geometry import wrap
from av_tracker.core.estimates import Estimate
from av_tracker.core.filter import Scan
from av_tracker.core.settings import Settings
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.listening import listen
from av_tracker.filters.default.own_noise import OwnNoise
from av_tracker.filters.default.roster import Roster
from av_tracker.filters.default.speaker import HeadFinder, next_speaker
from av_tracker.filters.default.target import Target
from av_tracker.filters.default.watching import watch

_SHOWN_FROM = -2.0
"""The log odds of existence."""


class TargetFilter:
    """Looks one step ahead, so each estimate is for the scan before."""

    def __init__(self, rig: Rig, settings: Settings, rng: np.random.Generator) -> None:
        self.settings = settings
        self._rig = rig
        self._model: BinModel | None = None
        is_small = rig.array is not None and len(rig.array.channels) <= 4
        self._roster = Roster(settings.targets.particles * (2 if is_small else 1), rng)
        self._own_noise, self._heads = OwnNoise(), HeadFinder()
        self._speaker: int | None = None
        self._before: Scan | None = None

    def step(self, scan: Scan) -> Estimate | None:
        before, self._before = self._before, scan
        sound = scan.sound_of(OnsetEvidence)
        sound = sound if sound and sound.onsets.size and not scan.robot_speaking else None
        model = self._model_for(sound) if sound else self._model
        ambiguity = Ambiguity(model, scan.array_pose)
        travel = scan.array_pose.translation - (before or scan).array_pose.translation
        has_moved = travel @ travel > 1e-8
        for target in self._roster.targets:
            target.begin_step(scan.time, travel if has_moved else None, ambiguity.mirror)

        watch(self._roster, ambiguity, scan, math.radians(self._rig.camera.residual_deg))
        if sound and model:
            if self.settings.targets.own_noise:
                self._own_noise.follow(scan.time, scan.array_pose)
            listen(self._roster, self._own_noise, model, ambiguity, scan.array_pose, sound)
        for target in self._roster.targets:
            if not sound:
                target.sounding.update(-math.inf)
            target.mouth.update(target.sounding.now if sound else 0.5)
        self._roster.review(scan.time, ambiguity, self.settings.targets)
        return self._estimate(before) if before else None

    def finish(self) -> Estimate | None:
        before, self._before = self._before, None
        for target in self._roster.targets:
            target.begin_step(-math.inf, None, None)
            target.sounding.before = target.sounding.now
        return self._estimate(before) if before else None

    def _model_for(self, sound: OnsetEvidence) -> BinModel:
        used = sound.microphones > 0
        if self._model is None or used.tobytes() != self._model.used.tobytes():
            assert self._rig.array
            self._model = BinModel(self._rig.array, used)
        return self._model

    def _is_masked(self, target: Target) -> bool:
        settings, (x, y, _) = self.settings.targets, target.cloud.centre
        reach = math.radians(settings.mask_radius_deg)
        return any(abs(wrap(math.atan2(y, x) - math.radians(mask))) <= reach for mask in settings.masks_deg)

    def _estimate(self, scan: Scan) -> Estimate:
        origin = scan.array_pose.translation
        shown = {t.id: t for t in self._roster.targets if t.id and t.exists > _SHOWN_FROM}
        tracks = tuple(t.track(scan.time, origin, self._is_masked(t)) for _, t in sorted(shown.items()))
        self._speaker = next_speaker(self._speaker, tracks)
        face_id = shown[self._speaker].face_id if self._speaker else None
        heads = tuple(
            head for view in scan.views_of(FaceEvidence) for head in self._heads.heads(view.sight, face_id)
        )
        return Estimate(scan.time, scan.array_pose, scan.camera_pose, tracks, self._speaker, heads)
