"""Regenerates the experiments of both papers: Markdown tables on the terminal, plots in a folder."""

import argparse
import tempfile
from pathlib import Path

from bench.data import Data, print_table
from bench.papers import asoh, gatica_perez, two_arrays


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.papers", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the plots")
    parser.add_argument("--runs", type=int, default=20, help="runs for each number of particles")
    parser.add_argument(
        "--av163", type=Path, metavar="DIR", help="holds array1.flac and array2.flac of AV16.3"
    )
    parser.add_argument("--quick", action="store_true", help="short scenes, to see it run")
    args = parser.parse_args()
    if any(args.out.glob("*.png")):
        parser.error(f"{args.out} holds plots already. Choose another folder.")
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="avtrack-papers-") as scratch:
        data = Data(None, Path(scratch), max(args.runs, 1), args.quick)
        tables = {
            "Asoh et al.": asoh.error_rates(data, args.out),
            "Gatica-Perez et al.": gatica_perez.head_errors(data, args.out),
        }
        if args.av163:
            tables["Two real arrays"] = two_arrays.agreement(args.av163, args.out)
        for title, table in tables.items():
            print(f"\n## {title}\n")
            print_table(table)


if __name__ == "__main__":
    main()
