"""Commands that answer from profiles alone."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from callbench.cli.options import Json, ProfileName, Settings, print_json, print_table, tell
from callbench.core.errors import InputError

commands = typer.Typer()

_VERDICT = ("r", "mos", "category", "scale")
_NOTES = {"outside_range": "outside validated range", "not_modelled": "not modelled"}


@commands.command()
def profiles(
    name: Annotated[str | None, typer.Argument(help="Show this preset or file in full.")] = None,
    settings: Settings = None,
    json: Json = False,
) -> None:
    """List the presets, or show one profile with all its values."""
    import yaml

    from callbench.core.documents import parse_settings
    from callbench.profiles.loading import load_profiles, preset_description, preset_names

    if name is None:
        header = ("name", "profiles", "description")
        rows = [(n, len(load_profiles(n)), preset_description(n)) for n in preset_names()]
        if json:
            print_json([dict(zip(header, row, strict=True)) for row in rows])
        else:
            print_table(header, rows)
        return
    found = [p.document() for p in load_profiles(name, parse_settings(settings or ()))]
    document = found[0] if len(found) == 1 else {"profiles": found}
    if json:
        print_json(document)
    else:
        print(yaml.safe_dump(document, sort_keys=False, allow_unicode=True), end="")


@commands.command()
def schema(kind: Literal["profile", "campaign", "study", "listening"], json: Json = True) -> None:
    """Print the JSON Schema of a kind of file, for an editor."""
    from callbench.recorder.schemas import json_schema

    print_json(json_schema(kind))


@commands.command()
def emodel(
    profile: ProfileName = None,
    settings: Settings = None,
    table: Annotated[
        Path | None, typer.Option(help="CSV or xlsx with G.107 symbols as columns.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write the rated table to this file.")] = None,
    scale: Annotated[
        str | None,
        typer.Option(help="For symbols without a profile: narrowband, wideband or fullband."),
    ] = None,
    json: Json = False,
) -> None:
    """Rate a connection with the E-model. Without a profile, G.107's defaults apply."""
    from callbench.core.documents import parse_settings
    from callbench.impairments.emodel import rating
    from callbench.impairments.emodel.parameters import split_settings

    symbols, changes = split_settings(parse_settings(settings or ()))
    if scale and (profile or changes):
        raise InputError("--scale: a profile's codec and band choose its scale; leave it out.")
    if out and not table:
        raise InputError("--out writes a rated table; give --table too.")
    scale, columns = scale or "narrowband", []
    if table:
        _rate_table(table, symbols, scale, profile, changes, out, json)
        return
    if profile or changes:
        from callbench.impairments.emodel.profiles import rate_profile
        from callbench.profiles.loading import load_profiles

        records = [rate_profile(each, **symbols) for each in load_profiles(profile, changes)]
        columns = ["profile"]
    else:
        records = list(rating.emodel(scale, **symbols).records())
    if json:
        print_json(records if len(records) > 1 else records[0])
    else:
        _print_verdicts(columns, records)


@commands.command()
def codecs(json: Json = False) -> None:
    """List the codecs, with their Ie and Bpl and where each value comes from."""
    from callbench.impairments.emodel.catalogue import catalogue

    records = catalogue()
    if json:
        print_json(records)
        return
    keys = ("name", "scale", "kbps", "ie", "ie_source", "bpl", "bpl_source", "concealment")
    rows = [
        [
            *(f"{value:g}" if isinstance(value := record[key], float) else value for key in keys),
            "no" if record["missing"] else "as an MNRU" if record["stand_in"] else "yes",
        ]
        for record in records
    ]
    header = ("codec", "scale", "kbit/s", "Ie", "from", "Bpl", "from", "concealment", "available")
    print_table(header, rows)
    for remedy in dict.fromkeys(record["missing"] for record in records if record["missing"]):
        names = [record["name"] for record in records if record["missing"] == remedy]
        tell(f"{', '.join(names)}: {remedy}")


def _rate_table(
    path: Path,
    symbols: dict[str, float],
    scale: str,
    profile: str | None,
    changes: dict[str, Any],
    out: Path | None,
    json: bool,
) -> None:
    from callbench.core.outputs import check_output
    from callbench.impairments.emodel.tables import rate_table

    inputs: list[str] = []
    if profile or changes:
        from callbench.impairments.emodel.profiles import planned
        from callbench.profiles.loading import load_profile

        scale, base = planned(loaded := load_profile(profile, changes))
        symbols, inputs = base | symbols, loaded.files
    if out:
        check_output(out, "table", path, *inputs)
    rated = rate_table(path, symbols, scale)
    if out:
        rated.write(out)
    if rated.passed_through:
        tell(f"Not G.107 symbols, so only passed through: {', '.join(rated.passed_through)}.")
    if json:
        print_json(list(rated.records()))
    elif not out:
        records = list(rated.records())
        own = (key for key in (records[0] if records else ()) if key in rated.table.headings)
        _print_verdicts([key for key in own if key not in _VERDICT], records)


def _print_verdicts(columns: list[str], records: list[dict[str, Any]]) -> None:
    mixed = len({record["scale"] for record in records}) > 1
    keys = [*columns, *_VERDICT, *(["common_mos"] if mixed else [])]
    rows = [
        [*(record[key] for key in keys), *(" ".join(record[key]) or None for key in _NOTES)]
        for record in records
    ]
    verdict = ["R", "MOS", "category", "scale", *(["fullband MOS"] if mixed else [])]
    print_table([*columns, *verdict, *_NOTES.values()], rows)
    for record in records:
        ways = (record[name] for name in ("a_to_b", "b_to_a") if isinstance(record.get(name), dict))
        for label in dict.fromkeys(label for way in ways for label in way["stand_ins"]):
            tell(f"{record['profile']}: in audio, {label}.")
