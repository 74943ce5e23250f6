"""One picture of where and when each of several runs found speech, under the truth if there is any."""

from collections.abc import Mapping
from pathlib import Path

from av_tracker.outputs.azimuth_plot import AzimuthPlot
from av_tracker.outputs.palette import COLOURS
from av_tracker.recordings.folder.table import read_table

_TRUTH_COLOUR = (90, 90, 90)


def draw_comparison(path: Path, tables: Mapping[str, Path], truth: Path | None) -> None:
    """`tables` has each run's `tracks.csv` under its name."""
    titles = {f"{name}: a person speaks": COLOURS["speaking"] for name in tables}
    plot = AzimuthPlot(({"The truth: a person speaks": _TRUTH_COLOUR} if truth else {}) | titles)
    for row in read_table(truth, ("time_s", "target", "human", "sounding", "azimuth_deg")) if truth else ():
        speaks = row.number("human") * row.number("sounding")
        plot.mark(0, row.number("time_s"), row.number("azimuth_deg"), speaks, row.cells["target"][:20])
    for panel, table in enumerate(tables.values(), bool(truth)):
        for row in read_table(table, ("time_s", "track_id", "azimuth_deg", "p_speech")):
            time, azimuth, speaks = map(row.number, ("time_s", "azimuth_deg", "p_speech"))
            plot.mark(panel, time, azimuth, speaks, row.cells["track_id"])
    plot.save(path)
