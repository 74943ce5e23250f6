"""Reads CSV tables, as a program or a spreadsheet saves them."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from av_localization.errors import InputError

_MAX_TITLE_LINES = 100
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$)")  # But for a spreadsheet's errors, such as #REF!
_NO_VALUE = ("", "na", "n/a", "#n/a", "null", "none")


@dataclass(frozen=True)
class Row:
    place: str
    """The file and the line, for messages."""
    cells: dict[str, str]

    def number(self, column: str) -> float:
        """NaN for an empty cell."""
        cell = self.cells[column]
        if cell.lower() in _NO_VALUE:
            return math.nan
        try:
            value = float(_without_unit(cell, column).replace(",", ".").replace("−", "-"))
        except ValueError:
            value = math.inf
        if math.isinf(value):
            raise InputError(f"{self.place}: {column} is {cell!r:.40}. Give a plain number.")
        return value


def read_table(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """The rows below the header that has these columns, but for comments and rows of no more than units."""
    with _open(path) as file:
        try:
            header_line, separator, names = _find_header(file, path, columns)
            rows = csv.reader(file, delimiter=separator, skipinitialspace=True)
            for row in rows:
                cells = dict.fromkeys(columns, "") | dict(zip(names, map(str.strip, row), strict=False))
                if not any(_without_unit(cells[c].strip("()[]"), c) for c in columns) or _COMMENT.match(
                    row[0]
                ):
                    continue
                place = f"{path}, line {header_line + rows.line_num}"
                if "".join(row[len(names) :]).strip():
                    raise InputError(f"{place} has more cells than the header. Write decimals with a point.")
                yield Row(place, cells)
        except csv.Error as error:
            raise InputError(f"{path} is not a table: {error}. Save it as CSV.") from None


def has_columns(path: Path, columns: Sequence[str]) -> bool:
    try:
        with _open(path) as file:
            _find_header(file, path, columns)
    except (InputError, OSError, csv.Error):
        return False
    return True


def _without_unit(cell: str, column: str) -> str:
    """A cell may repeat the unit that ends its column's name."""
    _, has_unit, unit = column.rpartition("_")
    if has_unit and unit in ("s", "deg", "rad", "px"):
        return cell.removesuffix("°" if unit == "deg" and cell.endswith("°") else unit).strip()
    return cell


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace", newline="")


def _find_header(lines: Iterator[str], path: Path, columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """Its line number, its separator and its names, where `Time (s)` counts as `time_s`."""
    for number, line in enumerate(islice(lines, _MAX_TITLE_LINES), 1):
        for separator in ",;\t| ":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = ["_".join(re.findall("[a-z0-9]+", cell.lower())) for cell in cells]
            if all(names.count(column) == 1 for column in columns):
                return number, separator, names
    raise InputError(f"{path} has no header with {', '.join(columns)}, once each. Add it, and save as UTF-8.")
