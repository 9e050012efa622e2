"""Tables as people save them: any common delimiter, decimal commas, titles and empty rows."""

import csv
import io
import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from callbench.core.documents import decimal_point
from callbench.core.errors import InputError
from callbench.core.files import read_text
from callbench.core.sheets import sheet_rows
from callbench.core.table_out import Column, write_table

NO_VALUE = {"nan", "na", "n/a", "null", "none", "-"}
"""What other tools write in a column of numbers where they have none."""
MAX_LINES = 5_000_000
"""A table takes about 600 bytes of memory a row."""

_log = logging.getLogger(__name__)

_DELIMITERS = ";\t,|"
_HEADER_WITHIN = 50
_LARGEST = 1e50
"""Beyond any measurement, and still safe to square twice."""
_FOOTER = re.compile(r"(grand )?totals?:?|sum:?|```", re.IGNORECASE)
_UNIT = re.compile(r"[(\[](.*)[)\]]")
_UNIT_WORDS = {
    "ms": {"ms", "msec", "millisecond", "milliseconds"},
    "%": {"%", "pct", "percent"},
}
_ANY_UNIT = re.compile(
    r"(milli|[mu\N{MICRO SIGN}])?s(ec(onds?)?)?|%|pct|percent|db\S{0,3}|k?hz|[kmg]?b(it/|p)s",
    re.IGNORECASE,
)
_NUMERAL = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d")
_REMARKS = {"one", "way", "rtt", "round", "trip", "avg", "average", "mean", "median"}
_PLAIN_NUMBER = re.compile(r"(-?(0|[1-9]\d{0,14})([.,]\d+)?)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}(\s\d{3})+([.,]\d+)?")


def column_key(heading: str) -> str:
    """A heading without its letter case and unit: `File Name (wav)` is `file_name`."""
    return "_".join(re.findall(r"[\w.]+", re.sub(r"[(\[].*", "", heading).lower()))


@dataclass(frozen=True)
class Table:
    path: Path
    headings: list[str]
    rows: list[list[str]]
    """Each as long as `headings`."""
    lines: list[int]
    """Where each row stands in the file."""
    delimiter: str

    @cached_property
    def keys(self) -> list[str]:
        return [column_key(heading) for heading in self.headings]

    def first_of(self, names: Iterable[str]) -> str | None:
        """The first of these columns that the table has."""
        return next((name for name in names if name in self.keys), None)

    def texts(self, name: str) -> list[str]:
        index = self._index(name)
        return [row[index] for row in self.rows]

    def numbers(self, name: str, unit: str = "") -> NDArray[np.float64]:
        """A column's values, with NaN for an empty cell. Heading and cells may name the `unit`."""
        texts, stated = self.texts(name), _UNIT.search(self.headings[self._index(name)])
        words = set(re.findall(r"\w+|%", stated[1].lower())) - _REMARKS if stated else set()
        if unit and stated and words and not words & _UNIT_WORDS[unit]:
            raise InputError(
                f"{self.path}: the column {name} is in {stated[1]}; convert it to {unit}."
            )
        values = {
            t: self._number(t.lower().removesuffix(unit).strip()) for t in dict.fromkeys(texts)
        }
        for text, value in values.items():
            if text and not abs(value) < _LARGEST:
                remedy = (
                    "that can be read in two ways, so write it without a thousands separator"
                    if _THOUSANDS.match(text)
                    else "it must be a plain number such as 2.5, without a unit"
                )
                raise self.fault(texts.index(text), f"{name} is {text:.60}; {remedy}.")
        return np.array([values[text] for text in texts], np.float64)

    def columns(self, beside: Collection[str] = ()) -> dict[str, list[str]]:
        """Every column that holds anything, under a name that no other and none of `beside` has."""
        named: dict[str, list[str]] = {}
        for index, name in enumerate(self.headings):
            cells = [row[index] for row in self.rows]
            if name or any(cells):
                while name in named or name in beside:
                    name = f"given_{name}"
                named[name] = cells
        return named

    def write_beside(self, out: Path, columns: Mapping[str, Column]) -> None:
        """Write a table that came of this one: with its delimiter."""
        if out.suffix.lower() != ".csv":
            columns = {name: self._typed(column) for name, column in columns.items()}
        write_table(out, columns, self.delimiter)

    def _typed(self, column: Column) -> Column:
        """Text that is all numbers as numbers. A code such as 0047 is not one."""
        if not isinstance(column, list) or not all(
            isinstance(text, str) and _PLAIN_NUMBER.fullmatch(text) for text in column
        ):
            return column
        numbers = np.array([self._number(text) for text in column])
        return numbers if np.isnan(numbers).sum() == column.count("") else column

    def fault(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}: line {self.lines[row]}: {message}")

    def _index(self, name: str) -> int:
        if name in self.headings and self.headings.count(name) == 1:
            return self.headings.index(name)
        found = [index for index, key in enumerate(self.keys) if key == column_key(name)]
        if len(found) != 1:
            problem = "stands twice; remove one" if found else "is missing; add it"
            raise InputError(f"{self.path}: the column {name} {problem}.")
        return found[0]

    def _number(self, text: str) -> float:
        if _THOUSANDS.fullmatch(text):
            # The rest of the table shows whether the separator is a decimal mark.
            if self._decimal_marks == {".", ","} - {text[-4]}:
                return float(text.replace(text[-4], ""))
            if self._decimal_marks not in ({text[-4]}, set() if "." in text else None):
                return np.nan
            return float(text.replace(",", "."))
        if _SPACED.fullmatch(text):
            text = "".join(text.split())
        try:
            return float(decimal_point(text.replace("\N{MINUS SIGN}", "-")))
        except ValueError:
            return np.nan

    @cached_property
    def _decimal_marks(self) -> set[str]:
        cells = {cell for row in self.rows for cell in row if not _THOUSANDS.fullmatch(cell)}
        matches = (re.fullmatch(r"[-+]?\d+([.,])\d+", cell) for cell in cells)
        return {match[1] for match in matches if match}


def read_table(path: Path, expected: Collection[str]) -> Table:
    """Read CSV, or a workbook's sheet. The header is the row with the most `expected` names."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give a table in it.")
    if not path.exists():
        raise InputError(f"{path}: no such file; check the path.")
    wanted = set(map(column_key, expected))
    readings = _sheets(path) if path.suffix.lower() in (".xlsx", ".xlsm") else _delimited(path)
    candidates = [
        (
            (len(wanted & set(map(column_key, row))), len(row) * reading.is_text, -order, -line),
            reading,
        )
        for order, reading in enumerate(readings)
        for line, row in islice(reading.rows(False), _HEADER_WITHIN)
    ]
    (known, *_, header_line), reading = max(
        candidates, key=lambda c: c[0], default=((0, 0), readings[0])
    )
    if not known:
        names = ", ".join(islice(expected, 25))
        raise InputError(f"{path}: has no header row; name the columns, from: {names}.")
    others = {each.sheet for (count, *_), each in candidates if count == known} - {reading.sheet}
    if others:
        _log.warning("%s: read the sheet %s, and not %s.", path, reading.sheet, ", ".join(others))
    delimiter = reading.delimiter
    (_, headings), *body = ((line, row) for line, row in reading.rows(True) if line >= -header_line)
    if body[1:] and (joined := _with_units(headings, body[0][1], body[1][1])):
        headings, body = joined, body[1:]
    if body and _FOOTER.fullmatch(body[-1][1][0]):
        body.pop()
    table = Table(path, headings, [row for _, row in body], [line for line, _ in body], delimiter)
    if not reading.is_text:
        headings += [""] * (max(map(len, table.rows), default=0) - len(headings))
    for index, row in enumerate(table.rows):
        if any(row[len(headings) :]):
            raise table.fault(
                index, f"has more cells than the header; quote any that hold '{delimiter}'."
            )
        row[len(headings) :] = [""] * (len(headings) - len(row))
    return table


def _with_units(headings: list[str], row: list[str], below: list[str]) -> list[str] | None:
    """The headings with their units, if `row` is not data: it has units over numbers, or dashes."""
    joined, known = [], not "".join(row).strip("-")
    for heading, cell, value in zip_longest(headings, row, below, fillvalue=""):
        unit = (bracketed[1] if (bracketed := _UNIT.fullmatch(cell)) else cell).strip("-")
        if _NUMERAL.match(unit):
            return None
        known |= bool(_ANY_UNIT.fullmatch(unit) and _NUMERAL.match(value))
        stated = re.search(rf"[(\[]{re.escape(unit)}[)\]]", heading)
        applies = unit and not stated and (not value or _NUMERAL.match(value))
        joined.append(f"{heading} ({unit})" if applies else heading)
    return joined[: len(headings)] if known else None


class _Reading(NamedTuple):
    """One way to take a file: a delimiter, or a sheet."""

    rows: Callable[[bool], Iterator[tuple[int, list[str]]]]
    """Each row that holds anything, with its line number: all of them, or just the first few."""
    delimiter: str = ","
    is_text: bool = False
    sheet: str = ""


def _sheets(path: Path) -> list[_Reading]:
    def every(rows: list[tuple[int, list[str]]], whole: bool) -> Iterator[tuple[int, list[str]]]:
        return iter(rows)

    return [_Reading(partial(every, rows), sheet=name) for name, rows in sheet_rows(path).items()]


def _delimited(path: Path) -> list[_Reading]:
    text = read_text(path, "save it as xlsx, or as CSV in UTF-8")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path}: has over {MAX_LINES:,} lines; split it into several files.")
    return [_Reading(partial(_rows, path, text, each), each, True) for each in _DELIMITERS]


def _rows(path: Path, text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    text = text if strict else text[: 1 << 16]
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}: line {reader.line_num}: {error}; check its quotes.") from None
