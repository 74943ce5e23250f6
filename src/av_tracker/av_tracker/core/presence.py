"""From estimates to who is here, and to the moments at which people arrive, return and leave."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from av_localization.audio.block import STEP_S
from av_localization.core.geometry import wrap
from av_localization.core.time import went_back
from av_tracker.core.estimates import Estimate, Track
from av_tracker.core.settings import Settings

ARRIVAL_S = 0.2
"""How long a silent person must be seen. A returning one often gets their old id back meanwhile."""
DEPARTURE_S = 0.3
"""How long a person must be missing."""
_STAYS = 0.2
"""Someone who is here stays so down to this probability of existing, and of being human."""
_WALKING_STD, _WALKING_MOVE, _WALKING_S = math.radians(12), math.radians(3), 1.2
"""A direction that is this unsure and has moved this far, this soon after someone was in view, shows that
they have walked out. That of someone who stands still takes several seconds."""
_MOST_FORMER_IDS = 32


@dataclass(frozen=True, eq=False)
class Person:
    """Times that have not happened are -inf."""

    track: Track
    """In the latest estimate that took it for a person."""
    former_ids: tuple[int, ...] = ()
    visits: int = 0
    arrived: float = -math.inf
    last_seen: float = -math.inf
    last_heard: float = -math.inf
    facing_sum: float = 0.0
    facing_count: int = 0
    """The steps of their latest turn of speech in which `p_facing` was known."""

    @property
    def p_facing_in_speech(self) -> float:
        return self.facing_sum / self.facing_count if self.facing_count else math.nan


@dataclass(frozen=True, eq=False)
class PersonEvent:
    type: Literal["arrived", "returned", "left", "merged"]
    time: float
    person: Person
    former_id: int = 0
    away: float = 0.0


@dataclass(eq=False)
class _Record:
    person: Person
    since: float
    until: float
    """The latest stretch of estimates that took the track for a person."""
    here: bool = False
    walked_out: bool = False
    """Their track may last, but they are missing until they are seen or heard again."""
    seen_azimuth: float = math.nan
    left: float = -math.inf


class Presence:
    """Of those who have left it keeps ids and times, for as long as the filter may know them again."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._records: dict[int, _Record] = {}
        self._tracked: set[int] = set()
        self._time = -math.inf

    @property
    def people(self) -> list[Person]:
        return [record.person for _, record in sorted(self._records.items()) if record.here]

    def push(self, estimate: Estimate) -> list[PersonEvent]:
        events = self.finish() if went_back(estimate.time, self._time) else []
        self._time = estimate.time
        ended = {former for former, _ in estimate.merged}
        events += [event for pair in estimate.merged for event in self._merge(*pair, estimate)]
        for track in estimate.tracks:
            is_here = track.id in self._records and self._records[track.id].here
            stays = is_here and min(track.p_exists, track.p_human) >= _STAYS
            if (track.is_person or stays) and track.id not in ended:
                events += self._observe(track)
        # Counted from here, the filter's memory starts up to `patience_s` later.
        kept_s = self.settings.targets.memory_s + self.settings.targets.patience_s
        self._tracked = {track.id for track in estimate.tracks}
        for track_id, record in list(self._records.items()):
            if not _lasts(missing_s := self._time - record.until, DEPARTURE_S):
                continue
            if record.here:
                events.append(self._leave(record))
            if track_id not in self._tracked and (missing_s > kept_s or not record.person.visits):
                del self._records[track_id]
        return events

    def forget(self) -> None:
        """Drop what is kept of those whose tracks have ended."""
        self._records = {
            n: record for n, record in self._records.items() if record.here or n in self._tracked
        }

    def finish(self) -> list[PersonEvent]:
        """Everyone leaves and is forgotten, because the ids are about to begin again."""
        records, self._records = self._records, {}
        return [self._leave(record) for record in records.values() if record.here]

    def _observe(self, track: Track) -> list[PersonEvent]:
        time = self._time
        record = self._records.setdefault(track.id, _Record(Person(track), time, time))
        is_lost = (
            time - record.person.last_seen < _WALKING_S
            and track.azimuth_std > _WALKING_STD
            and abs(wrap(track.azimuth - record.seen_azimuth)) > _WALKING_MOVE
        )
        record.walked_out = (record.walked_out or is_lost) and not (track.in_view or track.speaking)
        if record.walked_out:
            return []
        if not record.here and _lasts(time - record.until, DEPARTURE_S + STEP_S):
            record.since = time
        person = replace(record.person, track=track)
        if track.in_view:
            person, record.seen_azimuth = replace(person, last_seen=time), track.azimuth
        record.person, record.until = self._heard(person) if track.speaking else person, time
        is_shown = track.seen or track.in_view
        if record.here or not (track.speaking or (is_shown and _lasts(time - record.since, ARRIVAL_S))):
            return []
        record.here, record.person = (
            True,
            replace(record.person, visits=person.visits + 1, arrived=record.since),
        )
        return [self._returned(record) if person.visits else PersonEvent("arrived", time, record.person)]

    def _heard(self, person: Person) -> Person:
        if _lasts(self._time - person.last_heard, max(self.settings.voices.pause_s, STEP_S) + STEP_S):
            person = replace(person, facing_sum=0.0, facing_count=0)
        if not math.isnan(facing := person.track.p_facing):
            person = replace(
                person, facing_sum=person.facing_sum + facing, facing_count=person.facing_count + 1
            )
        return replace(person, last_heard=self._time)

    def _leave(self, record: _Record) -> PersonEvent:
        track = replace(record.person.track, in_view=False, p_facing=math.nan)
        record.person, record.here, record.left = replace(record.person, track=track), False, record.until
        return PersonEvent("left", self._time, record.person)

    def _merge(self, former_id: int, track_id: int, estimate: Estimate) -> list[PersonEvent]:
        if former_id == track_id or (former := self._records.pop(former_id, None)) is None:
            return []
        track = next(
            (t for t in estimate.tracks if t.id == track_id), replace(former.person.track, id=track_id)
        )
        record = self._records.setdefault(track_id, _Record(Person(track), former.since, former.until))
        ours, theirs = record.person, former.person
        record.person = replace(
            max(ours, theirs, key=lambda person: person.last_heard),
            track=track,
            former_ids=(*ours.former_ids, *theirs.former_ids, former_id)[-_MOST_FORMER_IDS:],
            visits=ours.visits + theirs.visits - (record.here and former.here),
            arrived=min(
                (each.person.arrived for each in (record, former) if each.here), default=ours.arrived
            ),
            last_seen=max(ours.last_seen, theirs.last_seen),
        )
        events = [PersonEvent("merged", self._time, record.person, former_id)]
        if former.here and ours.visits and not record.here:
            events.append(self._returned(record))
        if former.until > record.until:
            record.since, record.until = former.since, former.until
        record.here, record.left = record.here or former.here, max(record.left, former.left)
        return events

    def _returned(self, record: _Record) -> PersonEvent:
        return PersonEvent(
            "returned", self._time, record.person, away=max(record.person.arrived - record.left, 0)
        )


def _lasts(seconds: float, least: float) -> bool:
    return seconds > least - STEP_S / 2
