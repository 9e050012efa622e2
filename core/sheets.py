"""The cells of an xlsx workbook, as the text that a CSV file would hold."""

import math
import re
import warnings
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from callbench.core.errors import InputError
from callbench.core.extras import require

MAX_UNPACKED_BYTES = 100 << 20
MAX_ROWS = 1 << 20
"""Excel's own limit."""
_MOST_MERGED = 2_000_000
_MERGE = re.compile(rb"""mergeCell\s+ref\s*=\s*["']([^"']*)""")


def sheet_rows(path: Path) -> dict[str, list[tuple[int, list[str]]]]:
    """For each visible sheet, the rows that hold anything, with their numbers."""
    require("tables", "openpyxl")
    from openpyxl import load_workbook

    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path}: unpacks to over {MAX_UNPACKED_BYTES >> 20} MB; use CSV.")
            if _merged_cells(archive) > _MOST_MERGED:
                raise InputError(f"{path}: merges over {_MOST_MERGED:,} cells; unmerge them.")
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(path, data_only=True)) as values,
            closing(load_workbook(path, read_only=True)) as formulas,
        ):
            visible = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
            return {s.title: _rows(s, formulas[s.title]) for s in visible} or {"": []}
    except (BadZipFile, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as a workbook; save it again as xlsx.") from error


def _merged_cells(archive: ZipFile) -> int:
    """openpyxl makes an object of each, however little of the file they take."""
    from openpyxl.worksheet.cell_range import CellRange

    ranges = (found for name in archive.namelist() for found in _MERGE.findall(archive.read(name)))
    return sum(math.prod(CellRange(found.decode()).size.values()) for found in ranges)


def _rows(values: Any, formulas: Any) -> list[tuple[int, list[str]]]:
    formulas.reset_dimensions()  # some programs write a wrong size, which would hide rows
    typed_rows = formulas.values
    rows = {
        number: [
            "" if typed is None else _text(values.cell(number, column), typed)
            for column, typed in enumerate(row, 1)
        ]
        for number, row in enumerate(islice(typed_rows, MAX_ROWS), 1)
        if any(typed is not None for typed in row)
    }
    if next(typed_rows, None) is not None or values.max_row > MAX_ROWS:
        raise ValueError("a row beyond the last")
    # A cell that is merged down over several rows holds for each of them.
    for merged in values.merged_cells.ranges:
        text, index = _text(merged.start_cell, None), merged.min_col - 1
        for number in range(merged.min_row + 1, min(merged.max_row, max(rows, default=0)) + 1):
            if row := rows.get(number):
                row += [""] * (index + 1 - len(row))
                row[index] = text
    return [(number, row) for number, row in rows.items() if any(row)]


def _text(cell: Any, typed: Any) -> str:
    """A formula that was never calculated shows as itself, so that it is not taken for empty."""
    value = cell.value
    if value is None:
        return typed if isinstance(typed, str) and cell.data_type == "n" else ""
    if type(value) in (int, float):
        percent = "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
        text = f"{value * 100 if percent else value:.15g}"
        # A fourth decimal keeps the point from looking like a thousands separator.
        return text + "0" * (text[-4:-3] == ".") + "%" * percent
    return str(value).strip()
