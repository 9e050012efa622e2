"""What was made from a corpus's voices and ratings, and what callbench cannot judge."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from callbench.core.files import LOCK
from callbench.core.places import CACHE, CALLS, DATABASE_FILES, EVALUATION
from callbench.recorder.corpus import WITHDRAWING, Corpus

_HARMLESS = (LOCK, ".DS_Store", "Thumbs.db", "desktop.ini", WITHDRAWING)
_HEAD_BYTES = 2048
_MODEL = b'"__metadata__":{"callbench":'
_PAGE = " \N{MIDDLE DOT} callbench</title>".encode()


class Extras(NamedTuple):
    """All that a corpus holds besides its database and its calls."""

    derived: list[Path]
    """Caches, the evaluation, reports and half-written files. Each can be made again."""
    models: list[Path]
    foreign: list[Path]


def extras(corpus: Corpus) -> Extras:
    root, found = corpus.root, Extras([], [], [])
    calls = corpus.calls(erased=True)
    known = {name for call in calls for name in call.files} | set(DATABASE_FILES)
    erased = {root / CALLS / call.id for call in calls if call.erased}
    # Either folder may be a link to a larger disk, which `rglob` enters only from the link itself.
    folders = (root, root / CALLS, root / CACHE)
    for path in sorted({p for folder in folders for p in folder.rglob("*") if p.is_file()}):
        name = path.relative_to(root).as_posix()
        if name in known or path.name in _HARMLESS or path.parent in erased:
            continue
        if name.startswith(f"{CACHE}/") or name == EVALUATION or path.match(".*.part"):
            found.derived.append(path)
        elif _MODEL in (head := _head(path)):
            found.models.append(path)
        else:
            (found.derived if _PAGE in head else found.foreign).append(path)
    return found


def models_in(places: Iterable[Path], from_s: float, to_s: float) -> Iterator[Path]:
    """callbench's models that were written in that time: these files, or those in these folders."""
    for place in places:
        for path in place.glob("*.safetensors") if place.is_dir() else [place]:
            if _MODEL in _head(path) and from_s <= path.stat().st_mtime <= to_s:
                yield path.resolve()


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError:
        return b""
