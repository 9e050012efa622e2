"""Write a corpus in another tool's format."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from callbench.analysis.exporting import audiofolder, kaldi, lhotse, speechqoe, table
from callbench.analysis.exporting.sides import CallSide, sides_of
from callbench.core.documents import suggestion
from callbench.core.errors import InputError
from callbench.core.extras import require
from callbench.core.files import only_writer
from callbench.core.jobs import attempt, cores, processes
from callbench.core.outputs import check_folder, check_output
from callbench.core.progress import Tracker, silent
from callbench.recorder.corpus import Corpus

WriteAudio = Callable[[CallSide, Path], None]


@dataclass(frozen=True)
class Format:
    write_index: Callable[[Sequence[CallSide], Path, Path], None]
    """It writes into the first folder, which then moves to the second path."""
    write_audio: WriteAudio | None = None
    rated_only: bool = False
    libraries: tuple[str, ...] = ()


FORMATS = {
    "csv": Format(table.write_index),
    "audiofolder": Format(audiofolder.write_index, audiofolder.write_audio, libraries=("pyarrow",)),
    "kaldi": Format(kaldi.write_index, kaldi.write_audio),
    "lhotse": Format(lhotse.write_index, lhotse.write_audio),
    "speechqoe": Format(speechqoe.write_index, speechqoe.write_audio, rated_only=True),
}


@dataclass(frozen=True)
class Exported:
    sides: int
    """Each call has two."""
    rated: int
    simulated: bool
    """Whether any rating or talker is."""
    skipped: list[str]


def export(
    corpus: Path | str,
    out: Path | str,
    format: str = "csv",
    *,
    every: bool = False,
    jobs: int | None = None,
    track: Tracker = silent,
) -> Exported:
    """`out` is a file for csv, and else a new folder. `every` adds practice and rejected calls."""
    if not (kind := FORMATS.get(format.lower())):
        raise InputError(f"--format: '{format}' is unknown; {suggestion(format, list(FORMATS))}")
    require("tables", *kind.libraries)
    opened, out = Corpus(corpus), Path(out).resolve()
    if out.is_relative_to(opened.root.resolve()):
        raise InputError(
            f"{out}: lies in the corpus, where `withdraw` could not clear it; give another."
        )
    if kind.write_audio is None:
        check_output(out, "table")
    else:
        check_folder(out)
    sides = [
        side
        for side in sides_of(opened, every)
        if (side.rating or not kind.rated_only) and not (side.call.erased and kind.write_audio)
    ]
    if not sides:
        raise InputError(f"{corpus}: has no {'rated ' * kind.rated_only}calls; record some first.")
    skipped: list[str] = []
    if kind.write_audio is None:
        kind.write_index(sides, out, out)
    else:
        with _new_folder(out) as scratch:
            with processes(min(jobs or cores(), len(sides))) as pool:
                results = pool.map(partial(_job, kind.write_audio, scratch), sides)
                faults = dict(track(results, "Exporting", len(sides)))
            skipped = [str(faults[side.key]) for side in sides if faults[side.key]]
            if not (sides := [side for side in sides if not faults[side.key]]):
                raise InputError(f"{corpus}: nothing could be exported. {skipped[0]}")
            kind.write_index(sides, scratch, out)
    origins = [side.rating.origin for side in sides if side.rating]
    simulated = "simulated" in origins or any(side.call.simulated_talkers for side in sides)
    return Exported(len(sides), len(origins), simulated, skipped)


def _job(write: WriteAudio, folder: Path, side: CallSide) -> tuple[str, InputError | None]:
    return side.key, attempt(lambda side: write(side, folder), side)


@contextmanager
def _new_folder(out: Path) -> Iterator[Path]:
    """An export is whole or absent."""
    scratch = out.with_name(f".{out.name}.part")
    with only_writer(scratch, out):
        shutil.rmtree(work := scratch / "export", ignore_errors=True)
        try:
            if out.exists() and (not out.is_dir() or any(out.iterdir())):
                raise InputError(f"{out}: is not an empty folder; delete it, or give a new --out.")
            work.mkdir()
            yield work
            if out.exists():
                out.rmdir()
            work.rename(out)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
