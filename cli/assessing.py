"""Commands that use a trained model, and that bring in other people's rated speech."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from callbench.cli.learning_options import Encoder, Label
from callbench.cli.options import Json, finish_batch, print_json, print_table, tell
from callbench.core.errors import InputError
from callbench.core.progress import on_stderr
from callbench.core.wording import counted

if TYPE_CHECKING:
    from callbench.analysis.learning.model_file import Card
    from callbench.analysis.learning.plus.assessing import Verdict

commands = typer.Typer()

_COLUMNS = ("rating", "probability", "score")

ModelFile = Annotated[Path, typer.Option("--model", help="A file that `train` or `adapt` wrote.")]
Talker = Annotated[str | None, typer.Option(help="Take only this talker's calls.")]


@commands.command()
def adapt(
    calls: Annotated[
        list[str],
        typer.Argument(help="FILE=RATING for each call; or a corpus, or folder with metadata.csv."),
    ],
    model: ModelFile,
    out: Annotated[Path, typer.Option(help="The talker's own model file, to write.")],
    talker: Talker = None,
    label: Label = None,
    encoder: Encoder = None,
    json: Json = False,
) -> None:
    """Fit a trained model to one talker, from a few of their rated calls."""
    from callbench.analysis.learning.plus import adapting

    rated = Path(calls[0]) if len(calls) == 1 and Path(calls[0]).is_dir() else _rated(calls)
    adapted = adapting.adapt(rated, model, out, talker=talker, label=label, encoder=encoder)
    if json:
        print_json({"path": out, **adapted.card.model_dump(), "skipped": adapted.skipped})
    else:
        print(f"{out}: adapted on {counted(adapted.card.adapted_on, 'rated call')}")
    for note in _cautions(adapted.card):
        tell(note)
    finish_batch(adapted.skipped)


@commands.command()
def assess(
    path: Annotated[Path, typer.Argument(help="A talker's recording, a folder, or a corpus.")],
    model: ModelFile,
    r: Annotated[
        float | None, typer.Option("--r", help="The E-model's R for what the talker heard.")
    ] = None,
    talker: Talker = None,
    encoder: Encoder = None,
    json: Json = False,
) -> None:
    """Predict a caller's rating from their own voice, for the call and over time."""
    from callbench.analysis.learning.plus import assessing

    result = assessing.assess(path, model, r=r, talker=talker, encoder=encoder, track=on_stderr)
    if json:
        print_json(asdict(result) | {"card": result.card.model_dump()})
    else:
        print_table(
            ("file", *_COLUMNS, "answered by"),
            ((one.file, *_cells(one), one.answered_by) for one in result.files),
        )
        if not path.is_dir() and len(stretches := result.files[0].over_time) > 1:
            print()
            print_table(
                ("from s", "to s", *_COLUMNS), ((s.start_s, s.end_s, *_cells(s)) for s in stretches)
            )
    if fell_back := sum(one.answered_by == "emodel" for one in result.files):
        tell(
            f"The E-model answered for {counted(fell_back, 'recording')}: too few source talkers "
            "resemble this one for the voice to be used."
        )
    for note in _cautions(result.card):
        tell(note)
    if result.simulated_talkers:
        tell("These talkers are simulated, so the answers say nothing about people.")
    finish_batch(result.skipped)


@commands.command()
def card(
    model: Annotated[Path, typer.Argument(help="A file that `train` or `adapt` wrote.")],
    json: Json = False,
) -> None:
    """Show what a model file is, and what it learnt from."""
    from callbench.analysis.learning.model_file import read_card

    found = read_card(model)
    if json:
        print_json(found.model_dump())
    else:
        print_table(("field", "value"), _flat(found.model_dump(mode="json")))
    for note in _cautions(found):
        tell(note)


def _cells(verdict: "Verdict") -> tuple[object, ...]:
    return verdict.rating, verdict.probabilities[verdict.rating], verdict.score


def _rated(calls: list[str]) -> Mapping[Path | str, object]:
    rated: dict[Path | str, object] = {}
    for call in calls:
        name, _, rating = call.rpartition("=")
        if not name:
            raise InputError(f"{call}: not a folder, and has no rating; write it as {call}=4.")
        if rated.setdefault(Path(name), rating) != rating:
            raise InputError(f"{name}: has two ratings; keep one.")
    return rated


def _cautions(card: "Card") -> list[str]:
    simulated = "This model learnt from simulated ratings, so it says nothing about real callers."
    return [simulated] if card.simulated else []


def _flat(document: Mapping[str, object], prefix: str = "") -> list[tuple[str, object]]:
    rows: list[tuple[str, object]] = []
    for key, value in document.items():
        if isinstance(value, dict):
            rows += _flat(value, f"{prefix}{key}.")
        else:
            rows.append(
                (
                    prefix + key,
                    ", ".join(map(str, value)) if isinstance(value, list) else str(value),
                )
            )
    return rows
