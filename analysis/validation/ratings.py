"""Listeners' opinions of each file, from a table of votes, of files or of conditions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from callbench.analysis.validation.layout import USUAL, Layout
from callbench.analysis.validation.opinions import (
    Indices,
    Numbers,
    Opinions,
    firsts,
    means,
    numbered,
)
from callbench.analysis.validation.sheet import Sheet
from callbench.core.errors import InputError
from callbench.core.listings import FILE_COLUMNS
from callbench.core.tables import column_key
from callbench.core.wording import counted


@dataclass(frozen=True)
class Rated:
    """One scale of one experiment, with an entry for each file."""

    sheet: Sheet
    scale: str | None
    experiment: str | None
    opinions: Opinions
    files: list[str]
    conditions: list[str]
    rows: Indices
    """Of the sheet."""
    owners: Indices
    """The file of each of those rows."""
    guessed: str | None
    """The listeners' column, unless the user named it."""

    def column(self, name: str) -> str:
        """`dnsmos` is `dnsmos_sig` on the scale SIG, if there is such a column."""
        return _for_scale(self.sheet, name, self.scale) or name

    def numbers(self, name: str) -> Numbers:
        """Each file's mean over its rows."""
        values = self.sheet.numbers(name := self.column(name))
        if column_key(name) == self.guessed:
            raise InputError(
                f"{self.sheet.table.path}: {name} would be tested against itself; "
                "name the listeners' column with --mos or --vote."
            )
        return means(values[self.rows], self.owners)

    def labels(self, name: str) -> list[str]:
        labels = self.sheet.labels(name)
        return [labels[row] for row in self.rows[firsts(self.owners)]]

    def only(self, kept: NDArray[np.bool_], why: str) -> Self:
        """Without the other files, which a note then accounts for."""
        if kept.all():
            return self
        if not kept.any():
            raise InputError(f"{self.sheet.table.path}: has only rows {why}; check its columns.")
        lost = [self.files[index] for index in np.flatnonzero(~kept)]
        self.sheet.notes.append(f"Left out {len(lost)} of {len(kept)} {why}, such as {lost[0]}.")
        rows = kept[self.owners]
        return replace(
            self,
            opinions=self.opinions[kept],
            files=[self.files[index] for index in np.flatnonzero(kept)],
            conditions=[self.conditions[index] for index in np.flatnonzero(kept)],
            rows=self.rows[rows],
            owners=(np.cumsum(kept) - 1)[self.owners[rows]],
        )


def read_ratings(sheet: Sheet, layout: Layout) -> list[Rated]:
    count = len(sheet.table.rows)
    scales, experiments, files, conditions = (
        sheet.labels(name) if (name := sheet.first_of(given, usual)) else [""] * count
        for given, usual in (
            (None, ["scale"]),
            (layout.experiment, USUAL["experiment"]),
            (None, FILE_COLUMNS),
            (layout.condition, USUAL["condition"]),
        )
    )
    parts = defaultdict(list)
    for row, (scale, experiment) in enumerate(zip(scales, experiments, strict=True)):
        wanted = [s for s in layout.scales if not scale or s.casefold() == scale.casefold()]
        for name in wanted if layout.scales else [scale]:
            parts[experiment, name].append(row)
    if not parts:
        raise InputError(f"{sheet.table.path}: has no ratings of that scale; check --scale.")
    found = []
    for (experiment, scale), listed in parts.items():
        opinions, are_votes, column = opinions_of(sheet, layout, scale, rows := np.array(listed))
        if blank := int(np.isnan(opinions.mos).sum()):
            if blank == len(rows):
                raise InputError(f"{sheet.table.path}: holds no rating; fill in its column.")
            sheet.notes.append(f"Left out {counted(blank, 'row')} with no rating.")
            rows, opinions = rows[~np.isnan(opinions.mos)], opinions[~np.isnan(opinions.mos)]
        names = [files[row] or conditions[row] or f"line {sheet.table.lines[row]}" for row in rows]
        groups = [conditions[row] or name for row, name in zip(rows, names, strict=True)]
        owners = numbered(zip(names, groups, strict=True) if are_votes else range(len(rows)))
        first = firsts(owners)
        found.append(
            Rated(
                sheet,
                scale or None,
                experiment or None,
                opinions.pooled(owners) if are_votes else _shared_out(opinions, numbered(groups)),
                [names[row] for row in first],
                [groups[row] for row in first],
                rows,
                owners,
                None if layout.mos or layout.vote else column_key(column),
            )
        )
    return found


def opinions_of(
    sheet: Sheet, layout: Layout, scale: str, rows: Indices
) -> tuple[Opinions, bool, str]:
    """Those rows on five points, whether each is a single vote, and the column that was read."""
    own = Sheet(sheet.table)
    points = layout.points or (9 if scale.endswith("9") else 5)
    step = 4 / (points - 1)

    def column(role: str, *also: str) -> str | None:
        if given := getattr(layout, role):
            return _for_scale(own, given, scale) or given
        usual = (*USUAL[role], *also)
        scaled = filter(None, (_for_scale(own, name, scale) for name in usual))
        return next(scaled, None) or own.first_of(None, usual)

    def values(name: str | None, low: float, high: float, remedy: str = "") -> Numbers:
        found = own.numbers(name)[rows] if name else np.full(len(rows), np.nan)
        for index in np.flatnonzero((found < low) | (found > high))[:1]:
            bounds = f"from {low:g} to {high:g}" if high < np.inf else f"{low:g} or more"
            message = f"{name} is {found[index]:g}; it must be {bounds}{remedy}."
            raise sheet.table.fault(rows[index], message)
        return found

    remedy = ", or give the scale's --points"
    vote, mos = column("vote"), column("mos", *filter(None, [scale]))
    if not mos and not layout.vote and (column("ci") or column("std")):
        mos, vote = vote, None  # a rating with a spread is a mean
    if vote and not layout.mos:
        votes, ones = 1 + step * (values(vote, 1, points, remedy) - 1), np.ones(len(rows))
        return Opinions(votes, 0 * ones, ones, np.nan * ones), True, vote
    if not mos:
        raise InputError(f"{sheet.table.path}: name the listeners' column with --mos or --vote.")
    opinions = Opinions.of(
        1 + step * (values(mos, 0, points + 1, remedy) - 1),
        step * values(column("std"), 0, points),
        values(column("votes"), 1, np.inf),
        step * values(column("ci"), 0, np.inf),
    )
    return opinions, False, mos


def _for_scale(sheet: Sheet, name: str, scale: str | None) -> str | None:
    key, scale = column_key(name), column_key(scale or "")
    names: Sequence[str] = (f"{key}_{scale}", f"{scale}_{key}") if scale else ()
    return sheet.first_of(None, names)


def _shared_out(opinions: Opinions, conditions: Indices) -> Opinions:
    """Where each file's row repeats its condition's MOS, those votes must count only once."""
    first, files = firsts(conditions)[conditions], np.bincount(conditions)[conditions]
    columns = (opinions.mos, opinions.ci95)
    if files.max() == 1 or not all(np.array_equal(c, c[first], equal_nan=True) for c in columns):
        return opinions
    unknown = np.full(len(files), np.nan)
    return Opinions(opinions.mos, unknown, unknown, opinions.ci95 * np.sqrt(files))
