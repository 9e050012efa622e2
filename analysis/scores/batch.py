"""Many files through some scorers: in parallel, cached, and whatever goes wrong with one."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from callbench import __version__
from callbench.analysis.scores.isolation import isolated
from callbench.analysis.scores.scorer import Scorer, Values
from callbench.core import jobs
from callbench.core.errors import InputError
from callbench.core.files import content_key, replacing
from callbench.core.progress import Tracker


@dataclass(frozen=True)
class Clip:
    name: str
    path: Path
    reference: Path | None = None


@dataclass
class Measured:
    values: dict[str, float | None] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    """Why each scorer that gave nothing did so."""

    @property
    def error(self) -> str | None:
        causes = list(dict.fromkeys(self.faults.values()))
        if len(causes) == 1 and not self.values:
            return causes[0]
        named = {cause: [n for n in self.faults if self.faults[n] == cause] for cause in causes}
        parts = (f"{', '.join(names).replace('_', '-')}: {cause}" for cause, names in named.items())
        return " ".join(parts) or None


def measure(
    work: Sequence[tuple[Clip, Sequence[Scorer]]], cache: Path, workers: int | None, track: Tracker
) -> list[Measured]:
    """What each clip's scorers make of it. Results are kept by the files' contents."""
    results = [Measured() for _ in work]
    tasks = []
    for index, (clip, scorers) in enumerate(track(work, "Reading", len(work))):
        for scorer in scorers:
            if scorer.referenced and not clip.reference:
                cause = "has no reference; give one of the same name with --reference."
                results[index].faults[scorer.name] = cause
            elif (values := _recall(entry := _entry(cache, clip, scorer))) is not None:
                results[index].values |= values
            else:
                files = clip.path.absolute(), clip.reference and clip.reference.absolute()
                tasks.append((index, scorer.name, entry, partial(scorer.of_files, *files)))
    with jobs.processes(min(workers or jobs.cores(), len(tasks))) as pool:
        outcomes = pool.map(_run, ((number, task[-1]) for number, task in enumerate(tasks)))
        for number, outcome in track(outcomes, "Scoring", len(tasks)) if tasks else ():
            index, name, entry, _ = tasks[number]
            if isinstance(outcome, InputError):
                results[index].faults[name] = str(outcome)
            else:
                results[index].values |= outcome
                _keep(entry, outcome)
    return results


def _run(task: tuple[int, partial[Values]]) -> tuple[int, Values | InputError]:
    return task[0], jobs.attempt(isolated, task[1])


def _entry(cache: Path, clip: Clip, scorer: Scorer) -> Path | None:
    """None if a file cannot be read, which its scorer will then explain."""
    paths = filter(None, (clip.path, clip.reference if scorer.referenced else None))
    try:
        key = hashlib.sha256(" ".join([__version__, *map(content_key, paths)]).encode()).hexdigest()
    except OSError:
        return None
    return cache / "scores" / scorer.name / key[:2] / f"{key[2:32]}.json"


def _recall(entry: Path | None) -> Values | None:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(entry.read_bytes())) if entry else None
    return None


def _keep(entry: Path | None, values: Values) -> None:
    """A cache that cannot be written costs only time."""
    if entry:
        with suppress(OSError), replacing(entry) as scratch:
            scratch.write_text(json.dumps(values))
