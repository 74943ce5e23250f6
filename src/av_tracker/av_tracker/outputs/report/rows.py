"""The rows of the time line, as HTML: those who spoke, those who did not, and other sources."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from av_localization.audio.block import STEP_S
from av_tracker.outputs.palette import clock
from av_tracker.outputs.report.activity import History, Span
from av_tracker.outputs.tables import Turn

CLIP_MARGIN_S = 0.3
MOST_SILENT_ROWS = 12
"""Of tracks that never spoke, only the longest get a row of their own."""
_SHORTEST_S = 1.0


def clip_name(turn: Turn) -> str:
    return f"{turn.track_id}-{turn.start:.2f}"


def clip_span(turn: Turn) -> Span:
    return max(turn.start - CLIP_MARGIN_S, 0), turn.end + CLIP_MARGIN_S


def counted(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


class Rows:
    def __init__(
        self,
        turns: Sequence[Turn],
        tracks: Mapping[int, History],
        portraits: Mapping[int, bytes],
        duration: float,
    ) -> None:
        self._tracks, self._portraits, self._duration = tracks, portraits, duration
        self._turns: dict[int, list[Turn]] = defaultdict(list)
        for turn in turns:
            self._turns[turn.track_id].append(turn)
        self.speakers = {key: own for key, own in self._turns.items() if tracks.get(key, History()).human}
        """Each person's turns. Another source has turns too if it passed for a person at times."""
        self._spoken_s = sum(turn.length for own in self.speakers.values() for turn in own)

    def html(self) -> str:
        silent = [
            key
            for key, history in self._tracks.items()
            if key not in self._turns and history.steps * STEP_S >= _SHORTEST_S
        ]
        silent.sort(key=lambda key: -self._tracks[key].steps)
        shown = sorted(silent[:MOST_SILENT_ROWS], key=lambda key: (not self._tracks[key].human, key))
        mistaken = [key for key in self._turns if key not in self.speakers]
        rows = [*map(self._speaker, self.speakers), *map(self._silent, mistaken), *map(self._silent, shown)]
        if rest := silent[MOST_SILENT_ROWS:]:
            spans = [span for key in rest for span in self._tracks[key].present]
            rows.append(
                _row(
                    "other",
                    "",
                    counted(len(rest), "more track", "more tracks"),
                    "brief, and without speech",
                    0,
                    self._bars("silent", spans),
                )
            )
        return "\n".join(rows)

    def _speaker(self, key: int) -> str:
        turns, history = self._turns[key], self._tracks.get(key, History())
        seconds = sum(turn.length for turn in turns)
        share = f"{seconds / self._spoken_s:.0%} of the talk"
        facts = " · ".join([_length(seconds), share, counted(len(turns), "turn", "turns")])
        bars = self._bars("person", history.present) + self._buttons("Person", key)
        return _row("speaker", self._face(key), f"Person {key}{_where(history)}", facts, turns[0].start, bars)

    def _silent(self, key: int) -> str:
        history = self._tracks[key]
        if history.human:
            bars = self._bars("person", history.present)
            return _row(
                "listener",
                self._face(key),
                f"Person {key}{_where(history)}",
                "did not speak",
                history.present[0][0],
                bars,
            )
        seconds = sum(end - start for start, end in history.sounding)
        facts = f"not a person · sounded for {_length(seconds)}" if seconds else "not a person · silent"
        if turns := self._turns.get(key):
            facts += f" · passed for one for {_length(sum(turn.length for turn in turns))}"
        bars = self._bars("silent", history.present) + self._bars("sound", history.sounding)
        bars += self._buttons("Source", key)
        first = (history.sounding or history.present)[0][0]
        return _row("other", "", f"Other source {key}{_where(history)}", facts, first, bars)

    def _buttons(self, name: str, key: int) -> str:
        return "".join(
            f'<button class="speaking" {self._place(turn.start, turn.end)} data-clip="{clip_name(turn)}" '
            f'data-start="{clip_span(turn)[0]:.2f}" '
            f'title="{name} {key}, {clock(turn.start)} to {clock(turn.end)}"></button>'
            for turn in self._turns.get(key, ())
        )

    def _face(self, key: int) -> str:
        if key not in self._portraits:
            return '<span class="face">not seen</span>'
        jpeg = b64encode(self._portraits[key]).decode()
        return f'<img class="face" alt="" src="data:image/jpeg;base64,{jpeg}">'

    def _bars(self, kind: str, spans: Iterable[Span]) -> str:
        return "".join(f'<i class="{kind}" {self._place(*span)}></i>' for span in spans)

    def _place(self, start: float, end: float) -> str:
        start, end = (min(time / self._duration, 1) for time in (start, end))
        return f'style="left:{start:.5%};width:{end - start:.5%}"'


def _row(kind: str, face: str, name: str, facts: str, first: float, bars: str) -> str:
    face = face or '<span class="face source" aria-hidden="true">other</span>'
    return (
        f'<div class="row {kind}"><button class="who" data-first="{first:.2f}">{face}'
        f'<span><b>{name}</b><span class="facts">{facts}</span></span></button>'
        f'<div class="lane">{bars}</div></div>'
    )


def _where(history: History) -> str:
    azimuth = history.azimuth_deg
    return "" if azimuth is None else f" <small>at {round(azimuth)}°</small>".replace("-", "−")


def _length(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 59.95 else clock(seconds)
