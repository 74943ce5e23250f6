"""`avtrack compare`: several methods on one recording, as a table and a picture."""

import argparse
import csv
import re
import sys
import time
from pathlib import Path

from av_localization.errors import InputError
from av_tracker.cli.jobs import interruptible, warnings_of
from av_tracker.cli.options import add_input_options, settings_from
from av_tracker.core.settings import Settings
from av_tracker.evaluation import TRUTH, evaluate
from av_tracker.methods import method_names
from av_tracker.outputs.comparison import draw_comparison
from av_tracker.outputs.folder import COMPARISON_PICTURE, COMPARISON_TABLE, TRACKS, staged
from av_tracker.recordings.opening import files_of, open_recording
from av_tracker.tracking import track

_PRINTED = (
    "total",
    "e1",
    "e2",
    "confused",
    "ghost",
    "azimuth_deg",
    "head_lost",
    "head_px",
    "speakers",
    "speech_s",
    "cpu_s",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recording", type=Path, metavar="RECORDING", help=f"scored if its folder has {TRUTH}")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="each method gets a folder in it"
    )
    parser.add_argument(
        "--methods",
        nargs="+",
        metavar="NAME",
        help="names of methods, or parameter files of your own (default: all methods)",
    )
    add_input_options(parser, method=False)
    parser.add_argument("--seed", type=int, metavar="N", help="the same input and seed give the same output")
    parser.add_argument("--overwrite", action="store_true", help="replace the results of an earlier run")


@interruptible()
def run(args: argparse.Namespace) -> int:
    """A method that the recording or the rig does not suit is left out, with the reason."""
    methods, path = _methods(args), args.recording
    truth = (path if path.is_dir() else path.parent) / TRUTH
    rows: dict[str, dict[str, float]] = {}
    with warnings_of(path):
        read = files_of(open_recording(path, next(iter(methods.values())), args.rig), path)
        about = {"recording": path.resolve().name, "methods": list(methods)}
        with staged(args.out, [COMPARISON_TABLE, COMPARISON_PICTURE], args.overwrite, about, read) as folder:
            for name, settings in methods.items():
                started = time.process_time()
                try:
                    turns = track(path, args.out / name, settings, args.rig, overwrite=args.overwrite)
                except InputError as error:
                    print(f"{name} is left out: {error}", file=sys.stderr)
                    continue
                own = {
                    "speakers": len({turn.track_id for turn in turns}),
                    "speech_s": round(sum(turn.length for turn in turns), 1),
                    "cpu_s": round(time.process_time() - started, 1),
                }
                rows[name] = (evaluate(truth.parent, args.out / name) if truth.exists() else {}) | own
            if not rows:
                raise InputError("No method could be run. The lines above say why.")
            _write_table(folder / COMPARISON_TABLE, rows)
            tables = {name: args.out / name / TRACKS for name in rows}
            draw_comparison(folder / COMPARISON_PICTURE, tables, truth if truth.exists() else None)
    _print_table(rows)
    print(f"\nThe table is {args.out / COMPARISON_TABLE}, and the picture {args.out / COMPARISON_PICTURE}")
    return int(bool(args.methods) and len(rows) < len(methods))


def _methods(args: argparse.Namespace) -> dict[str, Settings]:
    """By a name that is plain enough for a folder and a spreadsheet's cell."""
    methods = {}
    for given in args.methods or sorted(method_names(), key=lambda name: name != "default"):
        is_file = Path(given).suffix in (".yaml", ".yml")
        name = re.sub(r"^\W|[^\w.-]", "_", Path(given).stem if is_file else given)
        if name in methods:
            raise InputError(f"Two methods are called {name}. Give each once, or rename a file.")
        methods[name] = settings_from(args, Path(given) if is_file else given, seed=args.seed)
    return methods


def _write_table(path: Path, rows: dict[str, dict[str, float]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        columns = dict.fromkeys(["method", *(column for row in rows.values() for column in row)])
        table = csv.DictWriter(file, columns, lineterminator="\n")
        table.writeheader()
        table.writerows({"method": name, **row} for name, row in rows.items())


def _print_table(rows: dict[str, dict[str, float]]) -> None:
    columns = [column for column in _PRINTED if any(column in row for row in rows.values())]
    lines = [
        ["method", *columns],
        *([name, *(str(row.get(c, "-")) for c in columns)] for name, row in rows.items()),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for name, *cells in lines:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
