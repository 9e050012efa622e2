"""Options and output that commands share."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from callbench.core.errors import InputError
from callbench.core.progress import stop_clock

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document on stdout.")]
CorpusPath = Annotated[Path, typer.Argument(help="A folder that `run` made.")]
Seed = Annotated[int, typer.Option(help="Seed of every random draw.")]
Jobs = Annotated[
    int | None, typer.Option(min=1, help="Worker processes.", show_default="one for each core")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's cluster.")
]
ProfileName = Annotated[
    str | None,
    typer.Option("--profile", "-p", metavar="NAME_OR_FILE", help="A preset or a profile file."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one value; repeatable."),
]


def print_json(document: object) -> None:
    text = json.dumps(document, indent=2, allow_nan=False, default=str)
    stop_clock()
    print(text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned plain text that is never wrapped or cut, so that it can be piped."""
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    stop_clock()
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def finish_batch(faults: Sequence[object]) -> None:
    """Name each input that a batch left out. Any at all makes the exit status 2."""
    for fault in dict.fromkeys(map(str, faults)):
        tell(f"callbench: left out {fault}")
    if faults:
        raise typer.Exit(InputError.status)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.2f}" if isinstance(value, float) else str(value)
