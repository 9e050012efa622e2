"""`callbench plan`: a planner's questions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from callbench.cli.options import Json, ProfileName, Seed, Settings, print_json, print_table, tell
from callbench.cli.recording import BackendOption
from callbench.core.errors import InputError, RigError
from callbench.core.progress import on_stderr

if TYPE_CHECKING:
    from callbench.core.table_out import Column
    from callbench.profiles.schema import Profile

commands = typer.Typer(
    name="plan", help="Sweeps, limits and tables of links.", no_args_is_help=True
)

_MOST_PRINTED = 200


@commands.command()
def sweep(
    vary: Annotated[list[str], typer.Option(metavar="KEY=RANGE", help="LOW:HIGH:STEP or A,B,C.")],
    profile: ProfileName = None,
    settings: Settings = None,
    samples: Annotated[
        int | None, typer.Option(min=1, help="Draw so many points; a range then needs no step.")
    ] = None,
    out: Annotated[
        list[Path] | None, typer.Option(help="A .csv, .xlsx, .parquet or .html file; repeatable.")
    ] = None,
    backend: BackendOption = None,
    corpus: Annotated[Path, typer.Option(help="Where --backend records.")] = Path("sweep-calls"),
    duration_s: Annotated[
        float | None, typer.Option(min=2, max=3600, show_default="90, or 20 with --backend")
    ] = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Rate a grid or a sample of connections, and with --backend place a call at each."""
    from callbench.analysis.planning import sweeps
    from callbench.core.outputs import check_output
    from callbench.core.table_out import write_table

    pages = [path for path in out or () if path.suffix.lower() == ".html"]
    tables = [path for path in out or () if path not in pages]
    base, duration_s = _profile(profile, settings, vary), duration_s or (20 if backend else 90)
    for path in tables:
        check_output(path, "table", *base.files)
    for path in pages:
        check_output(path, "page")
    swept = sweeps.sweep(
        vary, base, samples=samples, seed=seed, duration_s=duration_s, track=on_stderr
    )
    failures = sweeps.place_calls(swept, backend, corpus, seed, on_stderr) if backend else []
    for path in tables:
        write_table(path, swept.columns(), track=on_stderr)
    for path in pages:
        from callbench.analysis.planning.page import write_sweep_page

        write_sweep_page(swept, path)
    if json:
        print_json({"points": len(swept.rated.r), "out": out} if out else swept.records())
    elif out:
        print(f"{len(swept.rated.r):,} points: {', '.join(map(str, out))}")
    else:
        _print_columns(swept.columns(), [*swept.points, *_VERDICT, *swept.measured])
    if failures:
        raise RigError(f"{len(failures)} calls failed, the first being {failures[0]}")


@commands.command()
def limit(
    key: Annotated[str, typer.Argument(help="Such as network.loss_pct or channel.ps.")],
    min_r: Annotated[float | None, typer.Option(help="The least R to keep.")] = None,
    min_mos: Annotated[float | None, typer.Option(min=1, max=4.5, help="Or the least MOS.")] = None,
    profile: ProfileName = None,
    settings: Settings = None,
    json: Json = False,
) -> None:
    """Find the most loss, delay, jitter or noise that keeps quality at a target."""
    from callbench.analysis.planning import limits

    found = limits.limit(key, _profile(profile, settings, [key]), min_r=min_r, min_mos=min_mos)
    if json:
        print_json(asdict(found) | found.rating)
        return
    if found.value is not None:
        rating = "R {r:.2f}, MOS {mos:.2f}, {scale}".format(**found.rating)
        print(f"{found.key}: at {found.bound} {found.value:.5g} ({rating})")
    if found.reason:
        print(f"{found.reason[0].upper()}{found.reason[1:]}.")
    for name, text in (
        ("outside_range", "Outside the validated range"),
        ("not_modelled", "Not modelled"),
    ):
        if found.rating[name]:
            tell(f"{text}: {', '.join(found.rating[name])}.")


@commands.command()
def best(
    max_kbps: Annotated[float | None, typer.Option(min=0, help="Budget, with IP headers.")] = None,
    codecs: Annotated[str, typer.Option(help="Only these, with commas between.")] = "",
    profile: ProfileName = None,
    settings: Settings = None,
    json: Json = False,
) -> None:
    """Rank the codecs for a link, each with its best packet time and jitter buffer."""
    from callbench.analysis.planning import choices

    names = codecs.replace(",", " ").split()
    ranked = choices.best(
        _profile(profile, settings), max_kbps=max_kbps, codecs=names, track=on_stderr
    )
    reason = None if ranked else "no codec fits the budget and the link's rate"
    if json:
        print_json({"value": ranked[0] if ranked else None, "reason": reason, "ranking": ranked})
    elif ranked:
        shown = [choice | {"derived": " ".join(choice["derived"]) or None} for choice in ranked]
        print_table(list(shown[0]), [list(choice.values()) for choice in shown])
    else:
        print("No codec fits the budget and the link's rate.")


@commands.command()
def table(
    file: Annotated[Path, typer.Argument(help="CSV or xlsx, one link a row.")],
    out: Annotated[Path | None, typer.Option(help="A .csv, .xlsx or .parquet file.")] = None,
    profile: ProfileName = None,
    settings: Settings = None,
    json: Json = False,
) -> None:
    """Add R, MOS and category to a table of links."""
    from callbench.analysis.planning.links import rate_links
    from callbench.core.outputs import check_output
    from callbench.core.table_out import records_of

    base = _profile(profile, settings)
    if out:
        check_output(out, "table", file, *base.files)
    links, columns, used = rate_links(file, base)
    tell(f"Read {', '.join(f'{heading} as {key}' for heading, key in used.items())}.")
    if unused := [heading for heading in links.headings if heading and heading not in used]:
        tell(f"Only passed through: {', '.join(unused)}.")
    if out:
        links.write_beside(out, columns)
    if json:
        print_json(records_of(columns))
    elif out:
        print(f"{len(links.rows):,} rows: {out}")
    else:
        _print_columns(columns, [*islice(columns, list(columns).index("r")), *_VERDICT])


_VERDICT = ("r", "mos", "category", "scale", "mouth_to_ear_ms", "ppl", "not_modelled")


def _profile(
    name: str | None, settings: Sequence[str] | None, varied: Sequence[str] = ()
) -> "Profile":
    from callbench.core.documents import parse_settings
    from callbench.profiles.loading import load_profile

    for setting, each in product(settings or (), varied):
        fixed, key = (text.partition("=")[0].strip().lower() for text in (setting, each))
        if fixed.endswith(f".{key}"):
            raise InputError(
                f"--set {setting}: {key} varies in both directions; "
                "vary one of them instead, with a_to_b. or b_to_a. before its key."
            )
    return load_profile(name, parse_settings(settings or ()))


def _print_columns(columns: Mapping[str, "Column"], shown: Sequence[str]) -> None:
    from callbench.core.table_out import rows_of

    rows = list(islice(rows_of({key: columns[key] for key in shown}), _MOST_PRINTED + 1))
    print_table(shown, rows[:_MOST_PRINTED])
    if len(rows) > _MOST_PRINTED:
        tell(f"These are the first {_MOST_PRINTED} rows; --out FILE writes them all.")
