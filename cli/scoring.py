"""The command that scores speech."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from callbench.cli.learning_options import names
from callbench.cli.options import Jobs, Json, Scheduler, finish_batch, print_json, print_table
from callbench.core.progress import on_stderr
from callbench.core.wording import counted

if TYPE_CHECKING:
    from callbench.analysis.scores.scoring import Scored

commands = typer.Typer()

Audio = Annotated[Path, typer.Argument(help="An audio file, a folder or a corpus.")]
Reference = Annotated[
    Path | None, typer.Option(help="The clean speech: a file, or a folder with the same names.")
]
Out = Annotated[Path | None, typer.Option(help="Write a CSV, xlsx or Parquet table.")]


@commands.command()
def score(
    path: Audio,
    reference: Reference = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="pesq-wb, pesq-nb, stoi, dnsmos or plcmos; repeatable.",
            show_default="all that can be computed",
        ),
    ] = None,
    p863: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Import a P.863 tool's scores.")
    ] = None,
    out: Out = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Score speech with PESQ, STOI, DNSMOS and PLCMOS."""
    from callbench.analysis.scores import scoring
    from callbench.core.jobs import cluster

    with cluster(scheduler):
        scored = scoring.score(
            path, reference, listed(metric), p863=p863, out=out, jobs=jobs, track=on_stderr
        )
    print_scored(scored, out, json)


def print_scored(
    scored: Sequence["Scored"], out: Path | None, json: bool, only: Sequence[str] = ()
) -> None:
    if json:
        print_json(list(map(vars, scored)))
    elif out:
        print(f"{out}: {counted(len(scored), 'file')}")
    else:
        shown = only or list(scored[0].scores)
        rows = ((each.file, *(thousandths(each.scores.get(n)) for n in shown)) for each in scored)
        print_table(("file", *shown), rows)
    finish_batch([f"{each.file}: {each.error}" for each in scored if each.error])


def listed(texts: list[str] | None) -> list[str]:
    """The values of an option that may be repeated, or hold several with commas between."""
    return list(names(",".join(texts or ())))


def thousandths(value: float | None) -> str | None:
    return None if value is None else f"{value:z.3f}"
