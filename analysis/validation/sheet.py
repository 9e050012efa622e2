"""A table of ratings, with other tables joined to it by file or by condition."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from callbench.analysis.scores.columns import for_numbers
from callbench.analysis.scores.metrics import IMPORTED
from callbench.analysis.validation.joining import averaged, matching_rows, row_keys, with_p863
from callbench.analysis.validation.layout import USUAL
from callbench.analysis.validation.opinions import Indices, Numbers
from callbench.core.documents import suggestion
from callbench.core.errors import InputError
from callbench.core.listings import FILE_COLUMNS, file_column, folded, one_spelling
from callbench.core.tables import Table, column_key, read_table

_ROUNDING = 0.005

_key = lru_cache(1 << 14)(column_key)


@dataclass
class Sheet:
    """Every column has a value for each row of `table`."""

    table: Table
    joined: list[tuple[Table, Indices]] = field(default_factory=list)
    """With each row's row there, or -1."""
    computed: dict[str, Numbers] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    """What in it is simulated."""
    faults: dict[str, str] = field(default_factory=dict)
    """Why each audio file that could not be used could not."""
    _numeric: dict[int, Table] = field(default_factory=dict)

    @property
    def skipped(self) -> list[str]:
        return [f"{file}: {fault}" for file, fault in self.faults.items()]

    def join(self, path: Path, expected: Collection[str] = ()) -> Table:
        """Where only `path` lists files, its `expected` columns are averaged by condition."""
        other = read_table(path, (*FILE_COLUMNS, "condition", *expected))
        if IMPORTED in map(_key, expected):
            other = with_p863(other)
        lists_files = file_column(other) in other.keys
        by_file = lists_files and file_column(self.table) in self.table.keys
        if not by_file and not ("condition" in other.keys and self.has("condition")):
            raise InputError(
                f"{path}: cannot be joined; give both tables a column file or condition."
            )
        key = file_column(other) if by_file else "condition"
        names = self.table.texts(file_column(self.table)) if by_file else self.texts(key)
        parts = self._parts(other)
        ours = row_keys([*map(self.texts, parts)], names, by_file)
        theirs = row_keys([*map(other.texts, parts)], other.texts(key), by_file)
        if lists_files and not by_file and expected:
            other, theirs = averaged(other, theirs, expected), list(dict.fromkeys(theirs))
        seen = set()
        for row, each in enumerate(theirs):
            if each in seen:
                name = other.texts(key)[row]
                raise other.fault(row, f"{name} is listed again; keep one row for each {key}.")
            seen.add(each)
        rows = matching_rows(ours, theirs, by_file)
        if not (rows >= 0).any():
            like = " and ".join([f"'{names[0]}'", *(f"{n} '{self.texts(n)[0]}'" for n in parts)])
            raise InputError(
                f"{path}: lists no {key} of {self.table.path}; name them as in {like}."
            )
        self.joined.append((other, rows))
        return other

    def has(self, name: str) -> bool:
        return name in self.computed or any(_holds(table, name) for table, _ in self._tables())

    def texts(self, name: str) -> list[str]:
        table, rows = self._sources(name)[0]
        cells = [*table.texts(name), ""]
        return [cells[row] for row in rows]

    def labels(self, name: str) -> list[str]:
        """Texts that may not be empty, in one spelling whatever their letter case."""
        texts = self.texts(name)
        if "" in texts:
            raise self.table.fault(texts.index(""), f"has no {name}; fill it in or remove the row.")
        return one_spelling(texts)

    def numbers(self, name: str) -> Numbers:
        """NaN for an empty cell, as for one that says `NA` or the like.

        Tables that share the column fill each other's gaps, and may not disagree.
        """
        if name in self.computed:
            return self.computed[name]
        found = np.full(len(self.table.rows), np.nan)
        for table, rows in (sources := self._sources(name)):
            if id(table) not in self._numeric:
                self._numeric[id(table)] = for_numbers(table)
            values = np.append(self._numeric[id(table)].numbers(name), np.nan)[rows]
            if (np.abs(values - found) > _ROUNDING * np.abs(found)).any():
                paths = " and ".join(str(each.path) for each, _ in sources)
                raise InputError(f"{paths} differ in the column {name}; rename it in one of them.")
            found = np.where(np.isnan(found), values, found)
        return found

    def first_of(self, given: str | None, usual: Sequence[str]) -> str | None:
        """The column that the user named, or else the first of the usual ones that is there."""
        return given or next(filter(self.has, usual), None)

    def _parts(self, other: Table) -> list[str]:
        """The columns that divide both tables. An E-model's `scale` is not the listeners'."""
        parts = [n for n in (*USUAL["experiment"], "scale") if _holds(other, n) and self.has(n)]
        if "scale" in parts:
            ours, theirs = ({*map(folded, each.texts("scale"))} for each in (self, other))
            if ours.isdisjoint(theirs):
                parts.pop()
        return parts

    def _tables(self) -> list[tuple[Table, Indices]]:
        return [(self.table, np.arange(len(self.table.rows))), *self.joined]

    def _sources(self, name: str) -> list[tuple[Table, Indices]]:
        if sources := [(table, rows) for table, rows in self._tables() if _holds(table, name)]:
            return sources
        known = [key for table, _ in self._tables() for key in table.keys[:30] if key]
        paths = " and ".join(str(table.path) for table, _ in self._tables())
        verb = "have" if self.joined else "has"
        raise InputError(f"{paths}: {verb} no column '{name}'; {suggestion(_key(name), known)}")


def _holds(table: Table, name: str) -> bool:
    return _key(name) in table.keys
