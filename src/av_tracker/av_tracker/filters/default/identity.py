"""Labels: a track takes that of somebody who was lost, if it is likely them, and otherwise a new one."""

import itertools
import math
from dataclasses import replace

import numpy as np

from av_localization.audio.block import STEP_S
from av_localization.core.geometry import wrap
from av_tracker.filters.default import states as s
from av_tracker.filters.default.belief import Belief
from av_tracker.filters.default.cues.appearance import NO_LOOK, Appearance, log_ratio
from av_tracker.filters.default.parameters import Parameters
from av_tracker.filters.default.track import Bernoulli

_SAME = math.radians(7)
_MERGE_AFTER_S = 1.2
_STAYED, _PACE = math.radians(7), math.radians(25)
"""How far from where they were somebody is found again, and how fast that grows once they have strayed."""
_LINGERING_S = 0.6
"""How long a voice may go on in its old track while the new one forms."""
_OVERLAP_S = 0.3
"""How long the sight stage may show one head twice."""
_OUT_OF_MIND_S = 2.0
"""After this long, the place says little of somebody who is seen: strangers come by the same door."""
_SETTLED_LOOKS, _CHECKED_LOOKS = 30, 3
_LIKE, _LIKER = 1.0, 4.0
"""Log likelihood ratios: of looking like somebody, and of looking more like them than like another."""
_SURE_ODDS = 5.0
"""Needed of somebody who is seen, where more looks will come: a mistaken person is the worse error."""
_MOST_REMEMBERED, _RIVALS = 100, 8


class Identities:
    def __init__(self, parameters: Parameters) -> None:
        self._p = parameters
        self._unused = itertools.count(1)
        self.gone: list[Bernoulli] = []
        """Labelled tracks that were dropped, and may come back."""
        self.merged: list[tuple[int, int]] = []
        """As `Estimate.merged`, for the reader to clear."""

    def retire(self, tracks: list[Bernoulli]) -> None:
        labelled = [track for track in tracks if track.label]
        for track in labelled:
            track.belief = Belief.of(np.where(s.CLUTTER, 0.5, 1e-6 * track.belief.states))
        self.gone = (self.gone + labelled)[-_MOST_REMEMBERED:]

    def label(self, tracks: list[Bernoulli], time: float, memory_s: float) -> set[Bernoulli]:
        """Label the tracks that have come to exist. Returns those that others have taken the place of."""
        self.gone = [track for track in self.gone if time - track.active_at < memory_s]
        for track in tracks:
            if track.latest.looks >= _CHECKED_LOOKS:
                self._check_looks(track, tracks, time)
        replaced = set()
        for track in tracks:
            looks = track.appearance.looks
            is_open = track.seen_at == time and 0 < looks <= _SETTLED_LOOKS and looks % 3 == 0
            if (track.label and not is_open) or track in replaced or track.belief.exists < 0.5:
                continue
            if track.label is None:
                if not self._is_confirmed(track):
                    continue
                # Until lately it may have been only clutter.
                track.born_at = max(track.born_at, time - _LINGERING_S)
            if earlier := self._predecessor(track, tracks, time):
                self.gone = [other for other in self.gone if other is not earlier]
                self._succeed(track, earlier)
                if _has_ended(earlier, track):
                    replaced.add(earlier)
            elif track.label is None:
                track.label = next(self._unused)
        return replaced

    def _predecessor(self, track: Bernoulli, tracks: list[Bernoulli], time: float) -> Bernoulli | None:
        """Whoever was lost and is likelier to be this track than all others and a newcomer together."""
        # Nobody is seen in two places.
        before = min(track.born_at + _OVERLAP_S, time - _OVERLAP_S / 2)
        lost = [t for t in tracks + self.gone if t.label and t.seen_at < before and t is not track]
        if not (odds := [self._odds(track, other) for other in lost]):
            return None
        best = max(odds)
        earlier = lost[odds.index(best)]
        newcomer = _SURE_ODDS if _looks_tell(track, earlier) else 1
        return earlier if best > newcomer + sum(odds) - best else None

    def _is_confirmed(self, track: Bernoulli) -> bool:
        """A wall's echo lasts as a faint noise does, so a noise must also have been clear at some time."""
        is_clear = max(track.levels.best, track.levels.steady) > self._p.clear_noise
        return is_clear or track.has_face or (track.voiced and track.belief.human_if_exists > 0.5)

    def _check_looks(self, track: Bernoulli, tracks: list[Bernoulli], time: float) -> None:
        """A track may go on with another's head, where two pass or where one leaves and one comes.

        While it stays in view, looking unlike itself is not enough: people turn round.
        """
        latest, lost_at, track.latest, track.lost_at = track.latest, track.lost_at, NO_LOOK, -math.inf
        if not track.label or (own := log_ratio(latest, track.appearance, self._p)) > _LIKE:
            return
        ratios = {
            other: log_ratio(latest, other.appearance, self._p)
            for other in tracks + self.gone[-_RIVALS:]
            if other.label and other is not track
            if other.seen_at < time or log_ratio(other.latest, other.appearance, self._p) < 0
        }
        other = max(ratios, key=ratios.__getitem__, default=None)
        if other and ratios[other] > max(_LIKE, own + _LIKER):
            track.label, other.label = other.label, track.label
            track.appearance, other.appearance = other.appearance, track.appearance
        elif lost_at > -math.inf and own < _LIKE - _LIKER:
            self.retire([replace(track, seen_at=lost_at, heard_at=lost_at)])
            track.label, track.appearance, track.born_at = None, latest, time

    def _odds(self, track: Bernoulli, other: Bernoulli) -> float:
        """That the track is the other one, against a newcomer from any direction."""
        p, odds = self._p, self._p.returns
        if _has_ended(other, track):
            offset, idle = abs(wrap(track.azimuth - other.azimuth)), max(track.born_at - other.active_at, 0)
            odds += p.stays * other.belief.exists * _against_uniform(offset, _STAYED)
            strays = p.strays * (1.1 - other.belief.exists) * math.exp(-idle / p.strays_s)
            odds += strays * _against_uniform(offset, _PACE * min(idle + 0.7, 2))
        if _looks_tell(track, other) and track.born_at - other.active_at > _OUT_OF_MIND_S:
            odds = min(odds, 2 * p.returns)
        return odds * _same_kind(track, other) * math.exp(log_ratio(track.appearance, other.appearance, p))

    def _succeed(self, track: Bernoulli, earlier: Bernoulli) -> None:
        if track.label and earlier.label:
            self.merged.append((track.label, earlier.label))
        track.label, earlier.label = earlier.label, None
        if not track.has_face:
            # What the earlier one was found to be still holds.
            human, (states, exists, *_) = earlier.belief.human_if_exists, track.belief
            weighted = states * np.where(s.HUMAN, human + 0.02, s.DEVICE * (1.02 - human))
            track.belief = Belief.of(np.where(s.EXISTS, weighted * exists / weighted.sum(), states))
        track.appearance, earlier.appearance = (
            max(track.appearance, earlier.appearance, key=_looks),
            NO_LOOK,
        )

    def doubles(self, tracks: list[Bernoulli], apart: list[list[float]], time: float) -> set[Bernoulli]:
        """The tracks that are second ones on one source. `apart` (T, T) is how different they sound."""
        doubled: dict[Bernoulli, Bernoulli] = {}
        for (first, a), (second, b) in itertools.combinations(enumerate(tracks), 2):
            # Sound is often heard well above the head that it comes from.
            is_above = (
                time in (a.seen_at, b.seen_at) and a.has_face != b.has_face and not (a.is_own or b.is_own)
            )
            if apart[first][second] < _SAME or (is_above and abs(wrap(a.azimuth - b.azimuth)) < _SAME):
                weaker, stronger = sorted((a, b), key=_precedence)
                if (
                    weaker.seen_at < time - 0.5
                    and stronger not in doubled
                    and self._are_one(weaker, stronger)
                ):
                    doubled[weaker] = stronger
        for track in tracks:
            track.doubled_s = track.doubled_s + STEP_S if track in doubled else 0.0
        # Two that have labels may only be passing each other.
        dropped = {track for track in doubled if track.label is None or track.doubled_s > _MERGE_AFTER_S}
        for track in (track for track in doubled if track in dropped):
            kept = doubled[track]
            if track.label and track.label < (kept.label or math.inf) and _same_kind(track, kept) > 0.3:
                self._succeed(kept, track)
            elif track.label and kept.label and _same_kind(track, kept) > 0.3:
                self.merged.append((track.label, kept.label))
            track.label = None
        return dropped

    def _are_one(self, weaker: Bernoulli, stronger: Bernoulli) -> bool:
        """A device in line with somebody's head lives on in that track's `shadowed` states."""
        if weaker.label is None or (stronger.has_face and not weaker.has_face):
            return True
        is_alike = log_ratio(weaker.appearance, stronger.appearance, self._p) >= 0
        return is_alike and _same_kind(weaker, stronger) > 0.3


def _looks(appearance: Appearance) -> int:
    return appearance.looks


def _looks_tell(track: Bernoulli, earlier: Bernoulli) -> bool:
    return track.has_face and earlier.appearance.looks > 0


def _has_ended(earlier: Bernoulli, track: Bernoulli) -> bool:
    return earlier.active_at < track.born_at + _LINGERING_S


def _precedence(track: Bernoulli) -> tuple[float, bool, float, float]:
    is_shown = track.label is not None and track.belief.exists > 0.5
    return track.seen_at, is_shown, track.heard_at, track.belief.real


def _same_kind(a: Bernoulli, b: Bernoulli) -> float:
    """The probability that both are people, or that neither is."""
    first, second = a.belief.human_if_exists, b.belief.human_if_exists
    return first * second + (1 - first) * (1 - second)


def _against_uniform(offset: float, spread: float) -> float:
    """A Gaussian density of azimuth, over the uniform one."""
    return math.sqrt(2 * math.pi) / spread * math.exp(-0.5 * (offset / spread) ** 2)
