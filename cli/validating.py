"""The command that tests predictors against listeners."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from callbench.analysis.validation.layout import Layout
from callbench.cli.learning_options import Ratings
from callbench.cli.options import Jobs, Json, finish_batch, print_json, print_table, tell
from callbench.cli.scoring import listed, thousandths
from callbench.core.progress import on_stderr

if TYPE_CHECKING:
    from callbench.analysis.validation.agreement import Agreement
    from callbench.analysis.validation.validating import Trial

commands = typer.Typer()

FIGURES = ("r", "rmse", "rmse*", "max Perror", "worst", "verdict")

Source = Annotated[
    Path, typer.Argument(help="A table of ratings, a folder with metadata.csv, or a corpus.")
]
Scores = Annotated[
    list[Path] | None,
    typer.Option(metavar="TABLE", help="Columns to join by file or condition; repeatable."),
]
Mos = Annotated[str | None, typer.Option(metavar="COL", help="The listeners' MOS.")]
Ci = Annotated[str | None, typer.Option(metavar="COL", help="Half the MOS's 95% interval.")]
Std = Annotated[str | None, typer.Option(metavar="COL", help="The votes' standard deviation.")]
Votes = Annotated[str | None, typer.Option(metavar="COL", help="The number of votes.")]
Vote = Annotated[str | None, typer.Option(metavar="COL", help="One listener's vote.")]
Condition = Annotated[str | None, typer.Option(metavar="COL", help="The test condition.")]
Scale = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Such as sig, bak or ovrl; repeatable.")
]
Points = Annotated[
    int | None, typer.Option(min=2, help="Of the listeners' scale.", show_default="5")
]

_VERDICTS = {True: "passes", False: "FAILS", None: "unknown"}
_MOST_NAMED = 12


@commands.command()
def validate(
    source: Source,
    predicted: Annotated[
        list[str],
        typer.Option(metavar="COL", help="A column, signal score or model; repeat it to compare."),
    ],
    scores: Scores = None,
    mos: Mos = None,
    ci: Ci = None,
    std: Std = None,
    votes: Votes = None,
    vote: Vote = None,
    condition: Condition = None,
    experiment: Annotated[
        str | None, typer.Option(metavar="COL", help="Each gets its own mapping and verdict.")
    ] = None,
    scale: Scale = None,
    points: Points = None,
    mapping: Literal["none", "linear", "cubic"] = "cubic",
    by: Literal["condition", "file"] = "condition",
    d: Annotated[
        int | None, typer.Option(min=0, help="Degrees of freedom.", show_default="1, 2 or 4")
    ] = None,
    ratings: Ratings = None,
    out: Annotated[Path | None, typer.Option(help="Write a row for each condition.")] = None,
    report: Annotated[Path | None, typer.Option(help="Plot it all in this HTML file.")] = None,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Test predictors against listeners by P.1401. The exit status is 1 if one fails."""
    from callbench.analysis.validation import validating
    from callbench.core.outputs import check_output
    from callbench.core.table_out import write_table

    tables = scores or []
    if out:
        check_output(out, "table", source, *tables)
    if report:
        check_output(report, "page", source, *tables)
    result = validating.validate(
        source,
        listed(predicted),
        Layout(mos, ci, std, votes, vote, condition, experiment, listed(scale), points),
        scores=tables,
        mapping=mapping,
        by=by,
        d=d,
        ratings=ratings,
        jobs=jobs,
        track=on_stderr,
    )
    if out:
        write_table(out, result.table())
    if report:
        from callbench.analysis.report.validation import write_validation

        write_validation(result, source, report)
    if json:
        print_json(result.document())
    else:
        for trial in result.results:
            _print_trial(trial, by)
    finish(result.marks, result.notes, result.skipped, json)
    if result.passes is False:
        raise typer.Exit(1)


def figures(one: "Agreement") -> list[str | None]:
    numbers = map(thousandths, (one.pearson, one.rmse, one.rmse_star, one.max_perror))
    return [*numbers, one.worst, _VERDICTS[one.passes]]


def finish(marks: Sequence[str], notes: Sequence[str], skipped: Sequence[str], json: bool) -> None:
    if marks:
        (tell if json else print)(f"With {' and '.join(marks)}: no evidence about people.")
    for note in notes:
        tell(note)
    finish_batch(skipped)


def _print_trial(trial: "Trial", by: str) -> None:
    first = trial.predictors[0]
    print(f"{trial.title}: " * bool(trial.title), end="")
    print(f"{first.count} {by}s, mapping {first.mapping}, d = {first.d}")
    print_table(
        ("predictor", *FIGURES), ((one.predictor, *figures(one)) for one in trial.predictors)
    )
    for one in trial.predictors:
        spans = (f"{name} {low:.3f} to {high:.3f}" for name, (low, high) in one.intervals.items())
        print(f"{one.predictor}: 95% intervals: {', '.join(spans)}")
        if differing := sum(bool(each.differs) for each in one.conditions):
            print(f"{one.predictor}: {differing} {by}s differ from the votes by Welch's test")
        if named := ", ".join(one.retest[:_MOST_NAMED]):
            more = len(one.retest) - _MOST_NAMED
            print(f"{one.predictor}: retest {named}{f' and {more} more' if more > 0 else ''}")
        for name in ("pearson", "rmse_star"):
            if name in one.unknown:
                print(f"{one.predictor}: {name} is unknown: {one.unknown[name]}")
    for pair in trial.comparisons:
        outcome = f"{pair.better} is better" if pair.better else "no significant difference"
        p = "" if pair.p["paired"] is None else f" (paired p = {pair.p['paired']:.2g})"
        print(f"{' against '.join(pair.predictors)}: {outcome}{p}")
