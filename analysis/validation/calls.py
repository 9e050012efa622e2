"""A corpus's ratings as a table of votes, and what the models of `evaluate` make of them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from callbench.analysis.learning.comparing.trials import Trial, run_trials
from callbench.analysis.learning.dataset import RATINGS
from callbench.analysis.learning.predictors import MODELS, find_model
from callbench.analysis.learning.settings import Settings
from callbench.analysis.learning.sources import load_dataset
from callbench.analysis.learning.speech import audible
from callbench.analysis.learning.splits import split
from callbench.analysis.scores.material import Material, clip_of, listed_clips
from callbench.analysis.validation.sheet import Sheet
from callbench.core.errors import InputError
from callbench.core.places import CACHE, is_corpus
from callbench.core.progress import Tracker
from callbench.core.tables import Table
from callbench.recorder.corpus import Corpus
from callbench.recorder.records import HEARS, SPEAKS, Origin

_HEADINGS = ("file", "condition", "talker", "listener", "vote", "origin", "own_voice")


def rated_calls(root: Path, origin: Origin | None) -> tuple[Sheet, Material]:
    """A row for each rating, about the direction that the rater heard.

    A condition is a profile, or one of its directions where they were set differently.
    """
    corpus = Corpus(root)
    if corpus.votes() and not corpus.ratings():
        raise InputError(f"{root}: holds a listening test; give the table from `callbench votes`.")
    dataset = load_dataset(root, origin)
    calls = {call.id: call for call in corpus.calls()}
    rows, heard = [], []
    for rating in corpus.ratings():
        if rating.origin == dataset.origin:
            call, name = calls[rating.call], HEARS[rating.side]
            heard.append(way := call.direction(name))
            condition = call.profile if call.symmetric else f"{call.profile} {name}"
            vote = rating.rater, str(rating.score), rating.origin
            own_voice = call.direction(SPEAKS[rating.side]).mic
            rows.append([way.received, condition, way.talker, *vote, own_voice])
    one_scale = len({way.emodel.scale for way in heard}) == 1
    emodel = np.array([way.emodel.mos if one_scale else way.emodel.common_mos for way in heard])
    sheet = Sheet(
        Table(root, list(_HEADINGS), rows, list(range(1, len(rows) + 1)), ","),
        computed={"emodel": emodel},
        notes=list(dataset.notes),
        marks=["simulated talkers"] * dataset.simulated_talkers,
    )
    return sheet, Material([clip_of(root, way) for way in heard], root / CACHE, root)


def add_models(
    sheet: Sheet, source: Path, names: Sequence[str], origin: Origin | None, track: Tracker
) -> None:
    """Each named model's expected rating, for talkers that it was not trained on."""
    if not (names := [name for name in names if name in MODELS]):
        return
    dataset, settings = load_dataset(source, origin), Settings()
    for name in names:
        if not find_model(name, "--predicted").suits(dataset) or dataset.classes != RATINGS:
            raise InputError(f"{source}: lacks the ratings or measurements that {name} needs.")
    if any(MODELS[name].listens for name in names):
        dataset = audible(dataset, track)
    sheet.faults |= (fault.partition(": ")[::2] for fault in dataset.skipped)
    plan = split(dataset, settings.adaptation, None, settings.seed)
    outcomes = run_trials([Trial(name, dataset, plan, settings) for name in names], track)
    if is_corpus(source):
        voices = [source / name for name in sheet.texts("own_voice")]
    else:
        voices = [clip.path for clip in listed_clips(sheet.table)]
    for name, outcome in zip(names, outcomes, strict=True):
        expected = outcome.answers.probabilities @ np.array(RATINGS, float)
        by_voice = dict(zip((e.audio.absolute() for e in plan.tests), expected, strict=True))
        sheet.computed[name] = np.array([by_voice.get(path.absolute(), np.nan) for path in voices])
    sheet.notes.append("Models are tested on held-out talkers, without the calls they adapted on.")
