"""One HTML page that holds everything and fetches nothing: video, maps, who spoke when, and health."""

import io
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template

import numpy as np
import soundfile

from av_localization.audio.block import RATE
from av_tracker.outputs import maps
from av_tracker.outputs.tables import Turn

LONGEST_S = 2 * 3600
"""A browser has to hold the whole page in memory."""

_PAGE = Path(__file__).with_name("report.html")
_PIECE_BYTES = 3 * 2**20
_MARGIN_S = 0.3


@dataclass(frozen=True)
class Report:
    """The parts of a finished run. `voices` is a folder of WAV files, which may be absent."""

    name: str
    duration: float
    turns: list[Turn]
    inputs: dict[str, str]
    warnings: list[str]
    picture: Path
    video: Path
    voices: Path

    def write(self, path: Path) -> None:
        lanes: dict[int, list[Turn]] = defaultdict(list)
        for turn in self.turns:
            lanes[turn.track_id].append(turn)
        page = Template(_PAGE.read_text(encoding="utf-8")).substitute(
            name=escape(self.name),
            duration=f"{self.duration:.2f}",
            left=100 * maps.LEFT / maps.WIDTH,
            span=100 * maps.PLOT_WIDTH / maps.WIDTH,
            picture=b64encode(self.picture.read_bytes()).decode(),
            lanes="\n".join(map(self._lane, lanes.values())) or "<p>Nobody spoke.</p>",
            health="\n".join(
                f"<tr><th>{escape(what)}<td>{escape(state)}" for what, state in self.inputs.items()
            ),
            warnings="\n".join(f"<li>{escape(line)}" for line in self.warnings) or "<li>No faults.",
        )
        with path.open("w", encoding="utf-8", errors="replace") as file:
            file.write(page)
            for name, data in self._media():
                file.write(
                    f'<script type="text/plain" data-media="{name}">{b64encode(data).decode()}</script>\n'
                )

    def _lane(self, turns: list[Turn]) -> str:
        buttons = "".join(
            f'<button style="left:{turn.start / self.duration:.3%};width:{turn.length / self.duration:.3%}" '
            f'data-clip="{_clip_name(turn)}" data-start="{max(turn.start - _MARGIN_S, 0):.2f}" '
            f'title="Track {turn.track_id}, {turn.start:.1f} to {turn.end:.1f} s"></button>'
            for turn in turns
        )
        spoken = f"{sum(turn.length for turn in turns):.0f} s in all"
        return f'<div class="lane"><b title="{spoken}">{turns[0].track_id}</b><div>{buttons}</div></div>'

    def _media(self) -> Iterator[tuple[str, bytes]]:
        """Named pieces, none of them large, which the page joins up again."""
        with self.video.open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                yield "video", piece
        for turn in self.turns:
            if (path := self.voices / f"{turn.track_id}.wav").exists():
                yield _clip_name(turn), _clip(path, turn)


def _clip_name(turn: Turn) -> str:
    return f"{turn.track_id}-{turn.start:.2f}"


def _clip(path: Path, turn: Turn) -> bytes:
    """The turn as an MP3 file, at a level fit for listening."""
    first, last = round(max(turn.start - _MARGIN_S, 0) * RATE), round((turn.end + _MARGIN_S) * RATE)
    span = {"start": first, "stop": last, "blocksize": 10 * RATE, "dtype": "float32"}
    peak = max((np.abs(block).max() for block in soundfile.blocks(path, **span)), default=0)
    clip = io.BytesIO()
    with soundfile.SoundFile(clip, "w", RATE, 1, format="MP3") as file:
        for block in soundfile.blocks(path, **span):
            file.write(block * (0.7 / max(peak, 1e-4)))
    return clip.getvalue()
