"""Search for what a voice adds to a score, and report on files that the search never saw."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from callbench.analysis.talkers.describing import add_descriptors
from callbench.analysis.talkers.formula import Formula
from callbench.analysis.talkers.nesting import BASE, SEARCHED, Problem, crossed_folds, fit_formulas
from callbench.analysis.validation.agreement import Agreement, agreement
from callbench.analysis.validation.comparison import compare
from callbench.analysis.validation.layout import USUAL, Layout
from callbench.analysis.validation.opinions import Numbers, numbered
from callbench.analysis.validation.ratings import Rated, read_ratings
from callbench.analysis.validation.sheet import Sheet
from callbench.analysis.validation.sources import Paths, open_sheet
from callbench.analysis.validation.validating import Unit, complete, grouped
from callbench.core.errors import InputError
from callbench.core.listings import FILE_COLUMNS
from callbench.core.progress import Tracker, silent
from callbench.core.table_out import Column
from callbench.core.tables import column_key
from callbench.recorder.records import Origin

MOST_DESCRIPTORS = 4000

_UNITS: tuple[Unit, ...] = ("condition", "file")
_NOT_DESCRIPTORS = {*FILE_COLUMNS, "", "error", *(n for names in USUAL.values() for n in names)}


@dataclass(frozen=True)
class HeldOut:
    """One model's predictions, without any further mapping."""

    agreement: Agreement
    p: float | None
    """Of the paired test against the base."""
    helps: bool


@dataclass(frozen=True)
class Study:
    by: Unit
    held_out: dict[str, dict[str, HeldOut]]
    """By model, and then by condition and by file."""
    searched: str
    """The model that was asked for."""
    formula: Formula
    """Fitted to every file. It has descriptors only if they helped on held-out files."""
    chosen: dict[str, int]
    """In how many folds each descriptor was among the best two."""
    folds: int
    descriptors: int
    talkers: int
    marks: list[str]
    notes: list[str]
    skipped: list[str]
    predictions: dict[str, Column]
    """Held out, as a table that `validate` reads."""

    def document(self) -> dict[str, Any]:
        document = asdict(self) | {"formula": self.formula.model_dump()}
        del document["predictions"]
        for model in document["held_out"].values():
            for each in model.values():
                each |= each.pop("agreement")
                del each["conditions"]
        return document


def search_descriptors(
    source: Path | str,
    base: Sequence[str] | str,
    layout: Layout | None = None,
    *,
    scores: Paths = (),
    descriptors: Path | str | None = None,
    most: int | str = 2,
    by: Unit = "file",
    talker: str | None = None,
    hold_out: str | None = None,
    folds: int = 5,
    seed: int = 0,
    ratings: Origin | None = None,
    jobs: int | None = None,
    track: Tracker = silent,
) -> Study:
    """The best one, two or `all` descriptors on top of `base`, by nested cross-validation.

    `source` is as for `validate`. Without a table of `descriptors`, Praat's are computed.
    """
    layout, names = layout or Layout(), [base] if isinstance(base, str) else list(base)
    if not names or str(most) not in SEARCHED or folds < 2:
        raise InputError("give a --base score, --most 1, 2 or all, and 2 --folds or more.")
    sheet, material = open_sheet(Path(source), scores, layout, names, ratings, jobs, track)
    rated, *others = read_ratings(sheet, layout)
    if others:
        raise InputError(
            f"{source}: holds several scales or experiments; keep one, as with --scale."
        )
    rated = complete(rated, names)
    if descriptors:
        candidates = _listed(sheet, Path(descriptors), names)
    elif material:
        candidates = add_descriptors(sheet, material, jobs, track)
    else:
        raise InputError(f"{source}: is only a table; give --descriptors, from `talkers describe`.")
    values = np.array([rated.numbers(name) for name in candidates]).reshape(-1, len(rated.files)).T
    described = np.isfinite(values).any(axis=1)
    rated, values = rated.only(described, "with no descriptors"), values[described]
    if not (talker := sheet.first_of(talker, USUAL["talker"])):
        sheet.notes.append("There is no column talker, so talkers are NOT held out.")
    talkers = numbered(rated.labels(talker) if talker else [""] * len(values))
    blocks = numbered(rated.labels(hold_out) if hold_out else rated.conditions)
    if len(set(zip(rated.conditions, blocks, strict=True))) > len(set(rated.conditions)):
        sheet.notes.append(
            f"A condition has several values of {hold_out}, so conditions are NOT held out."
        )
    bases = {rated.column(name): rated.numbers(name) for name in names}
    units = grouped(rated, by)[0]
    problem = Problem(bases, candidates, values, rated.opinions, units, blocks, talkers, seed)
    try:
        return _study(problem, rated, SEARCHED[str(most)], by, folds, track)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _listed(sheet: Sheet, path: Path, base: Sequence[str]) -> list[str]:
    """A column of the ratings' own table is never a descriptor, as it may give the answer away."""
    table = sheet.join(path)
    barred = {*_NOT_DESCRIPTORS, *sheet.table.keys, *map(column_key, base)}
    names = [name for name in table.headings if column_key(name) not in barred]
    if not 0 < len(names) <= MOST_DESCRIPTORS:
        raise InputError(f"{path}: has {len(names)} descriptors; give 1 to {MOST_DESCRIPTORS}.")
    return names


def _study(
    problem: Problem, rated: Rated, searched: str, by: Unit, count: int, track: Tracker
) -> Study:
    files, sheet = len(rated.files), rated.sheet
    factors = [f for f in (problem.blocks, problem.talkers) if f.any()] or [np.arange(files)]
    folds = crossed_folds(factors, count, problem.seed)
    predicted: dict[str, Numbers] = defaultdict(lambda: np.full(files, np.nan))
    chosen: Counter[str] = Counter()
    for fold in track(folds, "Searching", len(folds)):
        formulas, columns = fit_formulas(problem, fold.train), problem.columns(fold.test)
        for name, formula in formulas.items():
            predicted[name][fold.test] = formula.predict(columns)
        chosen.update(name for name in formulas[SEARCHED["2"]].terms if name not in problem.base)
    predicted = {name: values for name, values in predicted.items() if np.isfinite(values).all()}
    held_out: dict[str, dict[str, HeldOut]] = {name: {} for name in predicted}
    for unit in _UNITS if len(set(rated.conditions)) > 1 else _UNITS[1:]:
        for name, values in predicted.items():
            own = agreement(name, values, rated.opinions, *grouped(rated, unit), "none")
            test = compare(own, own if name == BASE else held_out[BASE][unit].agreement)
            held_out[name][unit] = HeldOut(own, test.p["paired"], test.better == name)
    helps = held_out[searched][by].helps
    if not helps:
        sheet.notes.append(
            "The search gave no significant held-out gain, so the formula is the base's."
        )
    final = fit_formulas(problem, np.ones(files, bool))[searched if helps else BASE]
    opinions = rated.opinions
    table: dict[str, Column] = {"file": rated.files, "condition": rated.conditions}
    table |= {
        "mos": opinions.mos,
        "std": opinions.std,
        "votes": opinions.votes,
        "ci95": opinions.ci95,
    }
    table |= {column_key(name): values for name, values in predicted.items()}
    if "simulated ratings" in sheet.marks:
        table["origin"] = ["simulated"] * files
    return Study(
        by=by,
        held_out=held_out,
        searched=searched,
        formula=final.model_copy(update={"marks": sheet.marks}),
        chosen=dict(chosen.most_common()),
        folds=len(folds),
        descriptors=len(problem.names),
        talkers=int(problem.talkers.max()) + 1,
        marks=sheet.marks,
        notes=sheet.notes,
        skipped=sheet.skipped,
        predictions=table,
    )
