"""What speechqoe-plus knows of a call: the encoder's statistics, then the prosody."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from callbench.analysis.learning.dataset import Example
from callbench.analysis.learning.plus.encoder import Encoder
from callbench.analysis.learning.plus.prosody import prosody
from callbench.analysis.learning.speech import RATE, hear
from callbench.core.audio import Samples
from callbench.core.errors import InputError
from callbench.core.files import content_key, replacing
from callbench.core.jobs import cores, threads
from callbench.core.progress import Tracker, silent

WINDOW_S = 4
REVISION = 1
"""Goes up whenever the features change, which outdates caches and model files."""

Features = NDArray[np.float32]


class Listener:
    """Remembers each call's features, so that folds and controls hear a call only once."""

    def __init__(self, encoder: str) -> None:
        self._encoder = Encoder(encoder)
        self.identity = f"{self._encoder.digest}-{REVISION}"
        self._known: dict[str, Features] = {}
        self._windows = lru_cache(1)(self._hear_windows)

    def by_window(self, example: Example) -> Features:
        """A row for each of the equal stretches that the speech is cut into."""
        return self._windows(example, _key(example))

    def by_call(
        self, examples: Sequence[Example], cache: Path | None = None, track: Tracker = silent
    ) -> Features:
        """A row for each example: the mean over its windows."""
        keys = [_key(example) for example in examples]
        new = {key: e for key, e in zip(keys, examples, strict=True) if key not in self._known}
        if len(new) == 1 and cache is None:
            ((key, example),) = new.items()
            self._known[key] = self.by_window(example).mean(axis=0)
        elif new:
            with threads(cores()) as pool:
                rows = pool.map(lambda key: (key, self._kept(cache, key, new[key])), new)
                self._known.update(track(rows, "Listening", len(new)))
        return np.stack([self._known[key] for key in keys])

    def _kept(self, cache: Path | None, key: str, example: Example) -> Features:
        path = cache and cache / "features" / self.identity / f"{key}.npy"
        if path:
            with suppress(OSError, ValueError, EOFError):
                return np.asarray(np.load(path))
        row: Features = np.mean([self._describe(window) for window in _cut(example)], axis=0)
        if path:  # A read-only corpus is only slower.
            with suppress(OSError), replacing(path) as scratch, scratch.open("wb") as file:
                np.save(file, row)
        return row

    def _hear_windows(self, example: Example, key: str) -> Features:
        with ThreadPoolExecutor(cores()) as pool:
            return np.stack(list(pool.map(self._describe, _cut(example))))

    def _describe(self, window: Samples) -> Features:
        return np.concatenate([self._encoder.statistics(window).ravel(), prosody(window)])


@lru_cache(1)
def listener(encoder: str) -> Listener:
    return Listener(encoder)


def _key(example: Example) -> str:
    if not example.audio.is_file():
        raise InputError(f"{example.audio}: no such file; check the path.")
    return f"{content_key(example.audio)}-{example.part}"


def _cut(example: Example) -> list[Samples]:
    heard = hear(example)
    return np.array_split(heard, -(-len(heard) // (WINDOW_S * RATE)))
