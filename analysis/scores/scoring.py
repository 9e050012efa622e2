"""Score a file, a folder or a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from callbench.analysis.scores.batch import Measured
from callbench.analysis.scores.imported import read_p863
from callbench.analysis.scores.kept import corpus_scores, keep_scores
from callbench.analysis.scores.material import Material, find_material
from callbench.analysis.scores.metrics import (
    IMPORTED,
    METRICS,
    metric_name,
    named_scores,
    scorers_of,
)
from callbench.core.errors import InputError
from callbench.core.outputs import check_output
from callbench.core.progress import Tracker, silent
from callbench.core.table_out import Column, write_table


@dataclass(frozen=True)
class Scored:
    file: str
    reference: str | None
    scores: dict[str, float | None]
    error: str | None
    """Why any score is None."""


def score(
    path: Path | str,
    reference: Path | str | None = None,
    metrics: Sequence[str] | str = (),
    *,
    p863: Path | str | None = None,
    out: Path | str | None = None,
    jobs: int | None = None,
    track: Tracker = silent,
) -> list[Scored]:
    """Each file's scores, also as a table in `out`. By default, all that can be computed.

    `p863` is a licensed tool's table to import. A corpus keeps its scores for `report`.
    """
    path = Path(path)
    material = find_material(path, Path(reference) if reference else None)
    asked = [metric_name(name) for name in ([metrics] if isinstance(metrics, str) else metrics)]
    names = _chosen([*asked, IMPORTED] if p863 else asked, material)
    if out:
        check_output(Path(out), "table", path, p863)
    results = scores_of(material, names, Path(p863) if p863 else None, jobs, track)
    scored = [
        Scored(
            clip.name,
            str(clip.reference) if clip.reference else None,
            {name.replace("_", "-"): result.values.get(name) for name in names},
            result.error,
        )
        for clip, result in zip(material.clips, results, strict=True)
    ]
    if out:
        write_scored(Path(out), scored, material.about)
    return scored


def scores_of(
    material: Material, names: Sequence[str], p863: Path | None, jobs: int | None, track: Tracker
) -> list[Measured]:
    clips, scorers = material.clips, scorers_of(names)
    if not any(clip.reference for clip in clips) and any(each.referenced for each in scorers):
        raise InputError(
            f"{clips[0].name}: has no reference, which PESQ and STOI need; give --reference a file "
            "or a folder with the same names, or use --metric dnsmos."
        )
    imported = read_p863(p863, [clip.name for clip in clips]) if p863 else {}
    work = [(clip, names) for clip in clips]
    if not material.corpus:
        return named_scores(work, imported, material.cache, jobs, track)
    keep_scores(material.corpus, imported)
    return corpus_scores(material.corpus, work, jobs, track)


def write_scored(out: Path, scored: Sequence[Scored], about: Mapping[str, Column]) -> None:
    columns: dict[str, Column] = {"file": [each.file for each in scored], **about}
    columns |= {name: [each.scores[name] for each in scored] for name in scored[0].scores}
    write_table(out, columns | {"error": [each.error for each in scored]})


def _chosen(asked: Sequence[str], material: Material) -> list[str]:
    """`dnsmos` brings its three scales."""
    if asked:
        wider = (n for name in asked for n in METRICS if n == name or n.startswith(f"{name}_"))
        return list(dict.fromkeys(wider))
    referenced = any(clip.reference for clip in material.clips)
    possible = [
        name
        for name, (_, scorer, _) in METRICS.items()
        if scorer
        and (referenced or not scorer.referenced)
        and all(map(find_spec, scorer.libraries))
    ]
    return possible or ["dnsmos"]
