"""`avtrack track`: recordings in, output folders out."""

import argparse
import logging
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from dataclasses import fields
from functools import partial
from pathlib import Path

from tqdm import tqdm

from av_localization.errors import InputError
from av_tracker.cli.options import add_input_options, settings_from
from av_tracker.tracking import Extras, track

_EXTRAS = {
    "video": "also write annotated.mp4, with sound",
    "voices": "also write each person's voice to voices/",
    "report": "also write report.html, which holds the video and the voices",
    "bag": "also write the tracks and markers as a ROS 2 bag",
}
_BAR = "{percentage:3.0f}% |{bar}| {n:.0f}/{total_fmt} {unit} [{elapsed}<{remaining}]"

Job = Callable[..., str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recordings", type=Path, nargs="+", metavar="RECORDING", help="a folder or a bag")
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="of several recordings, each gets a folder in it",
    )
    add_input_options(parser)
    parser.add_argument("--seed", type=int, metavar="N", help="the same input and seed give the same output")
    for name, summary in _EXTRAS.items():
        parser.add_argument(f"--{name}", action="store_true", help=summary)
    parser.add_argument("--overwrite", action="store_true", help="replace the results of an earlier run")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="recordings to track at a time")


def run(args: argparse.Namespace) -> int:
    if args.jobs < 1:
        raise InputError(f"--jobs is {args.jobs}. Give 1 or more.")
    job = partial(
        _track,
        settings=settings_from(args, seed=args.seed),
        rig=args.rig,
        extras=Extras(*(getattr(args, field.name) for field in fields(Extras))),
        overwrite=args.overwrite,
    )
    if len(args.recordings) > 1:
        return _track_many(job, _destinations(args.recordings, args.out), args.jobs)
    with tqdm(unit="s", bar_format=_BAR, disable=None, leave=False) as bar:

        def show(done: float, duration: float) -> None:
            bar.total = round(max(done + 0.5, duration))
            bar.update(done - bar.n)

        summary = job(args.recordings[0], args.out, progress=show)
    print(summary)
    return 0


class _Warnings(logging.Handler):
    """Prints warnings under the recording's name, above the progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(f"{self.name}: {record.getMessage()}", sys.stderr)


def _track(recording: Path, out: Path, **options: object) -> str:
    """Track one recording, and sum it up in a line."""
    warnings = _Warnings(logging.WARNING)
    warnings.name = str(recording)
    root = logging.getLogger()
    handlers, root.handlers = root.handlers, [warnings]
    # Being told to end then clears up as Ctrl-C does.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        turns = track(recording, out, **options)  # type: ignore[arg-type]
    finally:
        signal.signal(signal.SIGTERM, before)
        root.handlers = handlers
    speakers = len({turn.track_id for turn in turns})
    spoken = (
        f"{sum(turn.length for turn in turns):.1f} s of speech by {speakers} speaker{'s' * (speakers != 1)}"
    )
    return f"{recording}: {spoken}. The results are in {out}"


def _destinations(recordings: list[Path], out: Path) -> dict[Path, Path]:
    """The recording for each output folder, which has its name or, where names clash, more of its path."""
    given = {Path(os.path.abspath(path)): path for path in recordings}  # noqa: PTH100 - Keeps links' names.
    common = os.path.commonpath([path.parent for path in given])
    clash = len({path.name for path in given}) < len(given)
    return {out / (whole.relative_to(common) if clash else whole.name): path for whole, path in given.items()}


def _track_many(job: Job, recordings: dict[Path, Path], jobs: int) -> int:
    """Each recording gets a process of its own, so that not even a crashing decoder stops the rest."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])

    def apart(recording: Path, out: Path) -> str:
        with ProcessPoolExecutor(1, context) as process:
            return process.submit(job, recording, out).result()

    failures, threads = 0, ThreadPoolExecutor(jobs)
    try:
        futures = {threads.submit(apart, recording, out): recording for out, recording in recordings.items()}
        finished = as_completed(futures)
        for future in tqdm(finished, total=len(futures), unit="recordings", bar_format=_BAR, disable=None):
            if error := future.exception():
                failures += 1
                cause = error if isinstance(error, InputError | OSError) else repr(error)
                tqdm.write(f"avtrack track: {futures[future]}: {cause}", sys.stderr)
            else:
                tqdm.write(future.result())
    finally:
        threads.shutdown(cancel_futures=True)
    if failures:
        raise InputError(f"{failures} of {len(recordings)} recordings failed. The lines above say why.")
    return 0
