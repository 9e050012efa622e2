"""PESQ of the speech that the talker received, mapped to the source talkers' ratings."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from callbench.analysis.learning.dataset import Dataset, Example
from callbench.analysis.learning.ordinal import Mapped, Numbers
from callbench.analysis.learning.settings import Settings
from callbench.analysis.learning.speech import RATE
from callbench.analysis.scores.pesq import pesq_score
from callbench.core.audio import read_audio
from callbench.core.files import content_key
from callbench.core.progress import Tracker, silent

_MIDDLE = 3.0


def fit(source: Dataset, settings: Settings, track: Tracker = silent) -> Mapped:
    """A call in which the partner said nothing gets the source calls' median score."""
    each = track(source.examples, "Scoring with PESQ", len(source.examples))
    usual = float(np.median([score for score in map(_score, each) if score] or [_MIDDLE]))

    def scores(examples: Sequence[Example]) -> Numbers:
        return np.array([_score(example) or usual for example in examples])

    return Mapped.fitted(scores, source.examples)


def _score(example: Example) -> float | None:
    assert example.conditions
    tracks = example.conditions.reference, example.conditions.received
    return _remembered(*tracks, tuple(map(content_key, tracks)))


@lru_cache(1 << 16)
def _remembered(reference: Path, received: Path, contents: tuple[str, ...]) -> float | None:
    return pesq_score(read_audio(reference, RATE), read_audio(received, RATE), RATE)
