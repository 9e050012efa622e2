"""Score recordings with a stored model, whole and over time."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from callbench.analysis.learning.dataset import Example
from callbench.analysis.learning.model_file import Card, load_model
from callbench.analysis.learning.predictors import Hybrid, Predictor, Probabilities
from callbench.analysis.learning.speech import speech_times
from callbench.core.audio import find_audio
from callbench.core.errors import InputError
from callbench.core.places import is_corpus
from callbench.core.progress import Tracker, silent
from callbench.impairments.emodel.scales import on_common_scale
from callbench.recorder.corpus import Corpus
from callbench.recorder.records import HEARS, SPEAKS

_log = logging.getLogger(__name__)

_HIGHEST_R = 170


@runtime_checkable
class Timed(Protocol):
    def over_time(self, example: Example) -> Probabilities:
        """A row for each of the equal stretches of the example's speech, in order."""


@dataclass(frozen=True)
class Verdict:
    rating: str
    """The likeliest class."""
    score: float | None
    """The expected rating. Classes that are not a scale have none."""
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Stretch(Verdict):
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Assessed(Verdict):
    file: Path
    answered_by: str
    speech_s: float
    over_time: list[Stretch]
    """Empty where the E-model answered, as it knows only the whole call."""


@dataclass(frozen=True)
class Assessment:
    card: Card
    files: list[Assessed]
    skipped: list[str]
    simulated_talkers: bool
    """Whether any of the recordings is known to be a simulated talker's."""


def assess(
    path: Path | str,
    model: Path | str,
    *,
    r: float | None = None,
    talker: str | None = None,
    encoder: str | None = None,
    track: Tracker = silent,
) -> Assessment:
    """Score a recording of one talker, every recording in a folder, or a corpus's `mic` tracks.

    `r` is the E-model's R for what the talker heard, on any band's scale. A corpus has its own.
    """
    path = Path(path)
    examples = _recordings(path, r, talker)
    predictor, card = load_model(Path(model), encoder)
    files, skipped = [], []
    for example in track(examples, "Assessing", len(examples)):
        try:
            files.append(_assessed(predictor, card, example))
        except InputError as error:
            if not path.is_dir():
                raise
            skipped.append(str(error))
    if r is not None and "emodel" not in files[0].answered_by:
        _log.warning("--r had no effect, as %s answered from the voice alone.", model)
    calls = Corpus(path).calls() if is_corpus(path) else []
    return Assessment(card, files, skipped, any(call.simulated_talkers for call in calls))


def recording(path: Path, label: int = 0, mos: float | None = None) -> Example:
    return Example(str(path), "", path, label, str(path), mos=mos)


def _recordings(path: Path, r: float | None, talker: str | None) -> list[Example]:
    if r is not None and (path.is_dir() or not -_HIGHEST_R <= r <= _HIGHEST_R):
        raise InputError(
            f"--r is the E-model's R of one call, at most {_HIGHEST_R}; give it with one file."
        )
    if talker and not is_corpus(path):
        raise InputError(f"{path}: not a corpus, so it names no talkers; leave out --talker.")
    if not path.is_dir():
        return [recording(path, mos=None if r is None else float(on_common_scale(r)[1]))]
    if is_corpus(path):
        found = [example for example in _sides(Corpus(path)) if talker in (None, example.talker)]
    else:
        found = [recording(file) for file in find_audio(path)]
    if not found:
        whose = f" of '{talker}'" if talker else ""
        raise InputError(f"{path}: holds no recordings{whose}; check the name.")
    return found


def _sides(corpus: Corpus) -> Iterator[Example]:
    for call in corpus.calls():
        for side, direction in SPEAKS.items():
            spoken, mos = call.direction(direction), call.direction(HEARS[side]).emodel.common_mos
            yield Example(call.id, spoken.talker, corpus.root / spoken.mic, 0, call.id, mos=mos)


def _assessed(predictor: Predictor, card: Card, example: Example) -> Assessed:
    whole = _verdict(card, predictor.predict([example])[0])
    starts, ends = speech_times(example.audio)
    by = predictor.answered_by(example) if isinstance(predictor, Hybrid) else card.model
    stretches = []
    if isinstance(predictor, Timed) and by != "emodel":
        rows = predictor.over_time(example)
        stretches = [
            Stretch(**vars(_verdict(card, row)), start_s=starts[part[0]], end_s=ends[part[-1]])
            for row, part in zip(rows, np.array_split(range(len(starts)), len(rows)), strict=True)
        ]
    speech_s = round(sum(ends) - sum(starts), 2)
    return Assessed(
        **vars(whole), file=example.audio, answered_by=by, speech_s=speech_s, over_time=stretches
    )


def _verdict(card: Card, chances: NDArray[np.float64]) -> Verdict:
    score = round(float(chances @ np.array(card.classes, float)), 3) if card.ordered else None
    probabilities = dict(zip(card.classes, chances.round(4).tolist(), strict=True))
    return Verdict(card.classes[chances.argmax()], score, probabilities)
