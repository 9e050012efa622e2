"""What a study needs of a recogniser."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from callbench.core.audio import Samples
from callbench.core.files import checksum

RATE = 16_000

Transcribe = Callable[[Samples, int], str]
"""From mono samples and their rate to words."""


@dataclass(frozen=True)
class Recogniser:
    name: str
    version: str
    """Changes when its answers may. They are kept under it."""
    transcribe: Transcribe
    """Raises InputError for an utterance that it fails on."""


def digest(paths: Iterable[Path]) -> str:
    return ",".join(checksum(path) for path in sorted(paths) if path.is_file())
