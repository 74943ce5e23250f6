"""Where to run a detector next. One runs in a picture at most, on the most pressing question."""

import math
from dataclasses import dataclass, replace

from av_localization.core.evidence import Window
from av_localization.core.lens import Lens
from av_localization.vision.detectors import close_ups, whole_picture
from av_localization.vision.tracklets import Tracklet

_CONFIRM_EVERY_S = 1.5
_FIRST_REVISIT_S, _LAST_REVISIT_S = 0.7, 5.0
_OVERDUE = 1.7
"""After so many of its periods, the routine search goes before all else."""
_BODIES_EVERY = 6
"""One in so many routine searches is for bodies, which costs as much as two and a half for faces."""


@dataclass
class _Look:
    """A place that has sounded or stirred without showing a head."""

    window: Window
    time: float
    wait_s: float = _FIRST_REVISIT_S


class SearchScheduler:
    def __init__(self) -> None:
        self._looks: list[_Look] = []
        self._next: list[Window] = []
        self._routine_at = -math.inf
        self._searches = 0

    def choose(
        self, time: float, lens: Lens, tracklets: list[Tracklet], lures: list[list[float]], rate_hz: float
    ) -> Window | None:
        """A head in doubt, a lure, an old head, or the routine. `lures` are pixels that sound or stir."""
        whole = whole_picture(lens.width, lens.height)
        waited = (time - self._routine_at) * rate_hz
        doubtful = next((tracklet for tracklet in tracklets if tracklet.misses), None)
        if doubtful and waited < _OVERDUE:
            return _check(doubtful, whole, time)
        self._next = [window for window in self._next if _is_empty(window, tracklets)]
        if self._next:
            return self._next.pop(0)
        if self._searches and waited < _OVERDUE and (window := self._at_lure(time, lens, tracklets, lures)):
            return window
        return self._routine(time, lens, tracklets) if waited >= 0.85 else None

    def _at_lure(
        self, time: float, lens: Lens, tracklets: list[Tracklet], lures: list[list[float]]
    ) -> Window | None:
        """For a face and, next, for a body. A place that stays empty is visited less and less."""
        self._looks = [look for look in self._looks if time - look.time < 2 * _LAST_REVISIT_S]
        size = 0.55 * max(lens.width, lens.height)
        for u, v in lures:
            if not (-0.1 * size < u < lens.width + 0.1 * size and -size / 2 < v < lens.height + size / 4):
                continue
            # A flat array hardly knows the elevation, so the look leans to the picture's middle.
            window = Window(u, max(min((v + lens.height / 2) / 2, lens.height - size / 2), size / 2), size)
            look = next((look for look in self._looks if abs(look.window.u - u) < 0.2 * size), None)
            if not _is_empty(window, tracklets) or (look and time - look.time < look.wait_s):
                continue
            if look:
                look.time, look.wait_s = time, min(2 * look.wait_s, _LAST_REVISIT_S)
            else:
                self._looks.append(_Look(window, time))
            self._next = [_for_bodies(window)]
            return window
        return None

    def _routine(self, time: float, lens: Lens, tracklets: list[Tracklet]) -> Window:
        self._searches, self._routine_at = self._searches + 1, time
        whole = whole_picture(lens.width, lens.height)
        if self._searches % 2:
            return replace(whole, for_bodies=self._searches % _BODIES_EVERY == 3)
        stalest = min(tracklets, key=lambda tracklet: tracklet.sought_at, default=None)
        if stalest and time - stalest.sought_at > _CONFIRM_EVERY_S:
            return _check(stalest, whole, time)
        windows = close_ups(lens.width, lens.height)
        return windows[self._searches // 2 % len(windows)]


def _is_empty(window: Window, tracklets: list[Tracklet]) -> bool:
    return all(abs(tracklet.face.u - window.u) > 0.16 * window.size for tracklet in tracklets)


def _check(tracklet: Tracklet, whole: Window, time: float) -> Window:
    """A close look at one head, for its face and then for its body. It is a miss unless it finds the head."""
    face = tracklet.face
    window = Window(face.u, face.v, min(7 * face.width, whole.size))
    tracklet.misses, tracklet.sought_at = max(tracklet.misses + 1, 2), time
    return window if tracklet.misses == 2 else _for_bodies(window)


def _for_bodies(window: Window) -> Window:
    """For a head in that window."""
    return Window(
        window.u, window.v + 0.15 * window.size, 1.15 * window.size, for_bodies=True, by_outline=True
    )
