"""Other people's rated speech, as a folder of FLAC files with `metadata.csv`."""

import csv
import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from callbench.core.audio import check_rate, peak, read_audio, resample, write_flac
from callbench.core.errors import InputError
from callbench.core.files import checksum, only_writer, replacing, safe_name
from callbench.core.jobs import attempt, cores, processes
from callbench.core.outputs import check_folder
from callbench.core.places import METADATA
from callbench.core.progress import Tracker, silent
from callbench.recorder.amplitudes import read_amplitudes
from callbench.recorder.layouts import Rated, find_rated

RATE = 16_000

_MARK = ".imported"
_FORMULA = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Imported:
    layout: str
    ratings: int
    talkers: int
    notes: list[str]
    skipped: list[str]


def import_calls(
    source: Path | str,
    out: Path | str,
    *,
    table: Path | str | None = None,
    rate: int = RATE,
    jobs: int | None = None,
    track: Tracker = silent,
) -> Imported:
    """`rate` is that of amplitudes in CSV files. The same call resumes, and takes in changes."""
    source, out = Path(source), Path(out)
    check_rate(rate, "--rate: ")
    found = find_rated(source, Path(table) if table else None)
    _claim(out, source)
    with only_writer(out):
        with processes(min(jobs or cores(), len(found.rated))) as pool:
            results = pool.map(partial(_job, out, rate), enumerate(found.rated))
            written = dict(track(results, "Importing", len(found.rated)))
        rows, skipped = [], list(found.faults)
        first: dict[str, Path] = {}
        for index, rated in enumerate(found.rated):
            name = written[index]
            if isinstance(name, InputError):
                skipped.append(str(name))
            elif (digest := Path(name).stem) in first:
                skipped.append(f"{rated.parts[0]}: the same audio as {first[digest]}; remove one.")
            else:
                first[digest] = rated.parts[0]
                rows.append({"file_name": name, **rated.cells})
        if not rows:
            raise InputError(f"{source}: nothing could be imported. {skipped[0]}")
        _write_table(out / METADATA, rows)
    talkers = {row["speaker"].casefold() for row in rows}
    return Imported(found.layout, len(rows), len(talkers), found.notes, skipped)


def _claim(out: Path, source: Path) -> None:
    """Only an empty folder is written to, or one that holds an import of this same source."""
    if out.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{out}: lies in the folder to import; give --out one beside it.")
    mark, own = out / _MARK, safe_name(str(source.resolve()))[-8:]
    check_folder(out)
    out.mkdir(parents=True, exist_ok=True)
    if mark.is_file() and mark.read_text() == own:
        return
    # A run that was killed or ran out of disk may have left an empty mark, and nothing else.
    if any(path != mark or mark.read_text() for path in out.iterdir()):
        raise InputError(f"{out}: holds other files; give --out a new folder.")
    mark.write_text(own)


def _job(out: Path, rate: int, item: tuple[int, Rated]) -> tuple[int, str | InputError]:
    return item[0], attempt(partial(_convert, out, rate), item[1])


def _convert(out: Path, rate: int, rated: Rated) -> str:
    try:
        digest = hashlib.sha256(repr((rate, *map(checksum, rated.parts))).encode()).hexdigest()
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}; check the path.") from None
    name = f"audio/{safe_name(rated.cells['speaker'])}/{digest[:20]}.flac"
    if not (out / name).exists():
        samples = np.concatenate(
            [
                resample(read_amplitudes(path), rate, RATE)
                if path.suffix.lower() == ".csv"
                else read_audio(path, RATE)
                for path in rated.parts
            ]
        )
        if not peak(samples):
            raise InputError(f"{rated.parts[0]}: holds no sound; remove it.")
        with replacing(out / name) as scratch:
            write_flac(scratch, samples / max(1, peak(samples)), RATE)
    return name


def _write_table(path: Path, rows: list[dict[str, str]]) -> None:
    """A cell that a spreadsheet would run starts with a space, which our reader drops."""
    with (
        replacing(path, durable=True) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file).writerows(
            [f" {cell}" if cell.startswith(_FORMULA) else cell for cell in cells]
            for cells in (list(rows[0]), *(list(row.values()) for row in rows))
        )
