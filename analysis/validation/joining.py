"""Which row of a table of predictions belongs to each row of the ratings."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from callbench.analysis.scores.columns import P863_COLUMNS, for_numbers
from callbench.analysis.scores.names import match_files
from callbench.analysis.validation.opinions import Indices, firsts, means, numbered
from callbench.core.listings import folded
from callbench.core.tables import Table, column_key

Key = tuple[str, ...]
"""A row's experiment and scale, where both tables have them, and then its file or condition."""


def row_keys(parts: Sequence[Sequence[str]], names: Sequence[str], by_file: bool) -> list[Key]:
    own = names if by_file else map(folded, names)
    return list(zip(*(map(folded, part) for part in parts), own, strict=True))


def matching_rows(ours: Sequence[Key], theirs: Sequence[Key], by_file: bool) -> Indices:
    """-1 where there is none. A file may have another path, but a condition has one name."""
    found = {key: row for row, key in enumerate(theirs)}
    if by_file:
        sides: dict[Key, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, keys in enumerate((set(ours), theirs)):
            for key in keys:
                sides[key[:-1]][side].append(key[-1])
        for part, (wanted, known) in sides.items():
            for name, index in zip(wanted, match_files(wanted, known), strict=True):
                if index is not None:
                    found[*part, name] = found[*part, known[index]]
    return np.array([found.get(key, -1) for key in ours], np.intp)


def averaged(table: Table, keys: Sequence[Key], names: Collection[str]) -> Table:
    """A row for each key, with the means of those columns on any scale. A gap leaves no mean."""
    groups, numeric = numbered(keys), for_numbers(table)
    headings = [
        heading
        for heading, key in zip(table.headings, table.keys, strict=True)
        if any(f"_{column_key(name)}_" in f"_{key}_" for name in names)
    ]
    columns = [means(numeric.numbers(heading), groups) for heading in headings]
    lines = [table.lines[row] for row in firsts(groups)]
    rows = [[f"{column[row]:.12e}" for column in columns] for row in range(len(lines))]
    return replace(table, headings=headings, rows=rows, lines=lines)


def with_p863(table: Table) -> Table:
    """With the score of a P.863 tool under our name for it."""
    ours = P863_COLUMNS[0]
    theirs = table.first_of(P863_COLUMNS)
    pairs = zip(table.headings, table.keys, strict=True)
    return replace(table, headings=[ours if key == theirs else heading for heading, key in pairs])
