"""Track ids for the published methods, whose targets have no identity."""

from itertools import count

from av_localization.core.geometry import wrap

TIMEOUT_S = 15.0
"""How long a direction keeps its id after the target has gone."""


class DirectionIds:
    """A track takes the oldest id that was last used within `gate` radians of its azimuth."""

    def __init__(self, gate: float) -> None:
        self._gate = gate
        self._last: dict[int, tuple[float, float]] = {}
        """The azimuth and the time at which each id was last used."""
        self._unused = count(1)

    def at(self, azimuth: float, time: float) -> int:
        self._last = {track_id: last for track_id, last in self._last.items() if time - last[1] <= TIMEOUT_S}
        candidates = [
            track_id
            for track_id, (last_azimuth, last_time) in self._last.items()
            if last_time < time and abs(wrap(azimuth - last_azimuth)) <= self._gate
        ]
        track_id = min(candidates) if candidates else next(self._unused)
        self._last[track_id] = azimuth, time
        return track_id
