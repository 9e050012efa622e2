"""The commands that run experiments with people."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from callbench.cli.options import Json, Settings, print_json, print_table, tell
from callbench.cli.recording import BackendOption
from callbench.core.errors import InputError

if TYPE_CHECKING:
    from callbench.recorder.booth.hosting import Host
    from callbench.recorder.booth.study import Study

commands = typer.Typer()

Out = Annotated[Path | None, typer.Option(help="The corpus to make or resume.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only print what it will take.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")]
Lan = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Serve HTTPS on this address of this machine.")
]
Certificate = Annotated[
    Path | None, typer.Option(help="A key and certificate in one PEM file, for --lan.")
]

_LABELS = {"a": "Booth A", "b": "Booth B", "operator": "Operator", "sha256": "Certificate"}


@commands.command()
def booth(
    study: Annotated[Path, typer.Argument(help="A study file.")],
    out: Out = None,
    dry_run: DryRun = False,
    backend: BackendOption = None,
    port: Port = 8750,
    lan: Lan = None,
    certificate: Certificate = None,
    settings: Settings = None,
    json: Json = False,
) -> None:
    """Run a study with people in two browser booths. The same command resumes."""
    from callbench.core.documents import parse_settings
    from callbench.recorder.booth.hosting import run_study
    from callbench.recorder.booth.study import load_study

    changes = parse_settings(settings or ()) | ({"backend": backend} if backend else {})
    if dry_run:
        _print_estimate(load_study(study, changes), json)
        return
    with _hosting(port, lan, certificate, json) as host:
        run_study(study, _given(out), host, changes)


@commands.command()
def listen(
    test: Annotated[Path, typer.Argument(help="A listening test's file.")],
    out: Out = None,
    dry_run: DryRun = False,
    port: Port = 8750,
    lan: Lan = None,
    certificate: Certificate = None,
    settings: Settings = None,
    json: Json = False,
) -> None:
    """Run a P.800 or P.835 listening test in browser booths. The same command resumes."""
    from callbench.core.documents import parse_settings
    from callbench.core.progress import on_stderr
    from callbench.recorder.booth.hosting import run_listening_test
    from callbench.recorder.booth.listening.plan import Plan

    changes = parse_settings(settings or ())
    if not dry_run:
        with _hosting(port, lan, certificate, json) as host:
            run_listening_test(test, _given(out), host, changes, on_stderr)
    elif json:
        print_json(Plan(test, changes, on_stderr).estimate()._asdict())
    else:
        needs = Plan(test, changes, on_stderr).estimate()
        print(
            f"{needs.files} files in {needs.conditions} conditions. Each listener has "
            f"{needs.trials} trials, in about {needs.minutes:.0f} minutes.\n"
            f"Each condition gets at least {needs.votes_per_condition} votes on each scale."
        )


@commands.command()
def votes(
    corpus: Annotated[Path, typer.Argument(help="A folder that `listen` made.")],
    out: Annotated[Path | None, typer.Option(help="A .csv, .xlsx or .parquet file.")] = None,
    name: Annotated[str | None, typer.Option(help="Which test, if there are several.")] = None,
    json: Json = False,
) -> None:
    """Give out a listening test's votes, a row for each."""
    from callbench.core.outputs import check_output
    from callbench.core.table_out import records_of, rows_of, write_table
    from callbench.recorder.booth.listening.votes import listening_votes

    columns = listening_votes(corpus, name)
    if out:
        check_output(out, "table")
        write_table(out, columns)
        tell(f"Wrote {len(columns['vote'])} votes to {out}.")
    if json:
        print_json(records_of(columns))
    elif not out:
        print_table(list(columns), rows_of(columns))


def _given(out: Path | None) -> Path:
    if out is None:
        raise InputError("give --out a folder for the corpus, or use --dry-run.")
    return out


@contextmanager
def _hosting(port: int, lan: str | None, certificate: Path | None, json: bool) -> Iterator["Host"]:
    from callbench.recorder.booth.hosting import Host

    def announce(links: dict[str, str]) -> None:
        if json:
            print_json(links)
        else:
            print_table(("Page", "Secret link"), [(_LABELS[k], link) for k, link in links.items()])
        sys.stdout.flush()
        tell("Seat the subjects on the operator's page. Ctrl-C stops the server.")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the stack comes down
    with suppress(KeyboardInterrupt):
        yield Host(port, lan, certificate, announce)


def _print_estimate(study: "Study", json: bool) -> None:
    from callbench.recorder.booth.schedule import estimate

    needs = estimate(study)
    if json:
        print_json(needs._asdict())
        return
    print_table(
        ("Study", study.name),
        [
            ("Subjects", 2 * study.pairs),
            ("Calls", f"{needs.calls} of {study.duration_s:g} s, practice included"),
            ("One round", f"{needs.round_hours:.1f} hours, with breaks"),
            ("All rounds", f"{needs.hours:.1f} hours"),
            ("Disk", f"at most {needs.gigabytes:.2f} GB"),
        ],
    )
