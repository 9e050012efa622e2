"""The command that puts files through the channel."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from callbench.cli.options import (
    Jobs,
    Json,
    Scheduler,
    Seed,
    Settings,
    finish_batch,
    print_json,
    tell,
)
from callbench.core.errors import InputError
from callbench.core.progress import on_stderr
from callbench.core.wording import first_and_more

if TYPE_CHECKING:
    from callbench.impairments.degrade.arrays import Degrader
    from callbench.impairments.degrade.files import Findings
    from callbench.impairments.degrade.manifest import Entry

commands = typer.Typer()

_WARNINGS: list[tuple[Callable[["Findings"], object], str]] = [
    (lambda found: found.input_level_dbov is None, "silent, so the output is the channel's noise."),
    (lambda found: found.overloaded, "peaks clipped in a codec, as they would on a real line."),
    (
        lambda found: found.attenuation_db,
        "would clip, so the output was turned down; --subtype FLOAT keeps its level.",
    ),
]


@commands.command()
def degrade(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A file, a folder, or - for stdin.")],
    target: Annotated[Path, typer.Argument(metavar="OUT", help="Likewise; stdout gets a WAV.")],
    profile: Annotated[
        list[str] | None,
        typer.Option("--profile", "-p", help="A preset, set or file; each file draws one of them."),
    ] = None,
    settings: Settings = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=RANGE", help="Draw for each file: LOW:HIGH[:STEP] or A,B,C."),
    ] = None,
    each_profile: Annotated[
        bool,
        typer.Option("--each-profile", help="Every file through every profile, in subfolders."),
    ] = False,
    tap: Annotated[Literal["line", "ear"], typer.Option(help="Where to listen.")] = "ear",
    direction: Literal["a_to_b", "b_to_a"] = "a_to_b",
    gain_db: Annotated[
        float | None, typer.Option(help="A fixed gain instead of levelling.")
    ] = None,
    rate: Annotated[
        int | None, typer.Option(help="Output rate.", show_default="the line's")
    ] = None,
    subtype: Annotated[str, typer.Option(help="Sample format, such as FLOAT.")] = "PCM_16",
    replay: Annotated[Path | None, typer.Option(help="Remake what a manifest lists.")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Level speech and put it through a profile's channel."""
    from callbench.core.documents import parse_settings
    from callbench.core.jobs import cluster
    from callbench.impairments.degrade.arrays import Degrader
    from callbench.impairments.degrade.folders import degrade_folder
    from callbench.impairments.degrade.single import PIPE, degrade_one, recorded
    from callbench.profiles.loading import all_profiles

    chosen = (profile, settings, vary, each_profile, rate, seed, gain_db is not None)
    if replay and (any(chosen) or (tap, direction, subtype) != ("ear", "a_to_b", "PCM_16")):
        raise InputError("--replay takes every setting from the manifest; leave the others out.")
    if json and target == PIPE:
        raise InputError("--json and the audio would both go to stdout; name an output file.")
    changes = parse_settings(settings or ())
    profiles = all_profiles(profile or None, changes)
    degrader = Degrader(
        profiles,
        vary or (),
        seed=seed,
        tap=tap,
        direction=direction,
        gain_db=gain_db,
        out_rate=rate,
    )
    _note_the_unheard(degrader)
    if source == PIPE or not (source.is_dir() or each_profile):
        key = source.name if degrader.draws else None
        recipe, subtype = recorded(replay, source) if replay else (degrader.recipe(key), subtype)
        entry = degrade_one(source, target, recipe, subtype.upper())
        _warn([entry])
        if json:
            print(entry.model_dump_json())
        elif degrader.draws:
            tell(f"Drew {entry.recipe.model_dump()['profile']}.")
        return
    if target == PIPE:
        raise InputError(f"{source}: makes many files; name a folder for them.")
    how = replay or degrader
    with cluster(scheduler):
        outcome = degrade_folder(
            source,
            target,
            how,
            each_profile=each_profile,
            subtype=subtype,
            jobs=jobs,
            track=on_stderr,
        )
    _warn(outcome.entries)
    if json:
        files = [entry.model_dump() for entry in outcome.entries]
        print_json({"made": outcome.made, "files": files, "skipped": outcome.faults})
    else:
        print(f"{target}: {len(outcome.entries)} files, {outcome.made} of them new")
    finish_batch(outcome.faults)


def _note_the_unheard(degrader: "Degrader") -> None:
    given = {key for profile in degrader.profiles for key in profile.channel.model_fields_set}
    if unheard := sorted(given & {"telr", "stmr", "ta"}):
        tell(
            f"A silent listener hears nothing of {', '.join(unheard)}; "
            "callbench.Conversation renders both sides talking."
        )


def _warn(entries: Sequence["Entry"]) -> None:
    for label in sorted({label for entry in entries for label in entry.findings.stand_ins}):
        tell(label)
    for applies, text in _WARNINGS:
        if names := [entry.input for entry in entries if applies(entry.findings)]:
            tell(f"{first_and_more(names)}: {text}")
