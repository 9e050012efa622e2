"""Find the recordings and their ratings in a folder that someone else laid out."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from callbench.core.audio import SUFFIXES, find_audio
from callbench.core.documents import decimal_point
from callbench.core.errors import InputError
from callbench.core.listings import PLAIN_FILE_COLUMNS, TALKER_COLUMNS, listed_files
from callbench.core.places import METADATA
from callbench.core.tables import Table, read_table

_HEADINGS = {
    "file_name": (*PLAIN_FILE_COLUMNS, "path", "audio", "recording"),
    "speaker": (*TALKER_COLUMNS, "user", "subject", "user_id"),
    "rating": ("rating", "score", "qoe", "label", "mos"),
}
_RATING = re.compile(r"([1-5])(\.0*)?")


@dataclass(frozen=True)
class Rated:
    parts: tuple[Path, ...]
    """One talker's side of one call, in order."""
    cells: dict[str, str]
    """`speaker`, `rating`, and whatever else is known."""


@dataclass(frozen=True)
class Found:
    layout: str
    rated: list[Rated] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_rated(source: Path, table: Path | None) -> Found:
    if not source.is_dir():
        raise InputError(f"{source}: not a folder; give the one that holds the recordings.")
    found = _sessions(source) if table is None and not (source / METADATA).exists() else None
    if not (found and found.rated):
        found = _listed(source, table or _only_table(source))
    if not found.rated:
        raise InputError(" ".join([f"{source}: has no rated recordings.", *found.faults[:1]]))
    return found


def _sessions(source: Path) -> Found:
    """user/score/session, where a session is a file, or a folder of its parts."""
    found = Found("speechqoe")
    found.notes.append(
        "This layout names no partners, so `evaluate` holds out single talkers. "
        f"If you know the pairs, add the columns partner and call to {METADATA}."
    )
    for user in _entries(source):
        for score in _entries(user):
            rating = _RATING.fullmatch(score.name)
            if not rating and (score.is_dir() or _is_sound(score)):
                found.faults.append(f"{score}: not a folder named for a score from 1 to 5.")
            for session in _entries(score) if rating else ():
                parts = tuple(filter(_is_sound, _entries(session) or [session]))
                if rating and parts:
                    name = session.name if session.is_dir() else session.stem
                    cells = {"speaker": user.name, "rating": rating[1], "session": name}
                    # `export` marks a simulated talker's folder so.
                    cells["origin"] = "simulated" if user.name.startswith("simulated-") else ""
                    found.rated.append(Rated(parts, cells))
                elif session.is_dir():
                    found.faults.append(f"{session}: holds no CSV or audio file; remove it.")
    return found


def _entries(folder: Path) -> list[Path]:
    """What is not hidden, with 2 before 10."""
    shown = (p for p in folder.glob("*") if not p.name.startswith((".", "__MACOSX")))
    return sorted(shown, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name))


def _is_sound(path: Path) -> bool:
    return path.suffix.lower() in (*SUFFIXES, ".csv") and not path.is_dir()


def _only_table(source: Path) -> Path:
    tables = [path for path in _entries(source) if path.suffix.lower() in (".csv", ".tsv")]
    if source / METADATA in tables:
        return source / METADATA
    if len(tables) != 1:
        raise InputError(
            f"{source}: has no user/score/session folders, and {len(tables)} tables; name one with "
            "--table, with the columns file_name, speaker and rating."
        )
    return tables[0]


def _listed(source: Path, path: Path) -> Found:
    table = read_table(path, [name for names in _HEADINGS.values() for name in names])
    keys = {ours: _heading(table, names) for ours, names in _HEADINGS.items()}
    others = {key: key for key in table.keys if key and key not in (*keys.values(), *keys)}
    columns = {ours: table.texts(theirs) for ours, theirs in (keys | others).items()}
    columns["file_name"] = listed_files(table, keys["file_name"])
    found = Found("table")
    for row in range(len(table.rows)):
        cells = {key: column[row] for key, column in columns.items()}
        name = cells.pop("file_name")
        rating = _RATING.fullmatch(decimal_point(cells["rating"]))
        if not name or not cells["speaker"]:
            fault = f"{keys['speaker' if name else 'file_name']} is empty; fill it in."
        elif not rating:
            fault = f"{keys['rating']} is '{cells['rating']:.40}'; it must be 1, 2, 3, 4 or 5."
        else:
            found.rated.append(Rated((source / name,), cells | {"rating": rating[1]}))
            continue
        found.faults.append(str(table.fault(row, fault)))
    named = {source / name for name in columns["file_name"]}
    if unlisted := [file for file in find_audio(source) if file not in named]:
        found.notes.append(f"Audio files without a row: {len(unlisted)}, such as {unlisted[0]}.")
    return found


def _heading(table: Table, names: tuple[str, ...]) -> str:
    present = [name for name in names if name in table.keys]
    if names[0] not in present and len(present) != 1:
        problem = f"could be {' or '.join(present)}" if present else "is missing"
        raise InputError(f"{table.path}: the column {names[0]} {problem}; give one that name.")
    return present[0]
