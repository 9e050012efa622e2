"""A call's tracks and captures on disk."""

import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from callbench.core.audio import Samples, write_flac
from callbench.core.errors import InputError
from callbench.core.files import checksum, replacing
from callbench.core.places import CALLS
from callbench.impairments.packets import Packet
from callbench.impairments.rtp.pcap import write_pcap
from callbench.recorder.corpus import UNFINISHED
from callbench.recorder.records import Call


class CallFiles:
    """Each method writes one file, and returns its path relative to the corpus."""

    def __init__(self, root: Path, call_id: str) -> None:
        self._root, self._call_id = root, call_id
        self.checksums: dict[str, str] = {}
        folder = root / CALLS / call_id
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / UNFINISHED).exists():
            raise InputError(
                f"{folder}: holds a call that the database does not list; "
                "restore the newer database, or move the folder away."
            )
        (folder / UNFINISHED).touch()

    def track(self, name: str, samples: Samples, rate: int) -> str:
        return self._write(f"{name}.flac", lambda path: write_flac(path, samples, rate))

    def capture(self, name: str, packets: Iterable[Packet]) -> str:
        return self._write(f"{name}.pcap", lambda path: write_pcap(path, packets))

    def copy(self, path: Path) -> str:
        return self._write(path.name, partial(shutil.copyfile, path))

    def _write(self, name: str, write: Callable[[Path], object]) -> str:
        relative = f"{CALLS}/{self._call_id}/{name}"
        with replacing(self._root / relative, durable=True) as scratch:
            write(scratch)
            self.checksums[relative] = checksum(scratch)
        return relative


def check_file(corpus: Path, call: Call, name: str) -> None:
    path = corpus / name
    if not path.is_file():
        raise InputError(f"{path}: is missing; restore it from a backup.")
    if name in call.checksums and checksum(path) != call.checksums[name]:
        raise InputError(f"{path}: has changed since it was recorded; restore it from a backup.")
