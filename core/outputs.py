"""Where a result may be written."""

from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal

from callbench.core.errors import InputError
from callbench.core.places import CACHE, CALLS, DATABASE, EVALUATION, METADATA, is_corpus
from callbench.core.table_out import check_table_name

Kind = Literal["audio", "evaluation", "json", "model", "page", "picture", "table", "xml", "yaml"]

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
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}; check the path and its disk.") from None


def _harm(out: Path, kind: Kind, inputs: list[Path]) -> str | None:
    from callbench.core.audio import SUFFIXES

    read = (file for path in inputs for file in (path, path / METADATA))
    if out.exists() and any(file.exists() and out.samefile(file) for file in read):
        return "is an input"
    parts = {DATABASE, CALLS, CACHE} | (set() if kind == "evaluation" else {EVALUATION})
    for path in (out.absolute(), out.resolve()):
        if any(part.name in parts and is_corpus(part.parent) for part in (path, *path.parents)):
            return "is part of a corpus"
    # A finished file is moved into place, which would remove a link or a device such as /dev/null.
    if out.is_symlink() or (out.exists() and not out.is_file()):
        return "is not a plain file"
    own, known = "json" if kind == "evaluation" else kind, _SUFFIXES | {"audio": SUFFIXES}
    if any(out.suffix.lower() in suffixes for other, suffixes in known.items() if other != own):
        return "is the name of another kind of file"
    return None
