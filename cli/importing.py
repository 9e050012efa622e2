"""The command that brings in other people's rated speech."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from callbench.cli.options import Jobs, Json, finish_batch, print_json, tell
from callbench.core.progress import on_stderr
from callbench.core.wording import counted

commands = typer.Typer()


@commands.command("import")
def import_(
    source: Annotated[Path, typer.Argument(help="user/score/session folders, or rated audio.")],
    out: Annotated[Path, typer.Option(help="The folder to write, for `train` and `evaluate`.")],
    table: Annotated[
        Path | None,
        typer.Option(help="The rating table.", show_default="the one CSV file in SOURCE"),
    ] = None,
    rate: Annotated[int, typer.Option(help="Of amplitudes in CSV files, Hz.")] = 16_000,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Bring in the SpeechQoE authors' data, or a folder of recordings with a rating table."""
    from callbench.recorder.importing import import_calls

    done = import_calls(source, out, table=table, rate=rate, jobs=jobs, track=on_stderr)
    if json:
        print_json({"path": out, **asdict(done)})
    else:
        print(f"{out}: {counted(done.ratings, 'rating')} by {counted(done.talkers, 'talker')}")
    for note in done.notes:
        tell(note)
    finish_batch(done.skipped)
