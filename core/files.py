"""Files that are either whole or absent, and that two runs never write at once."""

import hashlib
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from callbench.core.errors import InputError
from callbench.core.seeds import derive_seed

LOCK = ".lock"
MAX_TEXT_BYTES = 250 << 20


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` when the block ends without error.

    A `durable` file also survives a power cut, at the price of waiting for the disk.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name is always the same, so that the next run takes over what a killed one left.
    scratch = path.with_name(f".{path.name[:40]}.{zlib.crc32(os.fsencode(path.name)):08x}.part")
    with _in_turn(scratch):
        try:
            yield scratch
            if durable:
                with scratch.open("r+b") as file:
                    os.fsync(file.fileno())
            scratch.replace(path)
        except BaseException:
            scratch.unlink(missing_ok=True)
            raise


@contextmanager
def _in_turn(scratch: Path) -> Iterator[None]:
    """Wait until no other run writes this file. Windows itself refuses to move one that is open."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    while True:
        with scratch.open("ab", 0) as file:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            # The run that was waited for has moved its file into place.
            if scratch.exists() and os.path.samestat(os.fstat(file.fileno()), scratch.stat()):
                yield
                return


@contextmanager
def only_writer(folder: Path, called: Path | None = None) -> Iterator[None]:
    """Make a folder, and keep other runs out of it. A killed run's hold ends with it."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{called or folder}: another run is writing here; wait for it or give another folder."
        ) from None
    with lock:
        yield


def safe_name(name: str) -> str:
    """A name that is safe on any file system, and different for different names."""
    safe = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")
    return safe if safe == name else f"{safe[:40] or 'x'}-{derive_seed(0, name) >> 21:08x}"


def read_text(path: Path, remedy: str = "save it in UTF-8") -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: larger than {MAX_TEXT_BYTES >> 20} MB; split it into several.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; {remedy}.") from None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_key(path: Path) -> str:
    """For caches: the same for a file's copies, and different once it changes."""
    status = path.stat()
    return _remembered(path.absolute(), status.st_size, status.st_mtime_ns)


@lru_cache(1 << 16)
def _remembered(path: Path, size: int, changed_ns: int) -> str:
    return checksum(path)[:32]
