"""Track ids for the published methods, whose targets have no identity."""

from itertools import count

from av_localization.core.geometry import wrap

REMEMBER_S = 15.0
"""How long a direction keeps its id after the target has gone."""


class DirectionIds:
    """A track takes the oldest id that was last used within `near` radians of its azimuth."""

    def __init__(self, near: float) -> None:
        self._near = near
        self._last: dict[int, tuple[float, float]] = {}
        self._unused = count(1)

    def at(self, azimuth: float, time: float) -> int:
        self._last = {name: last for name, last in self._last.items() if time - last[1] <= REMEMBER_S}
        near = [
            name
            for name, (there, then) in self._last.items()
            if then < time and abs(wrap(azimuth - there)) <= self._near
        ]
        name = min(near) if near else next(self._unused)
        self._last[name] = azimuth, time
        return name
