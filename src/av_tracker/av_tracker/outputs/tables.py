"""The text files of a run: tracks, the speaker's head, and who spoke when."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from av_tracker.core.estimates import Estimate
from av_tracker.core.speech_events import SpeechEvent, SpeechEvents
from av_tracker.pipeline import Product

TRACK_COLUMNS = (
    "time_s,track_id,azimuth_deg,elevation_deg,p_exists,p_sounding,p_human,p_speech,"
    "azimuth_std_deg,elevation_std_deg,distance_m,distance_std_m,x_m,y_m,z_m,p_facing"
)


class TrackTable:
    """A row for each track of each estimate. What is not known is an empty cell."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8")
        print(TRACK_COLUMNS, file=self._file)

    def take(self, product: Product) -> None:
        if isinstance(product, Estimate):
            for t in product.tracks:
                x, y, z = t.position.tolist()
                row = (
                    f"{product.time:.3f},{t.id},{math.degrees(t.azimuth):.2f},{math.degrees(t.elevation):.2f},"
                    f"{t.p_exists:.4f},{t.p_sounding:.4f},{t.p_human:.4f},{t.p_speech:.4f},"
                    f"{math.degrees(t.azimuth_std):.2f},{math.degrees(t.elevation_std):.2f},"
                    f"{t.distance:.3f},{t.distance_std:.3f},{x:.3f},{y:.3f},{z:.3f},{t.p_facing:.4f}\n"
                )
                self._file.write(row.replace("nan", ""))

    def close(self) -> None:
        self._file.close()


class SpeakerTable:
    """A row for each picture in which the speaker's head is known."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8")
        print("time_s,u_px,v_px,width_px,height_px", file=self._file)

    def take(self, product: Product) -> None:
        if isinstance(product, Estimate):
            for h in product.heads:
                self._file.write(f"{h.time:.3f},{h.u:.2f},{h.v:.2f},{h.width:.1f},{h.height:.1f}\n")

    def close(self) -> None:
        self._file.close()


class Turn(NamedTuple):
    start: float
    end: float
    track_id: int

    @property
    def length(self) -> float:
        return self.end - self.start


class SpeechTable:
    """Who spoke when, as NIST's RTTM: ten fields apart by spaces, with the track id as the speaker."""

    def __init__(self, path: Path, name: str, pause_s: float) -> None:
        self._path, self._name = path, re.sub(r"\s", "_", name)
        self._events = SpeechEvents(pause_s)
        self.turns: list[Turn] = []

    def take(self, product: Product) -> None:
        if isinstance(product, Estimate):
            self._note(self._events.push(product))

    def _note(self, events: list[SpeechEvent]) -> None:
        self.turns += [Turn(max(e.start, 0), e.end, e.track.id) for e in events if e.ended]

    def close(self) -> None:
        self._note(self._events.finish())
        self.turns.sort()
        lines = (
            f"SPEAKER {self._name} 1 {start:.3f} {end - start:.3f} <NA> <NA> {track_id} <NA> <NA>\n"
            for start, end, track_id in self.turns
        )
        self._path.write_text("".join(lines), encoding="utf-8", errors="replace")
