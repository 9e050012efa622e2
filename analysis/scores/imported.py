"""Scores from a licensed ITU-T P.863 tool."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from callbench.analysis.scores.columns import P863_COLUMNS, for_numbers
from callbench.analysis.scores.metrics import IMPORTED
from callbench.analysis.scores.names import match_files
from callbench.analysis.scores.scorer import Values
from callbench.core.errors import InputError
from callbench.core.listings import FILE_COLUMNS, file_column
from callbench.core.tables import read_table

_SCORE_COLUMNS = (*P863_COLUMNS, "score", "mos")


def read_p863(path: Path, names: Sequence[str]) -> dict[str, Values]:
    """The table's MOS-LQO for each of these files that it lists."""
    table = read_table(path, (*FILE_COLUMNS, *_SCORE_COLUMNS))
    column = table.first_of(_SCORE_COLUMNS) or _SCORE_COLUMNS[0]
    files, scores = table.texts(file_column(table)), for_numbers(table).numbers(column)
    seen: dict[str, float] = {}
    for row, (file, score) in enumerate(zip(files, scores, strict=True)):
        if score < 1 or score > 5:
            raise table.fault(row, f"{column} is {score:g}; give the MOS-LQO, from 1 to 5.")
        if not np.isnan(score) and seen.setdefault(file, float(score)) != score:
            raise table.fault(row, f"{file} has a second score; keep one.")
    listed = list(seen)
    rows = zip(names, match_files(names, listed), strict=True)
    found: dict[str, Values] = {n: {IMPORTED: seen[listed[r]]} for n, r in rows if r is not None}
    if not found:
        raise InputError(f"{path}: scores none of the files; name them as in {names[0]}.")
    return found
