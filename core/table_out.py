"""Tables written as CSV, xlsx or Parquet, by their file's suffix. Text stays text."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from callbench.core.errors import InputError
from callbench.core.extras import require
from callbench.core.files import replacing
from callbench.core.progress import Tracker, silent
from callbench.core.sheets import MAX_ROWS

_LIBRARIES = {".csv": (), ".xlsx": ("openpyxl",), ".parquet": ("pyarrow",)}
_BLOCK_ROWS = 20_000
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.,eE+\-% ]*$)")


class Labels(NamedTuple):
    """A long column of a few texts."""

    names: Sequence[Any]
    codes: NDArray[np.integer[Any]]


Column = Sequence[Any] | NDArray[Any] | Labels


def check_table_name(path: Path, rows: int = 0) -> None:
    """Refuse, before any long work, a table that could not be written."""
    suffix = path.suffix.lower()
    if suffix not in _LIBRARIES:
        raise InputError(f"{path}: name a {', '.join(_LIBRARIES)} file.")
    if suffix == ".xlsx" and rows >= MAX_ROWS:
        raise InputError(f"{path}: a sheet cannot hold {rows} rows; name a .parquet file.")
    require("tables", *_LIBRARIES[suffix])


def write_table(
    path: Path, columns: Mapping[str, Column], delimiter: str = ",", track: Tracker = silent
) -> None:
    """None and NaN are empty cells. With semicolons between cells, numbers get decimal commas."""
    check_table_name(path, _length(columns))
    with replacing(path) as scratch:
        match path.suffix.lower():
            case ".parquet":
                _parquet(scratch, columns)
            case ".xlsx":
                _xlsx(scratch, columns, track)
            case _:
                _csv(scratch, columns, delimiter, track)


def rows_of(columns: Mapping[str, Column], track: Tracker = silent) -> Iterator[tuple[Any, ...]]:
    """Plain values, with None for NaN."""
    starts = range(0, _length(columns), _BLOCK_ROWS)
    for start in track(starts, "Writing", len(starts)):
        part = slice(start, start + _BLOCK_ROWS)
        yield from zip(*(_plain(column, part) for column in columns.values()), strict=True)


def records_of(columns: Mapping[str, Column]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in rows_of(columns)]


def _length(columns: Mapping[str, Column]) -> int:
    first = next(iter(columns.values()), ())
    return len(first.codes if isinstance(first, Labels) else first)


def _plain(column: Column, part: slice) -> list[Any]:
    if isinstance(column, Labels):
        return [column.names[index] for index in column.codes[part].tolist()]
    if isinstance(column, np.ndarray):
        column, part = (
            (column[part].round(6) if column.dtype.kind == "f" else column[part]).tolist(),
            slice(None),
        )
    return [None if value != value else value for value in column[part]]


def _csv(path: Path, columns: Mapping[str, Column], delimiter: str, track: Tracker) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return f"'{value}" if _FORMULA.match(value) else value
        return str(value).replace(".", ",") if delimiter == ";" and type(value) is float else value

    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=delimiter)
        writer.writerow(map(cell, columns))
        writer.writerows(map(cell, row) for row in rows_of(columns, track))


def _xlsx(path: Path, columns: Mapping[str, Column], track: Tracker) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        text.data_type = "s"
        return text

    sheet.append(list(map(cell, columns)))
    for row in rows_of(columns, track):
        sheet.append(list(map(cell, row)))
    book.save(path)


def _parquet(path: Path, columns: Mapping[str, Column]) -> None:
    import pyarrow
    import pyarrow.parquet

    def array(column: Column) -> Any:
        if isinstance(column, Labels):
            return pyarrow.DictionaryArray.from_arrays(column.codes.astype(np.int32), column.names)
        return pyarrow.array(column, from_pandas=True)

    table = pyarrow.table({name: array(column) for name, column in columns.items()})
    # Building dictionaries of measurements, which seldom repeat, would double the time.
    texts = [name for name, column in columns.items() if not isinstance(column, np.ndarray)]
    pyarrow.parquet.write_table(table, path, use_dictionary=texts, write_statistics=False)
