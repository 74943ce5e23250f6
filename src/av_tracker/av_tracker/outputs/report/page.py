"""Puts the page together."""

import io
import math
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template

import numpy as np
import soundfile

from av_localization.audio.block import RATE
from av_tracker import __version__
from av_tracker.outputs.azimuth_plot import LEFT, PLOT_WIDTH, WIDTH
from av_tracker.outputs.folder import PICTURE, REPORT, VIDEO, VOICES
from av_tracker.outputs.palette import COLOURS, clock
from av_tracker.outputs.report.activity import Activity
from av_tracker.outputs.report.rows import Rows, clip_name, clip_span, counted
from av_tracker.outputs.tables import Turn

LONGEST_S = 2 * 3600
"""A browser has to hold the whole page in memory."""

_PIECE_BYTES = 3 * 2**20
_LOUDEST = 0.98


@dataclass(frozen=True)
class Report:
    """Of a finished run, whose picture, video and voices (if any) are in `folder`."""

    folder: Path
    name: str
    duration: float
    turns: list[Turn]
    activity: Activity
    portraits: Mapping[int, bytes]
    inputs: dict[str, str]
    faults: list[str]

    def write(self) -> None:
        rows = Rows(self.turns, self.activity.tracks, self.portraits, self.duration)
        page = Template(_part("page.html")).substitute(
            name=escape(self.name),
            version=__version__,
            style=_part("page.css"),
            script=_part("page.js"),
            colours="".join(f"--{kind}: rgb{colour}; " for kind, colour in COLOURS.items()),
            duration=f"{self.duration:.2f}",
            left=f"{LEFT / WIDTH:.3%}",
            span=f"{PLOT_WIDTH / WIDTH:.3%}",
            picture=b64encode((self.folder / PICTURE).read_bytes()).decode(),
            summary=self._summary(rows.speakers),
            faults=self._fault_list(),
            notes="".join(f'<p class="note">{note}</p>' for note in self._notes()),
            rows=rows.html(),
            hint="Click a turn to hear that person alone; click it again or press Escape to stop. "
            * bool(self.turns),
            health="\n".join(
                f"<tr><th>{escape(what)}<td>{escape(state)}" for what, state in self.inputs.items()
            ),
        )
        with (self.folder / REPORT).open("w", encoding="utf-8", errors="replace") as file:
            file.write(page)
            for name, data in self._media():
                file.write(
                    f'<script type="text/plain" data-media="{name}">{b64encode(data).decode()}</script>\n'
                )

    def _summary(self, turns: Mapping[int, list[Turn]]) -> str:
        speakers, count = len(turns), sum(map(len, turns.values()))
        spoken = f"{counted(speakers, 'person', 'people')} spoke, in {counted(count, 'turn', 'turns')}"
        faults = "" if self.faults else " No fault was found in the inputs."
        return f"{clock(self.duration)} long. {spoken if speakers else 'Nobody spoke'}.{faults}"

    def _fault_list(self) -> str:
        if not self.faults:
            return ""
        lines = "".join(f"<li>{escape(fault)}" for fault in self.faults)
        title = f"{counted(len(self.faults), 'fault', 'faults')} in the inputs. The results may be wrong."
        return f'<section id="faults" role="alert"><h2>⚠ {title}</h2><ul>{lines}</ul></section>'

    def _notes(self) -> Iterator[str]:
        if not self.activity.saw_pictures:
            yield (
                "There is no camera in this recording, so the video shows the directions from above, with "
                "ahead at the top. By sound alone, a loudspeaker that plays speech passes for a person."
            )
        if not self.activity.heard_sound:
            yield "No microphones were used, so people are tracked by sight alone and the video is silent."
        elif not self.turns:
            yield (
                "No person was heard speaking. Music, noise and voices from loudspeakers do not count. "
                "If somebody did speak, listen to the video and look at the microphones' levels under "
                '<a href="#inputs">Inputs</a>.'
            )

    def _media(self) -> Iterator[tuple[str, bytes]]:
        """Named pieces, none of them large, which the page joins up again."""
        with (self.folder / VIDEO).open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                yield "video", piece
        for turn in self.turns:
            if (path := self.folder / VOICES / f"{turn.track_id}.wav").exists():
                yield clip_name(turn), self._clip(path, *clip_span(turn))

    def _clip(self, path: Path, start: float, end: float) -> bytes:
        """An MP3 file that is as loud as the video is at that time."""
        span = {
            "start": round(start * RATE),
            "stop": round(end * RATE),
            "blocksize": 10 * RATE,
            "dtype": "float32",
        }
        peak = energy = 1e-9
        for block in soundfile.blocks(path, **span):
            peak, energy = max(peak, np.abs(block).max()), energy + float(block @ block)
        gain = min(
            math.sqrt(self.activity.power(start, end) * (end - start) * RATE / energy), _LOUDEST / peak
        )
        clip = io.BytesIO()
        with soundfile.SoundFile(clip, "w", RATE, 1, format="MP3") as file:
            for block in soundfile.blocks(path, **span):
                file.write(block * gain)
        return clip.getvalue()


def _part(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
