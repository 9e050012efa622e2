"""Commands that record a corpus and look into it."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from callbench.cli.options import (
    CorpusPath,
    Json,
    ProfileName,
    Scheduler,
    Settings,
    print_json,
    print_table,
    tell,
)
from callbench.core.errors import InputError
from callbench.core.progress import on_stderr
from callbench.core.wording import counted

if TYPE_CHECKING:
    from callbench.analysis.gate.judging import Verdict
    from callbench.recorder.records import Call

commands = typer.Typer()

BackendOption = Annotated[
    Literal["docker", "sim"] | None,
    typer.Option(help="Real phones, or their simulated twin.", case_sensitive=False),
]


@commands.command()
def run(
    campaign: Annotated[Path, typer.Argument(help="A campaign file.")],
    out: Annotated[Path, typer.Option(help="The corpus to make or resume.")],
    backend: BackendOption = None,
    lanes: Annotated[
        int | None,
        typer.Option(
            "--lanes", "--jobs", min=1, help="Calls at once.", show_default="by the cores"
        ),
    ] = None,
    junit: Annotated[Path | None, typer.Option(help="Write the verdict as JUnit XML.")] = None,
    baseline: Annotated[
        Path | None, typer.Option(help="An earlier corpus; fail if quality fell since.")
    ] = None,
    profile: ProfileName = None,
    settings: Settings = None,
    seed: Annotated[int | None, typer.Option(help="Instead of the campaign's seed.")] = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Place a campaign's calls, record them and judge them. The same command resumes."""
    from callbench.analysis.gate.judging import gate
    from callbench.analysis.gate.junit import write_junit
    from callbench.core.documents import parse_settings
    from callbench.core.jobs import cluster
    from callbench.core.outputs import check_output
    from callbench.recorder.campaign import load_campaign

    if profile and Path(profile).is_file():
        profile = str(Path(profile).absolute())
    options = {"backend": backend, "seed": seed, "profiles": profile}
    changes = parse_settings(settings or ()) | {k: v for k, v in options.items() if v is not None}
    loaded = load_campaign(campaign, changes)
    if junit:
        check_output(junit, "xml", campaign)
        if out.resolve().is_relative_to(junit.resolve()):
            raise InputError(f"{junit}: will be a folder; give --junit a file of its own.")
    if scheduler and loaded.backend != "sim":
        raise InputError("--scheduler: real calls need this machine's engine; add --backend sim.")
    with cluster(scheduler):
        verdict = gate(loaded, out, baseline=baseline, lanes=lanes, track=on_stderr)
    if junit:
        write_junit(verdict, junit)
    _print_verdict(verdict, out, json)
    raise typer.Exit(verdict.status)


@commands.command()
def calls(corpus: CorpusPath, json: Json = False) -> None:
    """List a corpus's calls, with what was asked and what was measured."""
    from callbench.recorder.corpus import Corpus

    listed = Corpus(corpus).calls()
    if json:
        print_json([call.model_dump() for call in listed])
    else:
        _print_calls(listed)


@commands.command()
def verify(corpus: CorpusPath, json: Json = False) -> None:
    """Check that no file of a corpus is missing or changed."""
    from callbench.recorder import verifying

    verdict = verifying.verify(corpus, on_stderr)
    if json:
        print_json({"ok": verdict.ok, **verdict._asdict()})
    else:
        for state in ("missing", "changed", "orphaned"):
            for name in getattr(verdict, state):
                print(f"{state}: {name}")
        calls = counted(verdict.calls, "call")
        print(f"{corpus}: {calls}, {'all' if verdict.ok else 'not all'} whole")
    if not verdict.ok:
        raise InputError(f"{corpus}: files are missing or changed; restore them from a backup.")


def _print_verdict(verdict: "Verdict", out: Path, json: bool) -> None:
    outcome, backend = verdict.outcome, verdict.campaign.backend
    if json:
        counts = {"calls": len(outcome.calls), "placed": outcome.placed}
        lacking = {"skipped": outcome.faults, "misses": [asdict(m) for m in outcome.misses]}
        judged = {"passed": not verdict.status, "checks": [c._asdict() for c in verdict.checks]}
        print_json({"corpus": out, "backend": backend, **counts, **lacking, **judged})
    else:
        calls = counted(len(outcome.calls), "call")
        print(f"{out}: {calls} on {backend}, {outcome.placed:,} new")
    for problem in verdict.problems:
        tell(f"callbench: {problem}")


def _print_calls(listed: Sequence["Call"]) -> None:
    from callbench.profiles.schema import DIRECTIONS

    header = ["call", "direction", "backend", "link", "talker", "loss %", "(asked)", "late %"]
    header += ["delay ms", "(asked)", "jitter ms", "mouth-to-ear ms", "R", "MOS", "scale"]
    rows = [
        [
            *(call.id, name, call.backend, call.link),
            way.talker + (" (simulated)" if call.simulated_talkers else ""),
            *(way.measured.loss_pct, way.expected.loss_pct, way.measured.late_pct),
            *(way.measured.delay_ms, float(way.requested.network.delay_ms), way.measured.jitter_ms),
            *(way.measured.mouth_to_ear_ms, way.emodel.r, way.emodel.mos, way.emodel.scale),
        ]
        for call in listed
        for name in DIRECTIONS
        for way in [call.direction(name)]
    ]
    print_table(header, rows)
