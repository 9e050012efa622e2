"""Whether a corpus's files are the ones that were recorded."""

from pathlib import Path
from typing import NamedTuple

from callbench.core import jobs
from callbench.core.errors import InputError
from callbench.core.files import checksum
from callbench.core.places import CALLS, DATABASE
from callbench.core.progress import Tracker, silent
from callbench.recorder.corpus import WITHDRAWING, Corpus


class Verdict(NamedTuple):
    """Paths are relative to the corpus."""

    calls: int
    missing: list[str]
    changed: list[str]
    orphaned: list[str]
    """Files of no listed call. A killed run leaves some, and the next run removes them."""

    @property
    def ok(self) -> bool:
        return not self.missing and not self.changed


def verify(corpus: Path | str, track: Tracker = silent) -> Verdict:
    """Raises InputError if the database is damaged, or a withdrawal is not complete."""
    opened = Corpus(corpus)
    root, calls = opened.root, opened.calls(erased=True)
    if damage := opened.damage():
        raise InputError(f"{root / DATABASE}: {damage[0]}; restore it from a backup.")
    erased = [call for call in calls if call.erased]
    if (root / WITHDRAWING).exists() or any((root / CALLS / call.id).exists() for call in erased):
        raise InputError(f"{root}: a withdrawal is not complete; run `callbench withdraw` again.")
    listed = {name: digest for call in calls for name, digest in call.checksums.items()}
    missing = [name for name in listed if not (root / name).is_file()]
    there = listed.keys() - set(missing)

    def changed(name: str) -> str | None:
        try:
            return name if checksum(root / name) != listed[name] else None
        except OSError:
            return name

    with jobs.threads(jobs.cores()) as pool:
        found = sorted(filter(None, track(pool.map(changed, there), "Verifying", len(there))))
    present = {p.relative_to(root).as_posix() for p in (root / CALLS).rglob("*") if p.is_file()}
    orphaned = sorted(present - listed.keys())
    return Verdict(len(calls) - len(erased), missing, found, orphaned)
