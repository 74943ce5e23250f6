"""One target: where it is, whether it exists, and what it is."""

from __future__ import annotations

import math

import numpy as np

from av_localization.core.geometry import Array
from av_tracker.core.estimates import Track
from av_tracker.filters.default.ambiguity import Ambiguity
from av_tracker.filters.default.beliefs import Kind, Sounding, clamp, probability
from av_tracker.filters.default.cloud import Cloud
from av_tracker.filters.default.hearing import Heard, Hearing, Source
from av_tracker.filters.default.mouth import Mouth
from av_tracker.filters.default.seeing import SIZE_DOUBT, Sighting

NEWBORN, _SURE = -5.0, 8.0
"""Log odds of existence."""
STEADY_WEIGHT = 0.5
_USUAL_DISTANCE_M = 1.7
_LOCATES_FROM, _PROVES_FROM = 1.0, 3.0
"""The log likelihood ratios of sounding from which a block moves the particles, and counts as proof."""
_PROOF_RATE, _MOST_PROOF, _DOUBT = 0.35, 3.0, 0.06
_ECHO_SHARE, _SOURCE_SHARE = 0.3, 0.8
"""Against the strongest source, an echo has less than the first of these and a source at times the second."""
_CLOSE_SHARE = 52.0
"""Fresh snapshots for each diffuse one in the best block of a source that has hardly any echoes."""
_LIPS_WEIGHT, _MOST_LIPS = 0.3, 0.7
_PERSON_EVERY_S, _DEVICE_EVERY_S = 0.15, 0.95
_PROOF_FOR_PATIENCE = 15.0


class Target:
    def __init__(self, cloud: Cloud, time: float, mirror: Array | None = None) -> None:
        """`mirror` is the normal of the plane in which the sound that it was born from has a mirror image."""
        self.id: int | None = None
        """Given once the target more likely exists than not."""
        self.cloud = cloud
        self._mirror = mirror
        self._rival: Cloud | None = None
        """The mirror image, from when a turn of the array begins to tell the two apart until it has."""
        self._lead = 1.0
        self.exists = NEWBORN
        self.proof = 0.0
        """All the evidence of existence that its sound has given."""
        self.sounding, self.kind, self.mouth = Sounding(), Kind(), Mouth()
        self.distance = math.nan
        self.pace = 0.0
        """How fast its sound has lately moved, at most."""
        self.face_id: int | None = None
        self.born_at = self.active_at = time
        self.seen_at = self._heard_at = self._located_at = -math.inf
        self._shares, self._best_share = (0.0, 0.0), 0.0
        self._was_at = cloud.centre

    @property
    def clouds(self) -> list[Cloud]:
        return [self.cloud, self._rival] if self._rival else [self.cloud]

    @property
    def is_device(self) -> bool:
        return self.kind.log_odds < -3

    @property
    def is_surely_device(self) -> bool:
        return self.is_device and (self.kind.seen or self.kind.voice < -15)

    @property
    def is_proved(self) -> bool:
        return self.proof > _PROOF_FOR_PATIENCE

    @property
    def _likely_distance(self) -> float:
        return _USUAL_DISTANCE_M if math.isnan(self.distance) else self.distance

    def places(self, origin: Array, ambiguity: Ambiguity) -> Array:
        """Where it may be (P, 3), for an array at `origin`. A mirror image counts for a third."""
        directions = self.cloud.directions
        if image := self._rival or (self._mirror is not None and self.cloud.mirrored(self._mirror)):
            directions = np.vstack([directions, image.directions[::2]])
        if not self.kind.has_face:
            directions = ambiguity.without_echoes(directions, min(self._best_share / _CLOSE_SHARE, 1))
        return origin + directions * self._likely_distance

    def reach(self, time: float) -> float:
        """How far from its particles a sound may be and still be this talker, moving on."""
        idle = time - self._heard_at
        if self.id is None or idle > 1 or self.kind.log_odds < -1 or time - self.seen_at < 0.5:
            return 0.0
        return min(math.radians(14) + (math.radians(15) + self.pace) * idle, math.radians(30))

    def begin_step(self, time: float, travel: Array | None, mirror: Array | None) -> None:
        """The array has moved by `travel`, and its mirror plane now has this normal."""
        self._was_at = self.cloud.centre
        if self.sounding.before < 0.2 and self.sounding.now < 0.2:
            self.kind.rest()
        if self._mirror is not None and (mirror is None or abs(mirror @ self._mirror) < math.cos(0.02)):
            self._rival, self._mirror = self.cloud.mirrored(self._mirror), None
        if travel is not None:
            for cloud in self.clouds:
                cloud.shift(travel, self._likely_distance, 0.6 if math.isnan(self.distance) else SIZE_DOUBT)
            self.distance = math.dist(self.distance * self._was_at, travel)
        if self.sounding.now > 0.5 and self.cloud.speed > 0.1 and time - self._heard_at < 0.45:
            self.cloud.predict(time)

    def as_source(self, goal: Array | None) -> Source:
        """`goal` is a sound that it may have moved to."""
        guesses = [cloud.centre for cloud in self.clouds] + ([] if goal is None else [goal])
        return Source(guesses, self._shares, 0.3 if self.id is None else 1.0)

    def hear(self, heard: Heard, standing: float, time: float) -> bool:
        """`standing` is its snapshots over those of the strongest source that it could be an echo of.

        Returns whether the block is worth locating it by.
        """
        fresh, steady = heard.log_ratios
        # A steady sound in a person's direction is something else.
        log_ratio = fresh + (0.0 if self.kind.log_odds > 0 else STEADY_WEIGHT * max(steady, 0.0))
        if steady > max(fresh, _PROVES_FROM):
            self.kind.hear_steady()
        lips = self.mouth.talking if self.mouth.log_odds > 0 else 0.0
        self.kind.see_lips(lips)
        self.sounding.update(log_ratio, clamp(_LIPS_WEIGHT * lips, -_MOST_LIPS, _MOST_LIPS))
        self._best_share = max(self._best_share, heard.shares[0]) * 0.999
        self._shares = (
            0.7 * self._shares[0] + 0.3 * heard.shares[0],
            0.7 * self._shares[1] + 0.3 * heard.shares[1],
        )
        self._prove(log_ratio, standing, time)
        # The echoes of others must not carry a silent target off.
        return (standing > _ECHO_SHARE or self.sounding.before > 0.9) and self._wants_locating(
            log_ratio, time
        )

    def _prove(self, log_ratio: float, standing: float, time: float) -> None:
        proof = clamp(_PROOF_RATE * (log_ratio - _PROVES_FROM), 0, _MOST_PROOF)
        proof *= clamp((standing - _ECHO_SHARE) / (_SOURCE_SHARE - _ECHO_SHARE), 0, 1)
        # From steeply above or below come mostly the ceiling, the floor and the robot itself.
        proof *= 1 if abs(self.cloud.centre[2]) < 0.82 else 0.4 * (self.kind.voice > 5)
        self.proof += proof
        self.exists = min(self.exists + proof - _DOUBT * (self.id is None), _SURE)
        if proof > 0 and self.sounding.now > 0.5:
            self.active_at = self._heard_at = time

    def _wants_locating(self, log_ratio: float, time: float) -> bool:
        # What stands still and is well known, or is being watched, needs no new look in every block.
        is_settled = self.is_proved and not self._rival and self.cloud.speed < 0.1
        is_due = time - self._located_at > (_DEVICE_EVERY_S if self.is_surely_device else _PERSON_EVERY_S)
        is_heard = log_ratio > (_LOCATES_FROM if self.id and self.sounding.now > 0.5 else _PROVES_FROM)
        return is_heard and (is_due or not (is_settled or time - self.seen_at < 0.25))

    def locate(self, hearing: Hearing, index: int, time: float, leap: tuple[Array, Array] | None) -> None:
        """Weigh the particles as source `index`. `leap` is where it may have moved, and the spread."""
        fits = []
        for cloud in self.clouds:
            cloud.predict(time, walks=not self.is_device)
            log_priors = cloud.leap(*leap, time - self._located_at) if leap and not self._rival else 0.0
            fits.append(cloud.weigh(log_priors + hearing.log_likelihoods(index, cloud.directions)))
        self._located_at = time
        self.pace = max(0.97 * self.pace, self.cloud.speed)
        if self._rival:
            self._lead += 0.5 * clamp(fits[0] - fits[1], -3, 3)
            if self._lead < -1:
                self.cloud, self._rival, self._lead = self._rival, self.cloud, -self._lead
                self._was_at = self.cloud.centre
            if self._lead > 6:
                self._rival = None

    def see(self, sighting: Sighting, time: float, rng: np.random.Generator) -> None:
        self.cloud.predict(time)
        fits = sighting.log_likelihoods(self.cloud.directions)
        if fits.max() > -4.5:
            self.cloud.weigh(fits)
        else:
            self.cloud = Cloud.around(sighting.direction, sighting.spread * np.eye(3), len(fits), time, rng)
            self._was_at = self.cloud.centre
        self._rival = self._mirror = None
        self.distance = sighting.distance
        self.exists = min(max(self.exists, -2.0) + 1.5 * sighting.face.score, _SURE)
        self.kind.see_face()
        self.active_at = self.seen_at = time

    def miss(self, in_view: float, chance: float) -> None:
        """The camera searched for this target's face, and found none."""
        self.kind.see_no_face(in_view, chance)
        if self.kind.has_face and self.sounding.now < 0.5:
            self.exists += 1.2 * math.log(1 - chance)

    def fade(self, time: float, patience: float) -> None:
        """Let the belief in an idle target run out: sooner for one that was never clear."""
        if self.id is not None:
            if not self.kind.has_face:
                patience *= clamp((self.proof + NEWBORN) / (_PROOF_FOR_PATIENCE + NEWBORN), 0.08, 1.0)
            self.exists = max(min(self.exists, 2 * (patience - (time - self.active_at))), NEWBORN / 2)

    def succeed(self, earlier: Target) -> None:
        """Take over the name and the nature of a target that turns out to have been this one."""
        self.id, self.born_at, self.proof = earlier.id, earlier.born_at, self.proof + earlier.proof
        if not self.kind.has_face:
            earlier.kind.voice += self.kind.voice
            self.kind, self.distance = earlier.kind, earlier.distance

    def _own_sound(self, time: float) -> float:
        """The probability that what sounds in a person's direction is that person."""
        if not self.kind.has_face:
            return 1.0
        if time - self.mouth.read_at < 1 or self.mouth.log_odds > 4:
            return probability(self.mouth.log_odds)
        # Where lips cannot be read, a long want of a voice has to do.
        return probability(self.mouth.log_odds + 0.3 * min(self.kind.voice + 10, 0))

    def track(self, time: float, origin: Array, masked: bool) -> Track:
        """As it was one step ago, at `time`, in the light of this step."""
        assert self.id is not None
        x, y, z = self._was_at.tolist()
        angles = math.atan2(y, x), math.atan2(z, math.hypot(x, y))
        spread = self.cloud.spread(time)
        sounding, human = self.sounding.before, 0.0 if masked else probability(self.kind.log_odds)
        # All three must hold. The least likely decides, so that two narrow yeses do not make a no.
        speech = min(sounding, human, self._own_sound(time), probability(2 * self.kind.words))
        known = self.id, *angles, probability(self.exists), sounding, human, speech, *spread
        if math.isnan(self.distance):
            return Track(*known, seen=self.kind.seen)
        distance_std = self.distance * math.hypot(SIZE_DOUBT, 0.02 * min(time - self.seen_at, 25))
        covariance = _covariance(*angles, self.distance * spread[0], self.distance * spread[1], distance_std)
        position = origin + self.distance * self._was_at
        return Track(*known, self.distance, distance_std, position, covariance, self.kind.seen)


def _covariance(azimuth: float, elevation: float, around: float, up: float, away: float) -> Array:
    """(3, 3) from the deviations of azimuth and elevation, each times the distance, and of the distance."""
    cos, sin, level, height = math.cos(azimuth), math.sin(azimuth), math.cos(elevation), math.sin(elevation)
    axes = np.array(
        [
            (-sin * level * around, cos * level * around, 0),
            (-cos * height * up, -sin * height * up, level * up),
            (cos * level * away, sin * level * away, height * away),
        ]
    )
    return axes.T @ axes
