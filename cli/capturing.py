"""The command that reads packet captures."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from callbench.cli.options import Json, ProfileName, Settings, print_json, print_table, tell
from callbench.core.errors import InputError
from callbench.core.progress import on_stderr

if TYPE_CHECKING:
    from callbench.analysis.capture.reading import RatedStream

commands = typer.Typer()

_COLUMNS = {
    "src": "from",
    "dst": "to",
    "codec": "codec",
    "packets": "packets",
    "lost": "lost",
    "late_pct": "late %",
    "reordered": "reordered",
    "duplicates": "duplicates",
    "burst_ratio": "BurstR",
    "jitter_max_ms": "max jitter ms",
    "queueing_ms": "queueing ms",
    "rated_as": "rated as",
    "r": "R",
    "mos": "MOS",
    "scale": "scale",
}


@commands.command()
def capture(
    file: Annotated[Path, typer.Argument(help="A pcap or pcapng file.")],
    profile: ProfileName = None,
    settings: Settings = None,
    payload: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE=CODEC", help="The codec of a payload type that no SDP names."),
    ] = None,
    stream: Annotated[
        str | None, typer.Option(help="Only this one: its number in the list, or its SSRC.")
    ] = None,
    audio: Annotated[Path | None, typer.Option(help="Decode the stream to this file.")] = None,
    trace: Annotated[Path | None, typer.Option(help="Write its packets' fates as CSV.")] = None,
    save_profile: Annotated[Path | None, typer.Option(help="Write a profile like it.")] = None,
    json: Json = False,
) -> None:
    """Measure and rate the RTP streams of a capture."""
    from callbench.analysis.capture import exports
    from callbench.analysis.capture.audio import write_audio
    from callbench.analysis.capture.reading import read_capture
    from callbench.core.documents import parse_settings
    from callbench.core.outputs import Kind, check_output
    from callbench.profiles.loading import load_profile

    assumed = load_profile(profile, parse_settings(settings or ()))
    found = read_capture(file, assumed, dict(map(_payload, payload or ())), on_stderr)
    chosen = {n: each for n, each in enumerate(found.streams, 1) if _is(stream, n, each)}
    if stream and not chosen:
        raise InputError(f"{file}: has no stream {stream}; leave out --stream to list them.")
    wanted: dict[Kind, Path | None] = {"audio": audio, "table": trace, "yaml": save_profile}
    outs = {kind: out for kind, out in wanted.items() if out}
    if outs and len(chosen) != 1:
        raise InputError(f"{file}: has {len(chosen)} such streams; give one's --stream number.")
    if len({out.resolve() for out in outs.values()}) < len(outs):
        raise InputError("--audio, --trace and --save-profile each need a file of their own.")
    for kind, out in outs.items():
        check_output(out, kind, file, profile, *assumed.files)
    writers = {"audio": write_audio, "table": exports.write_trace, "yaml": exports.write_profile}
    for kind, out in outs.items():
        writers[kind](next(iter(chosen.values())), out)
    records = [{"number": number, **each.record()} for number, each in chosen.items()]
    if json:
        about = {"assumed": found.assumed, "truncated": found.truncated, "notes": found.notes}
        print_json({"streams": records, **about})
    else:
        rows = [[r["number"], f"{r['ssrc']:#010x}", *map(r.get, _COLUMNS)] for r in records]
        print_table(["", "SSRC", *_COLUMNS.values()], rows)
        for record in (record for record in records if record["r"] is None):
            print(f"No rating for {record['number']}: {record['unknown']['r']}.")
        print(
            "One capture does not show one-way delay. R assumes network.delay_ms={delay_ms:g} "
            "for the quickest packet, and "
            "phone.jitter_buffer_ms={jitter_buffer_ms}; --set changes them.".format(**found.assumed)
            if records
            else "The capture holds no RTP stream."
        )
    for note in found.notes:
        tell(f"{file}: {note}")


def _payload(text: str) -> tuple[int, str]:
    number, _, name = text.partition("=")
    if not (number.isdecimal() and int(number) < 128 and name):
        raise InputError(f"--payload {text}: write TYPE=CODEC, as in 111=opus.")
    return int(number), name


def _is(wanted: str | None, number: int, rated: "RatedStream") -> bool:
    ssrc = rated.stream.ssrc
    return wanted is None or wanted.lower() in (str(number), str(ssrc), hex(ssrc), f"{ssrc:#010x}")
