"""The command that measures the simulated channel."""

from pathlib import Path
from typing import Annotated

import typer

from callbench.cli.options import Json, ProfileName, Seed, Settings, print_json, print_table, tell

commands = typer.Typer()

_VERDICTS = {True: "ok", False: "OUT OF TOLERANCE", None: None}


@commands.command()
def calibrate(
    profile: ProfileName = None,
    settings: Settings = None,
    direction: Annotated[str, typer.Option(help="a_to_b or b_to_a.")] = "a_to_b",
    rate: Annotated[
        int | None,
        typer.Option(help="Sample rate of the test signals.", show_default="16000, or the line's"),
    ] = None,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="Plot to this PNG, SVG or PDF file.")] = None,
    json: Json = False,
) -> None:
    """Measure a profile's simulated channel with test signals: requested against measured."""
    from callbench.analysis.calibration import meters
    from callbench.core.documents import parse_settings
    from callbench.core.outputs import check_output
    from callbench.profiles.loading import load_profile

    if out:
        check_output(out, "picture")
    loaded = load_profile(profile, parse_settings(settings or ()))
    found = meters.calibrate(loaded, direction=direction, rate=rate, seed=seed)
    if out:
        from callbench.analysis.calibration.plot import write_plot

        write_plot(found, out)
    if json:
        print_json(found.document())
    else:
        rows = [
            [r.name, r.unit]
            + [None if n is None else f"{n:z.2f}" for n in (r.requested, r.measured, r.error)]
            + [f"{r.tolerance:.3g}", _VERDICTS[r.passes] or r.reason]
            for r in found.readings.values()
        ]
        header = ["quantity", "unit", "requested", "measured", "error", "tolerance", "verdict"]
        print_table(header, rows)
        for note in found.notes:
            tell(note)
    if not found.passes:
        raise typer.Exit(1)
