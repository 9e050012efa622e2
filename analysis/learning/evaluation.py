"""Compare models on talkers that they have not met."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from callbench.analysis.learning.comparing import remarks
from callbench.analysis.learning.comparing.breakdowns import breakdowns
from callbench.analysis.learning.comparing.controls import run_controls, warnings
from callbench.analysis.learning.comparing.curves import curves
from callbench.analysis.learning.comparing.metrics import Scores
from callbench.analysis.learning.comparing.trials import Trial, run_trials
from callbench.analysis.learning.comparing.voices import voice_study
from callbench.analysis.learning.dataset import Dataset
from callbench.analysis.learning.predictors import DEFAULT_MODEL, MODELS, find_model
from callbench.analysis.learning.results import Evaluation, HeldOut
from callbench.analysis.learning.settings import Columns, Settings
from callbench.analysis.learning.sources import load_dataset
from callbench.analysis.learning.speech import audible
from callbench.analysis.learning.splits import split
from callbench.core.errors import InputError
from callbench.core.outputs import check_output
from callbench.core.places import EVALUATION, is_corpus
from callbench.core.progress import Tracker, silent
from callbench.recorder.corpus import Corpus
from callbench.recorder.records import Origin

USUAL_MODELS = (DEFAULT_MODEL, "speechqoe", "emodel", "emodel-offset", "talker-mean", "majority")
REFERENCES = ("emodel", "emodel-offset", "speechqoe")
"""Others are tested against these. The quick ones are run even if they were not asked for."""
ALL = "all"


def evaluate(
    source: Path | str,
    models: Sequence[str] | str | None = None,
    settings: Settings | None = None,
    *,
    out: Path | str | None = None,
    folds: int | None = None,
    ratings: Origin | None = None,
    columns: Columns | None = None,
    controls: bool = True,
    studies: bool = True,
    track: Tracker = silent,
) -> Evaluation:
    """Score every model on the same test calls.

    The result is written to `out`. Without that, a corpus keeps it for the report.
    """
    source, settings = Path(source), settings or Settings()
    dataset = load_dataset(source, ratings, columns)
    names = _chosen([models] if isinstance(models, str) else models, dataset)
    corpus = Corpus(source) if is_corpus(source) else None
    size = (len(corpus.calls()), len(corpus.ratings())) if corpus else None
    out = Path(out) if out else source / EVALUATION if corpus else None
    if out:
        check_output(out, "evaluation", source)
    listening = any(MODELS[name].listens for name in names)
    if listening or "pesq" in names:
        dataset = audible(dataset, track, both_ways="pesq" in names)
    plan_for = partial(split, adaptation=settings.adaptation, folds=folds, seed=settings.seed)
    plan = plan_for(dataset)
    quick = [
        name for name in REFERENCES if not MODELS[name].listens and MODELS[name].suits(dataset)
    ]
    trials = {
        name: Trial(name, dataset, plan, settings, studies=studies and name in names)
        for name in (*names, *quick)
    }
    outcomes = dict(zip(trials, run_trials(list(trials.values()), track), strict=True))
    answers = {name: outcomes[name].answers for name in names}
    references = {name: outcomes[name].answers for name in REFERENCES if name in outcomes}
    scores = {
        name: Scores.of(
            answers[name],
            {other: theirs for other, theirs in references.items() if other != name},
            dataset.ordered,
            dataset.simulated,
        )
        for name in names
    }
    checks = run_controls(names, dataset, plan_for, settings, track) if controls else {}
    commonest_share = max(Counter(e.label for e in plan.tests).values()) / len(plan.tests)
    evaluation = Evaluation(
        models=scores,
        controls=checks,
        simulated=dataset.simulated,
        ratings=dataset.origin,
        simulated_talkers=dataset.simulated_talkers,
        classes=dataset.classes,
        tested=len(plan.tests),
        commonest_share=commonest_share,
        held_out=plan.held_out,
        folds=len(plan.folds),
        method=remarks.method(dataset, plan, commonest_share),
        notes=remarks.notes(dataset, plan, settings.adaptation, folds, scores)
        + warnings(checks, scores),
        skipped=list(dataset.skipped),
        breakdowns=breakdowns(dataset, plan.tests, answers),
        curves=curves({name: outcomes[name].points for name in names}),
        sample_map=next((one.sample_map for one in outcomes.values() if one.sample_map), None),
        voices=voice_study(dataset, settings.seed, track) if studies and listening else {},
        corpus_size=size,
        settings=settings,
        talkers=HeldOut.all_of(plan),
    )
    if out:
        evaluation.keep(out)
    return evaluation


def _chosen(models: Sequence[str] | None, dataset: Dataset) -> list[str]:
    """The models asked for by name, or else those of a set that suit the data."""
    if models is None or ALL in models:
        offered = USUAL_MODELS if models is None else MODELS
        models = [name for name in offered if MODELS[name].suits(dataset)]
    if not models:
        raise InputError("--models is empty; name at least one, as in --models emodel.")
    for name in models:
        if not find_model(name).suits(dataset):
            raise InputError(
                f"{dataset.path}: has no call measurements, which {name} needs; "
                "leave it out of --models."
            )
    return list(dict.fromkeys(models))
