"""The commands of the speaker-dependency module."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from callbench.analysis.validation.layout import Layout
from callbench.cli.learning_options import Ratings
from callbench.cli.options import Jobs, Json, Scheduler, Seed, print_json, print_table
from callbench.cli.scoring import Audio, Out, Reference, listed, print_scored, thousandths
from callbench.cli.validating import (
    FIGURES,
    Ci,
    Condition,
    Mos,
    Points,
    Scale,
    Scores,
    Source,
    Std,
    Vote,
    Votes,
    figures,
    finish,
)
from callbench.core.progress import on_stderr

commands = typer.Typer()
talkers = typer.Typer(help="Model what a talker's voice adds to quality.", no_args_is_help=True)
commands.add_typer(talkers, name="talkers")

_SUMMARY = (
    "vowels.pitch_hz.median",
    "vowels.f4_hz.mean",
    "voiced.jitter.local",
    "voiced.shimmer.local",
    "voiced.harmonicity_db.mean",
    "unaltered.syllables_per_s",
)


@talkers.command()
def describe(
    path: Audio,
    reference: Reference = None,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Measure voices with Praat. A few descriptors are printed; --out and --json have them all."""
    from callbench.analysis.talkers.describing import describe_talkers
    from callbench.core.jobs import cluster

    with cluster(scheduler):
        described = describe_talkers(path, reference, out=out, jobs=jobs, track=on_stderr)
    print_scored(described, out, json, _SUMMARY)


@talkers.command()
def adjust(
    path: Audio,
    reference: Reference = None,
    base: Annotated[
        str | None, typer.Option(help="The score to which the published pitch term is added.")
    ] = None,
    formula: Annotated[Path | None, typer.Option(help="Or what `search --save` wrote.")] = None,
    centre_hz: Annotated[
        float, typer.Option(min=75, max=300, help="The pitch at which the term is zero.")
    ] = 165,
    scores: Scores = None,
    out: Out = None,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Predict each file's MOS from a score and the talker's voice."""
    from callbench.analysis.talkers.describing import adjust_scores

    adjusted = adjust_scores(
        path,
        reference,
        base=base,
        formula=formula,
        centre_hz=centre_hz,
        scores=scores or (),
        out=out,
        jobs=jobs,
        track=on_stderr,
    )
    print_scored(adjusted, out, json)


@talkers.command()
def search(
    source: Source,
    base: Annotated[
        list[str], typer.Option(metavar="COL", help="A score to build on; repeatable.")
    ],
    scores: Scores = None,
    descriptors: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="The candidates.", show_default="Praat's")
    ] = None,
    most: Annotated[Literal["1", "2", "all"], typer.Option(help="Descriptors to keep.")] = "2",
    by: Annotated[
        Literal["file", "condition"], typer.Option(help="What to fit and rank on.")
    ] = "file",
    talker: Annotated[str | None, typer.Option(metavar="COL", help="Who speaks.")] = None,
    hold_out: Annotated[
        str | None, typer.Option(metavar="COL", help="Hold out its values instead of conditions.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="Of conditions, and of talkers.")] = 5,
    mos: Mos = None,
    ci: Ci = None,
    std: Std = None,
    votes: Votes = None,
    vote: Vote = None,
    condition: Condition = None,
    scale: Scale = None,
    points: Points = None,
    ratings: Ratings = None,
    out: Annotated[Path | None, typer.Option(help="Write the held-out predictions.")] = None,
    save: Annotated[Path | None, typer.Option(help="Write the formula, for `adjust`.")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Find the descriptors that best improve a score, and test them on held-out files."""
    from callbench.analysis.talkers.study import search_descriptors
    from callbench.core.outputs import check_output
    from callbench.core.table_out import write_table

    if out:
        check_output(out, "table", source, descriptors, *scores or ())
    if save:
        check_output(save, "json", source, descriptors, *scores or ())
    study = search_descriptors(
        source,
        listed(base),
        Layout(mos, ci, std, votes, vote, condition, None, listed(scale), points),
        scores=scores or (),
        descriptors=descriptors,
        most=most,
        by=by,
        talker=talker,
        hold_out=hold_out,
        folds=folds,
        seed=seed,
        ratings=ratings,
        jobs=jobs,
        track=on_stderr,
    )
    if out:
        write_table(out, study.predictions)
    if save:
        study.formula.save(save)
    if json:
        print_json(study.document())
    else:
        print_table(
            ("held out", "by", *FIGURES, "p against base"),
            (
                (name, unit, *figures(model[unit].agreement), _p(model[unit].p))
                for unit in ("condition", "file")
                for name, model in study.held_out.items()
                if unit in model
            ),
        )
        often = (f"{name} ({count})" for name, count in list(study.chosen.items())[:4])
        print(
            f"\nOf {study.descriptors} descriptors, {study.folds} folds chose {', '.join(often)}."
        )
        print(f"MOS = {study.formula}")
    finish(study.marks, study.notes, study.skipped, json)


@talkers.command()
def anova(
    source: Annotated[Path, typer.Argument(help="A table with a row for each vote, or a corpus.")],
    factors: Annotated[list[str], typer.Option(help="Columns, with commas between.")],
    files: Scores = None,
    listener: Annotated[str | None, typer.Option(metavar="COL", help="Who voted.")] = None,
    vote: Vote = None,
    scale: Scale = None,
    points: Points = None,
    ratings: Ratings = None,
    json: Json = False,
) -> None:
    """Repeated-measures ANOVA of votes, with partial eta squared and Tukey's test."""
    from callbench.analysis.talkers import anova as variance

    result = variance.anova(
        source,
        listed(factors),
        Layout(vote=vote, scales=listed(scale), points=points),
        files=files or (),
        listener=listener,
        ratings=ratings,
        track=on_stderr,
    )
    if json:
        print_json(asdict(result))
    else:
        print_table(
            ("effect", "df", "F", "p", "partial eta squared"),
            (
                (" x ".join(e.factors), "{}, {}".format(*e.df), e.f, _p(e.p), e.partial_eta_squared)
                for e in result.effects
            ),
        )
        print()
        print_table(
            ("factor", "level", "against", "difference", "Tukey's p"),
            ((c.factor, *c.levels, thousandths(c.difference), _p(c.p)) for c in result.tukey),
        )
    finish(result.marks, result.notes, (), json)


def _p(value: float | None) -> str | None:
    return None if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"
