"""Ratings and predictions from a table, a folder with `metadata.csv`, or a corpus."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from callbench.analysis.scores.material import Material, listed_clips
from callbench.analysis.scores.metrics import METRICS, metric_name
from callbench.analysis.scores.scoring import scores_of
from callbench.analysis.validation.calls import add_models, rated_calls
from callbench.analysis.validation.layout import Layout
from callbench.analysis.validation.sheet import Sheet
from callbench.core.errors import InputError
from callbench.core.listings import FILE_COLUMNS
from callbench.core.places import DATABASE, METADATA, is_corpus, user_cache
from callbench.core.progress import Tracker
from callbench.core.tables import read_table
from callbench.recorder.records import Origin

Paths = Sequence[Path | str]


def open_sheet(
    source: Path,
    tables: Paths,
    layout: Layout,
    predictors: Collection[str],
    ratings: Origin | None,
    jobs: int | None,
    track: Tracker,
) -> tuple[Sheet, Material | None]:
    """With a clip for each row, where the source holds the audio.

    There, `predictors` that no table holds are computed: signal scores, and trained models.
    """
    material = None
    if is_corpus(source):
        sheet, material = rated_calls(source, ratings)
    elif source.is_dir() and not (source / METADATA).exists():
        raise InputError(
            f"{source}: has neither {DATABASE} nor {METADATA}; give a table of ratings."
        )
    else:
        path = source / METADATA if source.is_dir() else source
        expected = dict.fromkeys([*predictors, *layout.headings, *FILE_COLUMNS])
        sheet = Sheet(read_table(path, expected))
        if not sheet.table.rows:
            raise InputError(f"{path}: has no rows; add the ratings below its header.")
        if source.is_dir():
            material = Material(listed_clips(sheet.table), user_cache())
    for table in tables:
        sheet.join(Path(table), predictors)
    if sheet.has("origin") and "simulated" in map(str.lower, sheet.texts("origin")):
        sheet.marks.append("simulated ratings")
    if material:
        missing = [name for name in predictors if not sheet.has(name)]
        add_scores(sheet, material, missing, jobs, track)
        add_models(sheet, source, [n for n in missing if not sheet.has(n)], ratings, track)
    return sheet, material


def add_scores(
    sheet: Sheet, material: Material, names: Sequence[str], jobs: int | None, track: Tracker
) -> None:
    """Those of `names` that are signal scores."""
    metrics = {}
    for name in names:
        with suppress(InputError):
            metrics[name] = metric_name(name)
    if not metrics:
        return
    distinct = material.distinct()
    found = scores_of(distinct, list(metrics.values()), None, jobs, track)
    by_clip = dict(zip(distinct.clips, found, strict=True))
    sheet.faults |= {clip.name: one.error for clip, one in by_clip.items() if one.error}
    computed = {metric for one in found for metric in one.values}
    for name, metric in ({name: name for name in METRICS if name in computed} | metrics).items():
        sheet.computed[name] = np.array(
            [by_clip[c].values.get(metric) for c in material.clips], float
        )
