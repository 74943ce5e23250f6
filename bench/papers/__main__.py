"""Repeats the experiments of both papers: the docs' tables on the terminal, and their plots in a folder."""

import argparse
import tempfile
from pathlib import Path

from bench.data import Data, print_table
from bench.papers import asoh, gatica_perez, two_arrays


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.papers", description=__doc__)
    parser.add_argument(
        "data", nargs="?", type=Path, help="the reference data, which holds scenes/; adds the rows for it"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the plots")
    parser.add_argument("--runs", type=int, default=20, help="runs of each filter, with seeds from 0")
    parser.add_argument(
        "--av163", type=Path, metavar="DIR", help="holds array1.flac and array2.flac of AV16.3"
    )
    parser.add_argument("--quick", action="store_true", help="a few short scenes, to see it run")
    args = parser.parse_args()
    if any(args.out.glob("*.png")):
        parser.error(f"{args.out} holds plots already. Choose another folder.")
    if args.data and not (args.data / "scenes" / "turntable").is_dir():
        parser.error(f"{args.data} has no scenes/turntable. Give the reference data's folder, or none.")
    if args.runs < 1:
        parser.error("--runs must be at least 1.")
    args.out.mkdir(parents=True, exist_ok=True)
    print(f"Each figure is the mean of {args.runs} runs, with the lowest and the highest in brackets.")
    with tempfile.TemporaryDirectory(prefix="avtrack-papers-") as scratch:
        data = Data(args.data, Path(scratch), args.runs, args.quick)
        rig = gatica_perez.simulated_rig(data)
        tables = {
            "Asoh et al.: error rates": asoh.error_rates(data, args.out),
            "Asoh et al.: other conditions": asoh.other_conditions(data),
            "Gatica-Perez et al.: a walking talker": gatica_perez.walking(data, rig, args.out),
            "Gatica-Perez et al.: the other sequences": gatica_perez.sequences(data, rig),
        }
        if args.av163:
            tables["Gatica-Perez et al.: two real arrays"] = two_arrays.agreement(args.av163, args.out)
        for title, table in tables.items():
            print(f"\n## {title}\n")
            print_table(table)


if __name__ == "__main__":
    main()
