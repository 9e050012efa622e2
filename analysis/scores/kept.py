"""A corpus's scores by track, as the report and the gate read them."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from callbench.analysis.scores.batch import Clip, Measured
from callbench.analysis.scores.metrics import named_scores
from callbench.analysis.scores.scorer import Values
from callbench.core.files import replacing
from callbench.core.places import CACHE
from callbench.core.progress import Tracker

_FILE = Path(CACHE, "scores.json")


def corpus_scores(
    root: Path, work: Sequence[tuple[Clip, Collection[str]]], jobs: int | None, track: Tracker
) -> list[Measured]:
    """The scores named for each track. A corpus that can be written keeps them."""
    results = named_scores(work, kept_scores(root), root / CACHE, jobs, track)
    with suppress(OSError):
        keep_scores(root, {clip.name: r.values for (clip, _), r in zip(work, results, strict=True)})
    return results


def kept_scores(root: Path) -> dict[str, dict[str, float | None]]:
    with suppress(OSError, ValueError):
        return dict(json.loads((root / _FILE).read_bytes()))
    return {}


def keep_scores(root: Path, scores: Mapping[str, Values]) -> None:
    """Add to those that earlier runs kept."""
    from filelock import FileLock

    if not any(scores.values()):
        return
    with FileLock(root / _FILE.with_suffix(".lock")):
        kept = kept_scores(root)
        for track, values in scores.items():
            kept.setdefault(track, {}).update(values)
        with replacing(root / _FILE) as scratch:
            scratch.write_text(json.dumps(kept))
