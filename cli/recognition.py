"""The recognition study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from callbench.cli.options import (
    Jobs,
    Json,
    Seed,
    Settings,
    finish_batch,
    print_json,
    print_table,
    tell,
)
from callbench.core.progress import on_stderr
from callbench.core.wording import counted

if TYPE_CHECKING:
    from callbench.analysis.recognition.results import Recognition

commands = typer.Typer()


@commands.command()
def recognise(
    speech: Annotated[Path, typer.Argument(help="LibriSpeech, or a folder with metadata.csv.")],
    out: Annotated[Path, typer.Option(help="The folder of results, to make or resume.")],
    recognisers: Annotated[
        list[str] | None,
        typer.Option(
            "--recogniser",
            "-r",
            help="whisper[:MODEL], pocketsphinx, python:FILE.py:FUNCTION or command:COMMAND; "
            "repeatable.",
            show_default="whisper",
        ),
    ] = None,
    profiles: Annotated[
        list[str] | None,
        typer.Option(
            "--profile", "-p", help="A profile or a set; repeatable.", show_default="moeller-40"
        ),
    ] = None,
    settings: Settings = None,
    keywords: Annotated[Path | None, typer.Option(help="Words to score on their own too.")] = None,
    seconds: Annotated[
        float | None, typer.Option(help="Use this much speech, from as many talkers as it allows.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    json: Json = False,
) -> None:
    """Measure what each profile does to speech recognisers, beside the E-model's R and MOS."""
    from callbench.analysis.recognition import study
    from callbench.core.documents import parse_settings

    result = study.recognise(
        speech,
        out,
        recognisers or "whisper",
        profiles or "moeller-40",
        changes=parse_settings(settings or ()),
        keywords=keywords,
        seconds=seconds,
        seed=seed,
        jobs=jobs,
        track=on_stderr,
    )
    if json:
        print_json({"path": out, **result.model_dump()})
    else:
        _print(result)
        print(f"Plot: {out / study.PLOT}")
    for label in sorted({label for each in result.conditions for label in each.stand_ins}):
        tell(label)
    finish_batch(result.skipped)


def _print(result: "Recognition") -> None:
    keys = ["profile", "r", "mos", "recogniser", "vocabulary", "correct_pct", "error_pct"]
    keys += ["as_r", "as_r_low", "as_r_high", "as_mos"]
    columns = result.columns()
    columns["profile"] = [name or "(topline)" for name in columns["profile"]]
    print_table(keys, zip(*(columns[key] for key in keys), strict=True))
    print(
        f"\n{counted(result.utterances, 'utterance')}, {result.speech_s:.0f} s, by "
        f"{counted(result.talkers, 'talker')}; {counted(result.recognised, 'new answer')}"
    )
