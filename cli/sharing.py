"""Commands that take data out of a corpus, or bring corpora together."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from callbench.cli.options import CorpusPath, Jobs, Json, finish_batch, print_json, tell
from callbench.core.progress import on_stderr
from callbench.core.wording import counted

commands = typer.Typer()


@commands.command()
def withdraw(
    corpus: CorpusPath,
    subject: Annotated[str, typer.Argument(help="The pseudonym, as `calls` lists it.")],
    models: Annotated[
        list[Path] | None,
        typer.Option(help="A model, or a folder of them, to check as well; repeatable."),
    ] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Not a namesake whom a merge renamed.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    json: Json = False,
) -> None:
    """Erase a subject's voice and answers from a corpus for good. Safe to repeat."""
    from callbench.recorder.sharing import withdrawing

    done = withdrawing.withdraw(
        corpus, subject, models=[Path(), *(models or ())], exact=exact, dry_run=dry_run
    )
    if json:
        print_json({"dry_run": dry_run, **asdict(done)})
    else:
        print(
            f"{done.subject}: {'would erase' if dry_run else 'erased'} "
            f"the files of {counted(done.calls, 'call')}, {counted(done.ratings, 'rating')}, "
            f"{counted(done.votes, 'vote')}, {counted(done.derived, 'derived file')} and "
            f"{counted(len(done.deleted_models), 'model')}"
        )
        for path in done.retrain:
            print(f"retrain: {path}")
    tell("Backups, exports, reports and models outside the corpus are yours to delete or remake.")
    remedy = "callbench cannot tell whose voice or answers it holds; delete it or move it away."
    finish_batch([f"{path}: {remedy}" for path in done.unchecked])


@commands.command()
def merge(
    corpora: Annotated[
        list[Path], typer.Argument(help="The corpora to copy. They stay as they are.")
    ],
    out: Annotated[Path, typer.Option(help="A new corpus, or one to add them to.")],
    json: Json = False,
) -> None:
    """Join corpora, honouring every withdrawal in any of them. The same command resumes."""
    from callbench.recorder.sharing import merging

    done = merging.merge(corpora, out, track=on_stderr)
    if json:
        print_json({"corpus": out, **asdict(done), "renamed": [r._asdict() for r in done.renamed]})
    else:
        added = f"{counted(done.added, 'call')} and {counted(done.votes, 'vote')}"
        print(f"{out}: added {added}; {counted(done.known, 'call')} there already")
        for renamed in done.renamed:
            print("renamed in {}: {} {} is now {}".format(*renamed))
        for label, names in (("withdrawn", done.withdrawn), ("retrain", done.retrain)):
            for name in names:
                print(f"{label}: {name}")
    finish_batch(done.skipped)


@commands.command()
def export(
    corpus: CorpusPath,
    out: Annotated[Path, typer.Option(help="A file for csv; else a new folder.")],
    format: Annotated[
        str, typer.Option(help="csv, audiofolder, kaldi, lhotse or speechqoe.")
    ] = "csv",
    every: Annotated[bool, typer.Option("--all", help="Practice and rejected calls too.")] = False,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Write a corpus's ratings, measurements and speech for another tool."""
    from callbench.analysis.exporting import export

    done = export.export(corpus, out, format, every=every, jobs=jobs, track=on_stderr)
    if json:
        print_json({"path": out, "format": format.lower(), **asdict(done)})
    else:
        print(f"{out}: {counted(done.sides, 'side')} of calls, {done.rated} of them rated")
    if done.simulated:
        tell("It holds simulated talkers or ratings, which are no evidence about people.")
    finish_batch(done.skipped)
