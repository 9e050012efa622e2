"""Degrade a folder of files, in parallel and resumably."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from posixpath import splitext

from callbench.core import jobs as pools
from callbench.core.audio import audio_names
from callbench.core.audio_out import can_hold
from callbench.core.errors import InputError
from callbench.core.files import safe_name
from callbench.core.outputs import check_folder
from callbench.core.progress import Tracker, silent
from callbench.impairments.degrade.arrays import Degrader
from callbench.impairments.degrade.files import degrade_file
from callbench.impairments.degrade.manifest import (
    MANIFEST,
    Entry,
    Task,
    read_manifest,
    size_and_time,
)
from callbench.impairments.degrade.ownership import claimed

_BATCH_BYTES = 16 << 20


@dataclass(frozen=True)
class Outcome:
    entries: list[Entry]
    made: int
    """How many of them this run made; the others were there already."""
    faults: list[InputError]


def degrade_folder(
    source: Path | str,
    target: Path | str,
    how: Degrader | Path | str,
    *,
    each_profile: bool = False,
    subtype: str = "PCM_16",
    jobs: int | None = None,
    track: Tracker = silent,
) -> Outcome:
    """Degrade every audio file below `source` as a `Degrader` draws, or as a manifest says."""
    source, target = Path(source).absolute(), Path(target).absolute()
    if not source.exists():
        raise InputError(f"{source}: no such folder; check the path.")
    if target.is_file() or source.resolve() == target.resolve():
        raise InputError(f"{target}: the output must be a folder other than the input.")
    check_folder(target)
    names = audio_names(source, target) if source.is_dir() else [source.name]
    source = source if source.is_dir() else source.parent
    unwritable = [name for name in names if name != name.encode(errors="replace").decode()]
    faults = [
        InputError(f"{source}/{name!a}: its name is not UTF-8; rename it.") for name in unwritable
    ]
    if isinstance(how, Degrader):
        tasks = list(_tasks(sorted({*names} - {*unwritable}), how, each_profile, subtype.upper()))
    else:
        tasks = [Task(**dict(entry)) for entry in read_manifest(Path(how)).values()]
    if not tasks:
        raise InputError(f"{source}: holds no audio to degrade; add WAV or FLAC files.")

    with claimed(source, target, tasks) as (entries, pending):
        workers = min(jobs or pools.cores(), len(pending))
        with pools.processes(workers) as pool, (target / MANIFEST).open("a", 1, "utf-8") as log:
            batches = _batches(source, pending, pool.workers)
            results = chain.from_iterable(pool.map(partial(_run, source, target), batches))
            for result in track(results, "Files", len(pending)):
                if isinstance(result, InputError):
                    faults.append(result)
                else:
                    entries[result.output] = result
                    log.write(f"{result.model_dump_json()}\n")
    finished = [entries[task.output] for task in tasks if task.output in entries]
    return Outcome(finished, sum(task.output in entries for task in pending), faults)


def run_task(source: Path, target: Path, task: Task) -> Entry:
    """`source` and `target` are the files themselves."""
    findings = degrade_file(source, target, task.recipe, task.subtype)
    sizes = {"input_stamp": task.stamp(source), "output_bytes": target.stat().st_size}
    return Entry(**dict(task), findings=findings, **sizes)


def _tasks(
    names: list[str], degrader: Degrader, each_profile: bool, subtype: str
) -> Iterator[Task]:
    """A name is kept unless its format is lossy or cannot hold the subtype; then it is a WAV."""
    folders: dict[int | None, str] = {None: ""}
    if each_profile:
        folders = {n: f"{safe_name(p.name)}/" for n, p in enumerate(degrader.profiles)}
        if len(set(folders.values())) < len(folders):
            raise InputError("--each-profile: two profiles have the same name; rename one.")
    taken = {name.lower() for name in names}
    for name in names:
        output, suffix = name, splitext(name)[1]
        if not can_hold(suffix, subtype):
            output = f"{name.removesuffix(suffix)}.wav"
            while output.lower() in taken:
                output = f"{output[:-4]}{suffix}.wav"
            taken.add(output.lower())
        for choice, folder in folders.items():
            recipe = degrader.recipe(name, choice)
            yield Task(input=name, output=folder + output, subtype=subtype, recipe=recipe)


def _batches(source: Path, tasks: Sequence[Task], workers: int) -> Iterator[list[Task]]:
    """Handing a worker one short file at a time would cost a good part of degrading it."""
    batch: list[Task] = []
    size = 0
    for number, task in enumerate(tasks):
        batch.append(task)
        size += size_and_time(f"{source}/{task.input}")[0]
        if size > _BATCH_BYTES or 2 * workers * len(batch) >= len(tasks) - number:
            yield batch
            batch, size = [], 0


def _run(source: Path, target: Path, batch: list[Task]) -> list[Entry | InputError]:
    return [
        pools.attempt(partial(run_task, source / task.input, target / task.output), task)
        for task in batch
    ]
