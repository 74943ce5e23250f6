"""Fits the default filter to recordings with truth, or scores it on them. See `docs/default-method.md`."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from av_tracker.filters.default.likelihood import TERMS
from av_tracker.filters.default.parameters import Parameters
from av_tracker.simulation.render import render
from bench.data import Table, by_kind, print_table
from bench.fit import reliability
from bench.fit.likelihood import fitted, midway, write
from bench.fit.looks import same_person
from bench.fit.runs import Run, run
from bench.fit.scenes import KINDS
from bench.fit.truth import read_truth

FIGURES = ("total", "e1", "e2", "ghost", "confused", "persons_per_id", "facing_wrong", "found", "azimuth_deg")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.fit", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    simulate = commands.add_parser("simulate", help="render a scene of each kind for each seed")
    simulate.add_argument("out", type=Path)
    simulate.add_argument("seeds", type=int, nargs=2, metavar=("FIRST", "LAST"))
    fit = commands.add_parser("fit", help="rewrite the fitted values in filters/default/parameters.py")
    fit.add_argument("--rounds", type=int, default=3, help="the tracks change with the parameters")
    score = commands.add_parser("score", help="print the figures, and how true the probabilities are")
    score.add_argument("--without", nargs="+", default=[], help="zero the weights whose names start so")
    for command in fit, score:
        command.add_argument("cache", type=Path, help="keeps the evidence; empty it after changing a stage")
        command.add_argument("recordings", type=Path, nargs="+", help="folders KIND-SEED with a truth.csv")
    args = parser.parse_args()
    logging.disable(logging.WARNING)

    if args.command == "simulate":
        for seed in range(args.seeds[0], args.seeds[1] + 1):
            for kind, scene in KINDS.items():
                render(scene(seed), args.out / f"{kind}-{seed}")
    elif args.command == "fit":
        write(fit_to(args.recordings, args.cache, args.rounds))
    else:
        zeroed = {name: 0.0 for name in TERMS if name.startswith(tuple(args.without))}
        runs = {each: run(each, args.cache, replace(Parameters(), **zeroed)) for each in args.recordings}
        print_table(_figures(runs))
        print()
        print_table(reliability.table(_outcomes(runs)))


def fit_to(recordings: list[Path], cache: Path, rounds: int) -> Parameters:
    parameters = Parameters()
    parameters = replace(parameters, same_person=same_person(recordings, cache) or parameters.same_person)
    sequences = []
    for seed in range(rounds):
        runs = {each: run(each, cache, parameters, seed, learning=True) for each in recordings}
        print_table(_figures(runs))
        # The last rounds' tracks count too, or a fit would forget the mistakes that it has just mended.
        sequences = [*sequences[-2:], [each for done in runs.values() for each in done.sequences]]
        found, cost = fitted(parameters, [each for part in sequences for each in part])
        parameters = midway(parameters, found) if seed else found
        print(f"\nThe cost of a step is now {cost:.4f}.\n", flush=True)
    return calibrated(parameters, recordings, cache)


def calibrated(p: Parameters, recordings: list[Path], cache: Path) -> Parameters:
    found = _outcomes({each: run(each, cache, p) for each in recordings})
    exists = reliability.rescaled(found, "p_exists", p.exists_scale)
    return replace(
        p, exists_scale=exists, speech_scale=reliability.rescaled(found, "p_speech", p.speech_scale)
    )


def _outcomes(runs: dict[Path, Run]) -> list[reliability.Outcome]:
    return [o for each, done in runs.items() for o in reliability.outcomes(done.estimates, read_truth(each))]


def _figures(runs: dict[Path, Run]) -> Table:
    """Means over the recordings of each kind."""
    yield ["kind", "recordings", *FIGURES]
    for kind, recordings in by_kind(runs).items():
        results = [runs[recording].figures for recording in recordings]
        columns = [[figures[name] for figures in results if name in figures] for name in FIGURES]
        yield [kind, len(results), *(fmean(column) if column else "" for column in columns)]


if __name__ == "__main__":
    main()
