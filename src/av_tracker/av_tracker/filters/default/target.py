"""One target: where it is, whether it exists, and what it is."""

from __future__ import annotations

import math

import numpy as np

from av_localization.geometry import Array
from av_tracker.estimates import Track
from av_tracker.filters.default.beliefs import Kind, Lips, Sounding, T, clamp, probability
from av_tracker.filters.default.cloud import Cloud
from av_tracker.filters.default.hearing import Hearing
from av_tracker.filters.default.seeing import SIZE_DOUBT, Sighting

_USUAL_DISTANCE_M = 1.7
_NEWBORN, _SURE = -5.0, 8.0
_LOCATES_FROM = 1.0
"""The log likelihood ratio of sounding from which a block is used to move the particles."""


class Target:
    def __init__(self, cloud: Cloud, time: float, mirror: Array | None = None) -> None:
        """`mirror` is the normal of the plane in which the sound that it was born from has a mirror image."""
        self.id: int | None = None
        """Given once the target more likely exists than not."""
        self.cloud = cloud
        self.rival: Cloud | None = None
        """The mirror image, from when a turn of the array begins to tell the two apart until it has."""
        self._mirror, self._lead = mirror, 1.0
        self.exists = _NEWBORN
        self.sounding, self.kind, self.lips = Sounding(), Kind(), Lips()
        self.distance = math.nan
        self.face_id: int | None = None
        self.born_at = self.active_at = time
        self.seen_at = -math.inf
        self.lead_s = 0.0
        """For how long it has been the clearest sound."""
        self.crowded_s = 0.0
        self.shares = np.zeros(2, np.float32)
        self._was_at = cloud.centre

    @property
    def clouds(self) -> list[Cloud]:
        return [self.cloud, self.rival] if self.rival else [self.cloud]

    def places(self, origin: Array) -> Array:
        """Where it may be (P, 3), for an array at `origin`. A mirror image counts for a third."""
        directions = self.cloud.directions
        image = self.rival or (None if self._mirror is None else self.cloud.mirrored(self._mirror))
        if image:
            directions = np.vstack([directions, image.directions[::2]])
        return origin + directions * self._likely_distance

    @property
    def _likely_distance(self) -> float:
        return _USUAL_DISTANCE_M if math.isnan(self.distance) else self.distance

    def begin_step(self, travel: Array | None, mirror: Array | None) -> None:
        """The array has moved by `travel`, and its mirror plane now has this normal."""
        self._was_at = self.cloud.centre
        if self._mirror is not None and (mirror is None or abs(mirror @ self._mirror) < math.cos(0.02)):
            self.rival, self._mirror = self.cloud.mirrored(self._mirror), None
        if travel is not None:
            distance = self._likely_distance
            self.distance = math.dist(self.distance * self.cloud.centre, travel)
            for cloud in self.clouds:
                cloud.shift(travel, distance, 0.6 if math.isnan(self.distance) else 2 * SIZE_DOUBT)

    @property
    def _restless(self) -> float:
        return 0.1 if self.kind.log_odds < -3 else 1.0

    def reach(self, time: float) -> float:
        """How far from its particles a sound may be and still be this talker, moving on."""
        idle = time - self.active_at
        if self.id is None or idle > T['idle'] or self.kind.log_odds < -1 or time - self.seen_at < 0.5:
            return 0.0
        return min(math.radians(T['r0']) + (math.radians(T['r1']) + abs(self.cloud.speed)) * idle, math.radians(30))

    def guesses(self, time: float) -> list[Array]:
        """The directions at which to judge whether it sounds."""
        if self.sounding.now > 0.5 and abs(self.cloud.speed) > 0.1:
            self.cloud.predict(time, self._restless)
        return [cloud.centre for cloud in self.clouds]

    def hear(self, hearing: Hearing, index: int, time: float, louder: float, leap) -> None:
        """`louder` is the support of the strongest source that this one could be an echo of."""
        fresh, steady = hearing.log_ratios[index]
        # Speech is never steady, so a steady sound in a person's direction is something else.
        log_ratio = fresh + (0.0 if self.kind.log_odds > 0 else T['st'] * max(steady, 0.0))
        if steady > max(fresh, 3):
            self.kind.hear(0.0, T['sv'])
        self.sounding.update(log_ratio, clamp(T['lw'] * self.lips.motion, -T['lc'], T['lc']) if self.lips.log_odds > 0 else 0)
        self.shares += T['sh'] * (hearing.shares[index] - self.shares)
        if log_ratio > _LOCATES_FROM:
            fits = []
            for cloud in self.clouds:
                cloud.predict(time, self._restless)
                priors = cloud.leap(*leap, time - self.active_at) if leap and not self.rival else 0
                fits.append(cloud.weigh(priors + hearing.log_likelihoods(index, cloud.directions)))
            if self.rival:
                self._compare(fits[0] - fits[1])
        # An echo has the onsets of its source, but fewer of them.
        own = hearing.support[index][0] + T['st'] * hearing.support[index][1]
        lead = clamp((own / max(louder, 1e-9) - T['l0']) / T['l1'], 0, 1)
        gain = clamp(T['ga'] * (log_ratio - T['th']), 0, T['cap']) * lead * (1 if abs(self.cloud.centre[2]) < 0.8 else 0.4)
        if gain > 0:
            self.lead_s += 0.1 * gain / T['cap']
            if self.sounding.now > 0.5:
                self.active_at = time
        self.exists = min(self.exists + gain - (T['dec'] if self.id is None else 0), _SURE)

    def _compare(self, advantage: float) -> None:
        assert self.rival
        self._lead += 0.5 * clamp(advantage, -3, 3)
        if self._lead < -1:
            self.cloud, self.rival, self._lead = self.rival, self.cloud, -self._lead
            self._was_at = self.cloud.centre
        if self._lead > 6:
            self.rival = None

    def see(self, sighting: Sighting, time: float, rng: np.random.Generator) -> None:
        fits = sighting.log_likelihoods(self.cloud.predict(time, 1.0))
        if fits.max() > -4.5:
            self.cloud.weigh(fits)
        else:
            self.cloud = Cloud.around(sighting.direction, sighting.spread * np.eye(3), len(fits), time, rng)
            self._was_at = self.cloud.centre
        self.rival = self._mirror = None
        self.distance = sighting.distance
        self.exists = min(max(self.exists, -2.0) + 1.5 * sighting.face.score, _SURE)
        self.kind.see_face()
        self.active_at = self.seen_at = time

    def miss(self, in_view: float, chance: float) -> None:
        """The camera searched for this target's face, and found none."""
        self.kind.see_no_face(in_view, chance)
        if self.kind.has_face and self.sounding.now < 0.5:
            self.exists += 1.2 * math.log(1 - chance)

    def fade(self, time: float, elapsed: float, patience: float) -> None:
        """Let the belief in an idle target run out: sooner for one that was never clear."""
        patience *= 1.0 if self.kind.has_face else clamp(self.lead_s / T['full'], 0.05, 1.0)
        self.exists = max(min(self.exists, 2 * (patience - (time - self.active_at))), _NEWBORN - 1)

    def succeed(self, earlier: Target) -> None:
        """Take over the name and the nature of a target that turns out to have been this one."""
        self.id, self.born_at, self.lead_s = earlier.id, earlier.born_at, self.lead_s + earlier.lead_s
        if not self.kind.has_face:
            self.kind, self.lips, self.distance = earlier.kind, earlier.lips, earlier.distance

    def track(self, time: float, origin: Array, masked: bool) -> Track:
        """As it was one step ago, at `time`, in the light of this step."""
        assert self.id is not None
        x, y, z = self._was_at.tolist()
        azimuth, elevation = math.atan2(y, x), math.atan2(z, math.hypot(x, y))
        azimuth_std, elevation_std = self.cloud.spread(time)
        human = 0.0 if masked else probability(self.kind.log_odds)
        own = probability(self.lips.log_odds + 0.3 * min(self.kind.voice + 8, 0)) if self.kind.has_face else 1.0
        sounding = self.sounding.before
        # All three must hold; the least likely decides, so that two narrow yeses do not make a no.
        speech = min(sounding, human, own) * max(sounding, 0.98)
        distance_std = self.distance * math.hypot(SIZE_DOUBT, 0.02 * min(time - self.seen_at, 25))
        # The axes along which distance, azimuth and elevation move the target, each one deviation long.
        cos, sin, level = math.cos(azimuth), math.sin(azimuth), math.cos(elevation)
        across, up = self.distance * azimuth_std * level, self.distance * elevation_std
        axes = np.array(
            [
                (x * distance_std, y * distance_std, z * distance_std),
                (-sin * across, cos * across, 0 * across),
                (-z * cos * up, -z * sin * up, level * up),
            ]
        )
        return Track(
            self.id,
            azimuth,
            elevation,
            probability(self.exists),
            sounding,
            human,
            speech,
            azimuth_std,
            elevation_std,
            self.distance,
            distance_std,
            origin + self.distance * self._was_at,
            axes.T @ axes,
            self.kind.seen,
        )


T.update(idle=1.,r0=12,r1=15,st=.5,sv=.5,tm=.5,on=1.5,sh=.3,ga=.35,th=3, cap=3.0, l0=0.3, l1=0.5, dec=0.25, full=0.5)
