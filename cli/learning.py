"""Commands that train and compare predictors."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from callbench.analysis.learning.settings import DEFAULT_ENCODER, Settings
from callbench.cli.learning_options import (
    Classes,
    ClipSeconds,
    Encoder,
    Label,
    Ratings,
    Samples,
    SecondOrder,
    Shots,
    Source,
    SplitBy,
    Steps,
    Width,
    adaptation,
    columns,
    names,
)
from callbench.cli.options import Json, Scheduler, Seed, finish_batch, print_json, print_table, tell
from callbench.core.progress import on_stderr
from callbench.core.wording import counted

if TYPE_CHECKING:
    from callbench.analysis.learning.results import Evaluation

commands = typer.Typer()


@commands.command()
def train(
    source: Source,
    out: Annotated[Path, typer.Option(help="The model file to write (safetensors).")],
    model: Annotated[
        str | None, typer.Option(help="The model to train.", show_default="speechqoe-plus")
    ] = None,
    samples: Samples = None,
    shots: Shots = None,
    ratings: Ratings = None,
    label: Label = None,
    split_by: SplitBy = None,
    classes: Classes = None,
    width: Width = Settings.width,
    steps: Steps = None,
    clip_s: ClipSeconds = None,
    second_order: SecondOrder = False,
    encoder: Encoder = DEFAULT_ENCODER,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Train a model on every rated call, and store it."""
    from callbench.analysis.learning import training

    settings = Settings(seed, adaptation(samples, shots), clip_s, width, steps, second_order)
    settings = replace(settings, encoder=encoder or DEFAULT_ENCODER)
    trained = training.train(
        source,
        out,
        settings,
        model=model,
        ratings=ratings,
        columns=columns(label, split_by, classes),
        track=on_stderr,
    )
    card = trained.card
    if json:
        print_json({"path": out, **card.model_dump(), "skipped": trained.skipped})
    else:
        learnt = counted(card.examples, f"{card.ratings} rating")
        print(f"{out}: trained on {learnt} by {counted(card.talkers, 'talker')}")
    _finish(trained.notes, trained.skipped)


@commands.command()
def evaluate(
    source: Source,
    models: Annotated[
        str | None,
        typer.Option(
            help="Names with commas between, or `all`.",
            show_default="both SpeechQoEs and the quick baselines",
        ),
    ] = None,
    samples: Samples = None,
    shots: Shots = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Folds of talkers.", show_default="up to 4")
    ] = None,
    ratings: Ratings = None,
    label: Label = None,
    split_by: SplitBy = None,
    classes: Classes = None,
    width: Width = Settings.width,
    steps: Steps = None,
    clip_s: ClipSeconds = None,
    second_order: SecondOrder = False,
    encoder: Encoder = DEFAULT_ENCODER,
    controls: Annotated[
        bool, typer.Option(help="Rerun with shuffled labels, and with the pauses alone.")
    ] = True,
    studies: Annotated[
        bool, typer.Option(help="Curves, the map of synthetic samples and the study of voices.")
    ] = True,
    out: Annotated[
        Path | None,
        typer.Option(
            help="Write the result, as JSON, here.", show_default="into a corpus, for `report`"
        ),
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Also plot it all in this HTML file.")] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Compare models on held-out talkers, and keep the result for `report`."""
    from callbench.analysis.learning import evaluation
    from callbench.core.jobs import cluster
    from callbench.core.outputs import check_output

    settings = Settings(seed, adaptation(samples, shots), clip_s, width, steps, second_order)
    settings = replace(settings, encoder=encoder or DEFAULT_ENCODER)
    if report:
        check_output(report, "page", source)
    with cluster(scheduler):
        result = evaluation.evaluate(
            source,
            None if models is None else names(models.lower().replace(" ", ",")),
            settings,
            out=out,
            folds=folds,
            ratings=ratings,
            columns=columns(label, split_by, classes),
            controls=controls,
            studies=studies,
            track=on_stderr,
        )
    if report:
        from callbench.analysis.report.models import write_evaluation

        write_evaluation(result, source, report)
    if json:
        print_json(result.model_dump())
    else:
        print_evaluation(result)
    _finish(result.notes if json else (), result.skipped)


def print_evaluation(evaluation: "Evaluation") -> None:
    """The table, how it came about, and what limits it."""
    print_table(*evaluation.table())
    print("", evaluation.method, *evaluation.notes, sep="\n")


def _finish(notes: Sequence[str], skipped: Sequence[str]) -> None:
    for note in notes:
        tell(note)
    finish_batch(skipped)
