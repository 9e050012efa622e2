"""The descriptors of files, and scores adjusted by them."""

from pathlib import Path

import numpy as np

from callbench.analysis.scores.batch import measure
from callbench.analysis.scores.material import Material, find_material
from callbench.analysis.scores.metrics import IMPORTED
from callbench.analysis.scores.scoring import Scored, write_scored
from callbench.analysis.talkers.changes import CHANGES
from callbench.analysis.talkers.descriptors import DESCRIPTORS
from callbench.analysis.talkers.formula import MIDDLE_PITCH_HZ, Formula, Term
from callbench.analysis.validation.agreement import known
from callbench.analysis.validation.sheet import Sheet
from callbench.analysis.validation.sources import Paths, add_scores
from callbench.core.errors import InputError
from callbench.core.outputs import check_output
from callbench.core.progress import Tracker, silent
from callbench.core.tables import Table


def describe_talkers(
    path: Path | str,
    reference: Path | str | None = None,
    *,
    out: Path | str | None = None,
    jobs: int | None = None,
    track: Tracker = silent,
) -> list[Scored]:
    """Praat's descriptors of a file, a folder or a corpus, also as a table in `out`.

    Files with a reference also get those of what changed.
    """
    material = find_material(Path(path), Path(reference) if reference else None)
    if out:
        check_output(Path(out), "table", path)
    described = _described(material, jobs, track)
    if out:
        write_scored(Path(out), described, {})
    return described


def adjust_scores(
    path: Path | str,
    reference: Path | str | None = None,
    *,
    base: str | None = None,
    formula: Path | str | None = None,
    centre_hz: float = MIDDLE_PITCH_HZ,
    scores: Paths = (),
    out: Path | str | None = None,
    jobs: int | None = None,
    track: Tracker = silent,
) -> list[Scored]:
    """Each file's `adjusted` MOS: `base` with the published pitch term, or a saved formula's."""
    if formula and not base:
        model = Formula.load(Path(formula))
    elif base and not formula:
        model = Formula(constant=0, terms={base: Term(weight=1)}).with_pitch_term(centre_hz)
    else:
        raise InputError("give either --base, for the published pitch term, or --formula.")
    material = find_material(Path(path), Path(reference) if reference else None)
    if out:
        check_output(Path(out), "table", path, *scores)
    rows = [[clip.name] for clip in material.clips]
    sheet = Sheet(Table(Path(path), ["file"], rows, list(range(len(rows))), ","))
    for table in scores:
        sheet.join(Path(table), model.terms)
    if IMPORTED in model.terms and not sheet.has(IMPORTED) and not material.corpus:
        raise InputError(f"{path}: has no P.863 scores; give --scores a column p863 or polqa.")
    add_scores(sheet, material, [name for name in model.terms if not sheet.has(name)], jobs, track)
    if any(term.within and not sheet.has(name) for name, term in model.terms.items()):
        add_descriptors(sheet, material, jobs, track)
    if formula and (lacking := [name for name in model.terms if not sheet.has(name)]):
        raise InputError(f"{formula}: needs {lacking[0]}; give --reference, or add it to --scores.")
    columns = {name: sheet.numbers(name) for name in model.terms}
    if (
        base
        and len(scored := columns[base][np.isfinite(columns[base])])
        and not 1 < scored.max() <= 5
    ):
        raise InputError(f"{path}: its {base} is no MOS; give a --base that runs from 1 to 5.")
    columns["adjusted"] = model.predict(columns)
    adjusted = [
        Scored(
            clip.name,
            str(clip.reference) if clip.reference else None,
            {name: known(values[row]) for name, values in columns.items()},
            sheet.faults.get(clip.name)
            or (
                "has no base score; add it to --scores."
                if np.isnan(columns["adjusted"][row])
                else None
            ),
        )
        for row, clip in enumerate(material.clips)
    ]
    if out:
        write_scored(Path(out), adjusted, material.about)
    return adjusted


def add_descriptors(
    sheet: Sheet, material: Material, jobs: int | None, track: Tracker
) -> list[str]:
    """Returns their names."""
    by_name = {each.file: each for each in _described(material.distinct(), jobs, track)}
    sheet.faults |= {name: each.error for name, each in by_name.items() if each.error}
    rows = [by_name[clip.name].scores for clip in material.clips]
    values = np.array([list(row.values()) for row in rows], float)
    sheet.computed |= zip(rows[0], values.T, strict=True)
    return list(rows[0])


def _described(material: Material, jobs: int | None, track: Tracker) -> list[Scored]:
    DESCRIPTORS.require()
    scorers = [DESCRIPTORS, *[CHANGES] * any(clip.reference for clip in material.clips)]
    work = [(clip, scorers) for clip in material.clips]
    results = measure(work, material.cache, jobs, track)
    names = sorted({name for each in results for name in each.values})
    return [
        Scored(clip.name, None, {name: each.values.get(name) for name in names}, each.error)
        for clip, each in zip(material.clips, results, strict=True)
    ]
