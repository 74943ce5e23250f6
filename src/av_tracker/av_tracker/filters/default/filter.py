"""The default filter's step."""

import itertools
import math

import numpy as np

from av_localization.audio.bin_model import BinModel
from av_localization.evidence import SoundEvidence
from av_localization.geometry import Array, normalised, wrap
from av_localization.rig import Rig
from av_tracker.estimates import Estimate, Head
from av_tracker.filters.default.cloud import Cloud
from av_tracker.filters.default.hearing import Hearing, likeliest_image, mirror_normal
from av_tracker.filters.default.own_noise import OwnNoise
from av_tracker.filters.default.seeing import Sighting, coverage, sightings
from av_tracker.filters.default.speaker import HeadFinder, next_speaker
from av_tracker.filters.default.target import Target,T
from av_tracker.filters.interface import Moment, View
from av_tracker.settings import Settings

T.update(bs=3,bm=12,clear=6,lm=5,ev=-1,tv=.5,az=7,ex=.1,votes=2.0,new=12,same=8,sp=2,leak=.5)
_FACE_GATE = math.radians(12)
_SILENT = -10.0
_LOUDSPEAKER_MEMORY_S = 600.0


class TargetFilter:
    def __init__(self, rig: Rig, settings: Settings, rng: np.random.Generator) -> None:
        self.settings = settings
        self._rig, self._rng = rig, rng
        self._model: BinModel | None = None
        self._mirror: Array | None = None
        self._own_noise, self._heads = OwnNoise(), HeadFinder()
        self._targets: list[Target] = []
        self._ids = itertools.count(1)
        self._speaker: int | None = None
        self._before: Moment | None = None

    def step(self, moment: Moment) -> Estimate | None:
        before, self._before = self._before, moment
        self._move(moment, before or moment)
        self._see(moment)
        self._hear(moment)
        self._review(moment, moment.time - (before or moment).time)
        return before and self._estimate(before)

    def finish(self) -> Estimate | None:
        before, self._before = self._before, None
        for target in self._targets:
            target.sounding.update(0)
        return before and self._estimate(before)

    def _move(self, moment: Moment, before: Moment) -> None:
        travel = moment.array_pose.translation - before.array_pose.translation
        mirror = None if self._mirror is None else moment.array_pose.rotate(self._mirror)
        moved = travel @ travel > 1e-8
        for target in self._targets:
            target.begin_step(travel if moved else None, mirror)

    def _apart(self, moment: Moment, a: Array, b: Array) -> Array:
        """How different directions of the tracking frame are, to the array if there is one."""
        if self._model is None:
            return np.linalg.norm(a - b, axis=-1)
        return self._model.apart(a @ moment.array_pose.rotation, b @ moment.array_pose.rotation)

    def _centres(self) -> Array:
        return np.array([target.cloud.centre for target in self._targets]).reshape(-1, 3)

    def _see(self, moment: Moment) -> None:
        origin, residual = moment.array_pose.translation, math.radians(self._rig.camera.residual_deg)
        latest: dict[Target, Sighting] = {}
        for view in moment.views:
            if view.camera_pose is None:
                continue
            found = self._assign(moment, sightings(view.sight, view.camera_pose, origin, residual))
            for target, sighting in found.items():
                if not math.isnan(sighting.face.mouth):
                    target.lips.read(sighting.time, sighting.face.mouth)
            latest |= found
            for target in self._targets if view.sight.searched else ():
                if target not in found:
                    target.miss(*coverage(view.sight, view.camera_pose, target.places(origin)))
        for target, sighting in latest.items():
            target.see(sighting, moment.time, self._rng)

    def _assign(self, moment: Moment, faces: list[Sighting]) -> dict[Target, Sighting]:
        """A face keeps its target; a new one takes the nearest free target, or starts one."""
        owners = {target.face_id: target for target in self._targets}
        found = {owners[s.face.id]: s for s in faces if s.face.id in owners}
        for sighting in (s for s in faces if s.face.id not in owners):
            misfits = {t: self._misfit(moment, t, sighting) for t in self._targets if t not in found}
            target = min(misfits, key=misfits.__getitem__, default=None)
            if target is None or misfits[target] > 1:
                target = self._add(sighting.direction, sighting.spread * np.eye(3), moment.time)
            target.face_id = sighting.face.id
            found[target] = sighting
        return found

    def _misfit(self, moment: Moment, target: Target, sighting: Sighting) -> float:
        """Up to 1 for a face that may be this target's."""
        gate = _FACE_GATE + 2 * math.hypot(sighting.spread, *sighting.parallax)
        if target.kind.has_face:
            gate += math.radians(4) * min(moment.time - target.active_at, 3)
            return math.dist(target.cloud.centre, sighting.direction) / gate
        apart = min(float(self._apart(moment, cloud.centre, sighting.direction)) for cloud in target.clouds)
        return (0.5 * (target.id is None) + apart / gate) * (2 if target.kind.log_odds < -3 else 1)

    def _add(self, direction: Array, spread: Array, time: float, mirror: Array | None = None) -> Target:
        cloud = Cloud.around(direction, spread, self.settings.targets.particles, time, self._rng)
        self._targets.append(Target(cloud, time, mirror))
        return self._targets[-1]

    def _hear(self, moment: Moment) -> None:
        sound = moment.sound
        if sound and sound.onsets.size and not moment.robot_speaking:
            self._listen(moment, sound)
        else:
            for target in self._targets:
                target.sounding.update(_SILENT)
        for target in self._targets:
            target.lips.update(target.sounding.now)

    def _listen(self, moment: Moment, sound: SoundEvidence) -> None:
        model, pose, time = self._model_for(sound), moment.array_pose, moment.time
        self._own_noise.follow(time, pose)
        noises = list(pose.rotate(self._own_noise.directions))
        guesses = [target.guesses(time) for target in self._targets]
        peaks = pose.rotate(sound.peaks)
        spread = pose.rotate(model.axes * np.minimum(math.radians(T['bs']) / (model.extents + 1e-6), math.radians(T['bm']))[:, None])
        known = np.array([guess[0] for guess in guesses] + noises).reshape(-1, 3)
        aparts = self._apart(moment, peaks[:, None], known).tolist()
        leaps, taken, voices = {}, set(), {}
        for index in np.flatnonzero(sound.votes > T['votes']):
            apart = aparts[index]
            is_clear = sound.votes[index] > T['clear']
            movers = [k for k, t in enumerate(self._targets[:len(apart) - len(noises)]) if is_clear and k not in taken and apart[k] < t.reach(time)]
            near = [k for k, a in enumerate(apart) if a < math.radians(T['new'])]
            owner = min(movers or near, key=apart.__getitem__, default=None)
            if owner is None:
                mirror = None if self._mirror is None else pose.rotate(self._mirror)
                direction = pose.rotate(likeliest_image(model, sound.peaks[index]))
                voices[index] = self._add(direction, spread, time, mirror)
                guesses.append([direction])
            elif owner < len(apart) - len(noises):
                taken.add(owner)
                voices[index] = target = self._targets[owner]
                if (movers or target.id is None) and apart[owner] > math.radians(T['lm']) and sound.votes[index] > T['clear']:
                    goal = peaks[index]
                    if self._mirror is not None:
                        normal = pose.rotate(self._mirror)
                        goal = goal + (math.copysign(goal @ normal, known[owner] @ normal) - goal @ normal) * normal
                    leaps[target] = goal, spread
                    guesses[owner].append(goal)
        if not self._targets:
            return

        shares = np.array([target.shares for target in self._targets] + [(0.1, 1.0)] * len(noises), np.float32)
        hearing = Hearing(model, pose, sound, guesses + [[noise] for noise in noises], shares, np.array([1.0 if t.id else T['ex'] for t in self._targets] + [1.0] * len(noises), np.float32))
        self.dbg=hearing,list(self._targets)
        talking = {t: t.sounding.now for t in self._targets if t.kind.voice > 2}
        for index, target in voices.items():
            if (speech := float(sound.voice[index])) >= 0:
                weight = float(sound.share[index] / np.fmax.reduce(sound.share)) ** T['sp']
                # Another's voice leaks into every beam.
                leak = max((p for other, p in talking.items() if other is not target), default=0) * speech
                target.kind.hear(speech, weight * (1 - T['leak'] * leak))
        supports = [fresh + T['st'] * steady for fresh, steady in hearing.support]
        loudest = max(supports)
        loudest_voice = max((s for s, t in zip(supports, self._targets) if t.kind.voice > T['ev']), default=0)
        for index, target in enumerate(self._targets):
            target.hear(hearing, index, time, loudest_voice if target.kind.voice > T['tv'] else loudest, leaps.get(target))
        self._targets = self._own_noise.sift(self._targets, hearing, pose)

    def _model_for(self, sound: SoundEvidence) -> BinModel:
        used = sound.microphones > 0
        if self._model is None or (used != self._model.used).any():
            assert self._rig.array
            self._model = BinModel(self._rig.array, used)
            self._mirror = mirror_normal(self._model)
        return self._model

    def _review(self, moment: Moment, elapsed: float) -> None:
        """Name the targets that have proved themselves, and drop the doubles and the long gone."""
        settings, time = self.settings.targets, moment.time
        for target in self._targets:
            target.fade(time, elapsed, settings.patience_s)
        self._drop_doubles(moment, elapsed)
        for target in [t for t in self._targets if t.id is None and t.exists > 0]:
            self._name(moment, target)

        def is_kept(target: Target) -> bool:
            if target.id is None:
                return target.exists > -5.5
            is_loudspeaker = target.kind.seen and not target.kind.has_face
            return time - target.active_at < (_LOUDSPEAKER_MEMORY_S if is_loudspeaker else 2 * settings.patience_s)

        kept = sorted(filter(is_kept, self._targets), key=lambda t: (t.id is None, -t.active_at))
        self._targets = kept[: settings.most]

    def _drop_doubles(self, moment: Moment, elapsed: float) -> None:
        centres = self._centres()
        close = self._apart(moment, centres[:, None], centres) < math.radians(T['same'])
        # What sounds from straight above or below another is its echo in the ceiling or the floor.
        level = normalised(centres[:, :2])
        close |= level @ level.T > math.cos(math.radians(T['az']))
        doubles = set()
        for i, j in zip(*np.nonzero(np.triu(close, 1)), strict=True):
            weaker, stronger = sorted((self._targets[i], self._targets[j]), key=lambda t: (t.seen_at, t.exists > 0, t.lead_s))
            weaker.crowded_s += 2 * elapsed
            has_own_face = moment.time - weaker.seen_at < 1.5
            is_other_kind = weaker.kind.log_odds < -3 < stronger.kind.log_odds and weaker.lead_s > 2
            if not has_own_face and (weaker.id is None or (weaker.crowded_s > 1 and not is_other_kind)):
                doubles.add(weaker)
                if weaker.id is not None and (stronger.id is None or weaker.id < stronger.id):
                    stronger.succeed(weaker)
        for target in self._targets:
            target.crowded_s = max(target.crowded_s - elapsed, 0)
        self._targets = [target for target in self._targets if target not in doubles]

    def _name(self, moment: Moment, target: Target) -> None:
        """Somebody who moved in silence, unseen, keeps their name."""

        def misfit(other: Target) -> float:
            idle = target.born_at - other.active_at
            if other.id is None or idle < 0 or moment.time - other.seen_at < 0.5 or other.kind.log_odds < -2:
                return math.inf
            reach = math.radians(min(16 + 2 * idle, 22))
            return float(self._apart(moment, other.cloud.centre, target.cloud.centre)) / reach

        earlier = min(self._targets, key=misfit)
        if misfit(earlier) < 1:
            target.succeed(earlier)
            self._targets.remove(earlier)
        else:
            target.id = next(self._ids)

    def _estimate(self, moment: Moment) -> Estimate:
        settings, origin = self.settings.targets, moment.array_pose.translation

        def is_masked(target: Target) -> bool:
            azimuth = math.atan2(target.cloud.centre[1], target.cloud.centre[0])
            reach = math.radians(settings.mask_radius_deg)
            return any(abs(wrap(azimuth - math.radians(mask))) <= reach for mask in settings.masks_deg)

        named = {target.id: target for target in self._targets if target.id is not None and target.exists > -2}
        tracks = tuple(named[i].track(moment.time, origin, is_masked(named[i])) for i in sorted(named))
        self._speaker = next_speaker(self._speaker, tracks)
        face_id = None if self._speaker is None else named[self._speaker].face_id
        heads = tuple(head for view in moment.views for head in self._heads.heads(view.sight, face_id))
        return Estimate(moment.time, moment.array_pose, moment.camera_pose, tracks, self._speaker, heads)
