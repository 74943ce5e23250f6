"""`avtrack track`: recordings in, output folders out."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from av_localization.errors import InputError
from av_tracker.cli.jobs import in_processes, interruptible, warnings_of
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
    parser.add_argument(
        "recordings",
        type=Path,
        nargs="+",
        metavar="RECORDING",
        help="a folder, a video, a sound file or a bag",
    )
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


@interruptible()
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


def _track(recording: Path, out: Path, **options: Any) -> str:
    """Track one recording, and sum it up in a line."""
    with warnings_of(recording):
        turns = track(recording, out, **options)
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
    failures, work = 0, {out: partial(job, recording, out) for out, recording in recordings.items()}
    with closing(in_processes(work, jobs, __name__)) as finished:
        for out, summary, failure in tqdm(
            finished, total=len(work), unit="recordings", bar_format=_BAR, disable=None
        ):
            if failure:
                failures += 1
                tqdm.write(f"avtrack track: {recordings[out]}: {failure}", sys.stderr)
            else:
                tqdm.write(summary)
    if failures:
        raise InputError(f"{failures} of {len(recordings)} recordings failed. The lines above say why.")
    return 0
