"""What the parts of a corpus and of a folder of audio are called, and where the user's cache is."""

import os
from pathlib import Path

DATABASE, CALLS, CACHE, EVALUATION = "corpus.db", "calls", "cache", "evaluation.json"
"""The parts of a corpus. It has a cache of its own, so that what is derived goes when it does."""
DATABASE_FILES = tuple(DATABASE + suffix for suffix in ("", "-journal", "-wal", "-shm"))
METADATA = "metadata.csv"
"""The table that lists a folder's audio."""


def is_corpus(folder: Path) -> bool:
    return (folder / DATABASE).exists()


def user_cache() -> Path:
    """For all that does not come from a corpus. No other folder of data is written to."""
    if chosen := os.environ.get("CALLBENCH_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "callbench"
