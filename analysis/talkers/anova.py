"""Repeated-measures ANOVA of listeners' votes, with partial eta squared and Tukey's test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import prod
from pathlib import Path

import numpy as np

from callbench.analysis.validation.agreement import known
from callbench.analysis.validation.layout import USUAL, Layout
from callbench.analysis.validation.opinions import Indices, Numbers, firsts, means, numbered
from callbench.analysis.validation.ratings import opinions_of, read_ratings
from callbench.analysis.validation.sources import Paths, open_sheet
from callbench.core.errors import InputError
from callbench.core.extras import require
from callbench.core.progress import Tracker, silent
from callbench.core.wording import counted
from callbench.recorder.records import Origin

MOST_MEANS = 10_000
"""Listeners times cells: statsmodels inverts a matrix with that many rows."""
MOST_TUKEY_LEVELS = 25


@dataclass(frozen=True)
class Effect:
    factors: list[str]
    f: float | None
    df: tuple[int, int]
    p: float | None
    partial_eta_squared: float | None


@dataclass(frozen=True)
class Contrast:
    factor: str
    levels: tuple[str, str]
    difference: float
    """The first level's mean less the second's."""
    p: float | None


@dataclass(frozen=True)
class Anova:
    listeners: int
    effects: list[Effect]
    tukey: list[Contrast]
    marks: list[str]
    notes: list[str]


def anova(
    source: Path | str,
    factors: Sequence[str],
    layout: Layout | None = None,
    *,
    files: Paths = (),
    listener: str | None = None,
    ratings: Origin | None = None,
    track: Tracker = silent,
) -> Anova:
    """Every effect of `factors`, which are columns of the votes or of the tables `files`.

    A factor that lies within another, as a talker does within a gender, is numbered anew in
    each of its levels: the paper's "speaker per gender". That goes by name, so that the order of
    the rows changes nothing.
    """
    require("talkers", "statsmodels")
    layout, factors = layout or Layout(), list(dict.fromkeys(factors))
    sheet, _ = open_sheet(Path(source), files, layout, (), ratings, None, silent)
    rated, *others = read_ratings(sheet, layout)
    votes, are_votes, _ = opinions_of(sheet, layout, rated.scale or "", rated.rows)
    if others or not are_votes or not factors:
        raise InputError(f"{source}: give --factors, and single votes on one --scale of one test.")
    who = sheet.first_of(listener, USUAL["listener"]) or "listener"
    labels = [np.array(sheet.labels(name))[rated.rows] for name in (who, *factors)]
    listeners, *own = (np.unique(each, return_inverse=True)[1] for each in labels)
    codes = [_within(code, own[:index] + own[index + 1 :]) for index, code in enumerate(own)]
    sheet.notes += (
        f"{name} lies within another factor, so its levels are paired in alphabetical order. "
        "Its effect and its interaction with that factor share the differences; read both."
        for name, code, whole_code in zip(factors, codes, own, strict=True)
        if code is not whole_code
    )
    shape = [int(code.max()) + 1 for code in codes]
    if min(shape) < 2:
        raise InputError(f"{source}: {factors[np.argmin(shape)]} does not vary; leave it out.")
    if (count := int(listeners.max()) + 1) * prod(shape) > MOST_MEANS:
        raise InputError(
            f"{source}: has {count} listeners and {prod(shape)} cells, and the most is "
            f"{MOST_MEANS} means; use fewer --factors."
        )
    cells = np.ravel_multi_index((listeners, *codes), (count, *shape))
    with np.errstate(invalid="ignore"):
        table = np.bincount(cells, votes.mos, count * prod(shape)) / np.bincount(
            cells, minlength=count * prod(shape)
        )
    table = table.reshape(count, -1)
    whole = np.asarray(np.isfinite(table).all(axis=1))
    if whole.sum() < 2:
        raise InputError(
            f"{source}: fewer than 2 listeners rated every combination; use fewer --factors."
        )
    if not whole.all():
        sheet.notes.append(
            f"Left out {counted(int((~whole).sum()), 'listener')} who missed a cell."
        )
    tukey: list[Contrast] = []
    kept = np.flatnonzero(whole[listeners])
    cell = numbered(cells[kept].tolist())
    for name, code, names in track(
        list(zip(factors, own, labels[1:], strict=True)), "Tukey", len(own)
    ):
        if code.max() < MOST_TUKEY_LEVELS:
            rows = kept[firsts(cell)]
            tukey += _tukey(
                name, means(votes.mos[kept], cell), listeners[rows], names[rows].tolist()
            )
        else:
            sheet.notes.append(f"Tukey's test skips {name}, of over {MOST_TUKEY_LEVELS} levels.")
    effects = list(_effects(table[whole].reshape(-1, *shape), factors))
    return Anova(int(whole.sum()), effects, tukey, sheet.marks, sheet.notes)


def _within(code: Indices, others: Sequence[Indices]) -> Indices:
    for outer in others:
        parents = outer[firsts(code)]
        if np.array_equal(parents[code], outer):
            return np.array([(parents[:n] == parent).sum() for n, parent in enumerate(parents)])[
                code
            ]
    return code


def _effects(table: Numbers, factors: Sequence[str]) -> Iterator[Effect]:
    """From a mean for each listener and cell."""
    from pandas import DataFrame
    from statsmodels.stats.anova import AnovaRM

    # The library puts names into a formula, which it evaluates, so it gets only ours.
    names = [f"factor{number}x" for number in range(len(factors))]
    indices = np.indices(table.shape).reshape(table.ndim, -1)
    frame = DataFrame(
        {"vote": table.ravel(), **dict(zip(["listener", *names], indices, strict=True))}
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        found = AnovaRM(frame, "vote", "listener", names).fit().anova_table
    for term, (f, above, below, p) in found.iterrows():
        yield Effect(
            [factors[names.index(name)] for name in term.split(":")],
            known(f),
            (round(above), round(below)),
            known(p),
            known(f * above / (f * above + below)),
        )


def _tukey(
    factor: str, votes: Numbers, listeners: Indices, labels: list[str]
) -> Iterator[Contrast]:
    """Against the factor's interaction with the listeners, which is also its F test's error."""
    from scipy.stats import studentized_range

    levels, names = numbered(labels), list(dict.fromkeys(labels))
    table = means(votes, numbered(listeners) * len(names) + levels).reshape(-1, len(names))
    level = table.mean(axis=0)
    left = table - level - table.mean(axis=1, keepdims=True) + table.mean()
    free = (len(table) - 1) * (len(names) - 1)
    error = np.sqrt(np.square(left).sum() / free / len(table))
    for a, b in combinations(range(len(names)), 2):
        gap = float(level[a] - level[b])
        p = known(studentized_range.sf(abs(gap) / error, len(names), free)) if error else None
        yield Contrast(factor, (names[a], names[b]), gap, p)
