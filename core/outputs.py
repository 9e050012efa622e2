"""Where a result may be written."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal

from callbench.core.errors import InputError
from callbench.core.files import LOCK
from callbench.core.places import (
    CACHE,
    CALLS,
    DATABASE_FILES,
    EVALUATION,
    METADATA,
    is_corpus,
)
from callbench.core.table_out import check_table_name

Kind = Literal["audio", "evaluation", "json", "model", "page", "picture", "table", "xml", "yaml"]

_PARTS = frozenset({*DATABASE_FILES, CALLS, CACHE, EVALUATION, LOCK})
_SUFFIXES = {
    "capture": (".pcap", ".pcapng", ".cap"),
    "database": (".db",),
    "json": (".json", ".jsonl"),
    "model": (".safetensors",),
    "page": (".html", ".htm"),
    "picture": (".png", ".svg", ".pdf"),
    "table": (".csv", ".tsv", ".xlsx", ".parquet"),
    "xml": (".xml",),
    "yaml": (".yaml", ".yml"),
}


def check_output(out: Path, kind: Kind, *inputs: Path | str | None) -> None:
    """Refuse, before any long work, a file that cannot be written or that would do harm."""
    if out.is_dir():
        raise InputError(f"{out}: is a folder; give a file in it.")
    if harm := _harm(out, kind, [Path(path) for path in inputs if path]):
        raise InputError(f"{out}: {harm}; give another name for the output.")
    if kind == "table":
        check_table_name(out)
    if kind == "picture" and out.suffix.lower() not in _SUFFIXES[kind]:
        raise InputError(f"{out}: give a file that ends in {', '.join(_SUFFIXES[kind])}.")
    _check_writable(out, out.parent)


def check_folder(out: Path) -> None:
    """The same for a folder of results. What it may already hold is for its writer to say."""
    if _in_a_corpus(out):
        raise InputError(f"{out}: is part of a corpus; give another folder for the output.")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; give a folder for the output.")
    _check_writable(out, out)


def _check_writable(out: Path, folder: Path) -> None:
    """Nothing is left behind, not even the folders that `out` will need."""
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}; check the path and its disk.") from None


def _in_a_corpus(out: Path, parts: Collection[str] = _PARTS) -> bool:
    places = (place for path in (out.absolute(), out.resolve()) for place in (path, *path.parents))
    return any(place.name in parts and is_corpus(place.parent) for place in places)


def _harm(out: Path, kind: Kind, inputs: list[Path]) -> str | None:
    from callbench.core.audio import SUFFIXES

    read = (file for path in inputs for file in (path, path / METADATA))
    if out.exists() and any(file.exists() and out.samefile(file) for file in read):
        return "is an input"
    if _in_a_corpus(out, _PARTS - {EVALUATION} if kind == "evaluation" else _PARTS):
        return "is part of a corpus"
    # A finished file is moved into place, which would remove a link or a device such as /dev/null.
    if out.is_symlink() or (out.exists() and not out.is_file()):
        return "is not a plain file"
    own, known = "json" if kind == "evaluation" else kind, _SUFFIXES | {"audio": SUFFIXES}
    if any(out.suffix.lower() in suffixes for other, suffixes in known.items() if other != own):
        return "is the name of another kind of file"
    return None
