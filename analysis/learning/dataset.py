"""Labelled speech, in the one form that every predictor takes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from callbench.recorder.records import Origin

RATINGS = ("1", "2", "3", "4", "5")

Part = Literal["speech", "pauses"]


@dataclass(frozen=True)
class Conditions:
    """What was measured of the direction that a talker heard, and what went on around it."""

    loss_pct: float
    late_pct: float
    burst_ratio: float
    delay_ms: float | None
    jitter_ms: float | None
    mouth_to_ear_ms: float | None
    room_dba: float
    """In the talker's own room."""
    partner_mos: float
    """The E-model's score for what the partner heard."""
    earlier_calls: int
    """How many rated calls the talker had already made."""
    reference: Path
    """The partner's speech before the call."""
    received: Path
    """The same speech as it reached the talker."""
    fatigue: int | None = None
    """The talker's own word, from 1 (fresh) to 5 (exhausted)."""


@dataclass(frozen=True)
class Example:
    """One talker's own voice in one call, and their verdict on that call."""

    call: str
    talker: str
    audio: Path
    label: int
    """An index into the data set's classes."""
    group: str
    """A talker's adaptation and test examples never share this value."""
    partner: str | None = None
    mos: float | None = None
    """The E-model's score for what this talker heard, on the scale that all bands share."""
    conditions: Conditions | None = None
    part: Part = "speech"
    """What a model may hear of `audio`. `speech.hear` loads it."""
    utterance: str | None = None
    """Names the recording that was spoken, where other examples may hold it too."""


@dataclass(frozen=True)
class Dataset:
    path: Path
    classes: tuple[str, ...]
    examples: tuple[Example, ...]
    origin: Origin
    simulated_talkers: bool
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    """A message for each example that was left out because its file is unusable."""
    ordered: bool = True
    """Whether the classes are steps of a scale, as ratings are and emotions are not."""
    cache: Path | None = None
    """Where features and checkpoints may be kept. None keeps nothing."""

    @property
    def simulated(self) -> bool:
        return self.origin == "simulated"


def by_talker(examples: Iterable[Example]) -> dict[str, list[Example]]:
    grouped = defaultdict(list)
    for example in examples:
        grouped[example.talker].append(example)
    return dict(sorted(grouped.items()))
