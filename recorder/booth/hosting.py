"""Open the booths for an experiment. The web framework loads only then."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from callbench.core.errors import InputError
from callbench.core.extras import require
from callbench.core.files import safe_name
from callbench.core.progress import Tracker, silent
from callbench.recorder.booth.conductor import Conductor
from callbench.recorder.booth.ledger import Ledger
from callbench.recorder.booth.listening.panel import Panel
from callbench.recorder.booth.listening.plan import Plan
from callbench.recorder.booth.study import Study, load_study
from callbench.recorder.corpus import Corpus
from callbench.testbed.live import LiveBackend
from callbench.testbed.twin.live import LiveTwin

if TYPE_CHECKING:
    from callbench.recorder.booth.web.desk import Desk


@dataclass(frozen=True)
class Host:
    """Where the pages are served."""

    port: int = 8750
    lan: str | None = None
    """An address of this machine, for HTTPS. Without one, only this machine is served."""
    certificate: Path | str | None = None
    """A key and a certificate in one PEM file. Without one, callbench makes its own."""
    announce: Callable[[dict[str, str]], None] = print
    """Gets each role's secret link and, on a LAN, the certificate's `sha256`."""


def run_study(
    study: Path | str,
    out: Path | str,
    host: Host | None = None,
    changes: Mapping[str, Any] | None = None,
) -> None:
    """Serve a study's booths until interrupted. The same call resumes it."""
    loaded = load_study(Path(study), changes)
    with _opened(Path(out), host or Host()) as (corpus, serve):
        from callbench.recorder.booth.web.calls import CallDesk

        ledger = Ledger(corpus, loaded)
        with _backend(loaded) as backend:
            serve(CallDesk(Conductor(ledger, backend)))


def run_listening_test(
    test: Path | str,
    out: Path | str,
    host: Host | None = None,
    changes: Mapping[str, Any] | None = None,
    track: Tracker = silent,
) -> None:
    """Serve a listening test's booths until interrupted. The same call resumes it."""
    plan = Plan(Path(test), changes, track)
    with _opened(Path(out), host or Host()) as (corpus, serve):
        from callbench.recorder.booth.web.listening import ListeningDesk

        serve(ListeningDesk(Panel(corpus, plan)))


@contextmanager
def _opened(out: Path, host: Host) -> Iterator[tuple[Corpus, Callable[["Desk"], None]]]:
    require("booth", "aiohttp", "trustme")
    from callbench.recorder.booth.web import access, serving

    if host.lan in ("0.0.0.0", "::", "") or (host.certificate and not host.lan):
        raise InputError("give --lan the address at which the booths reach this machine.")
    secrets = Path(typer.get_app_dir("callbench"), "booths", safe_name(str(out.resolve())))
    keys, tls, extra = access.keys(secrets), None, {}
    if host.lan:
        pem = Path(host.certificate or access.own_certificate(secrets, host.lan))
        tls, extra["sha256"] = access.tls(pem)

    def serve(desk: "Desk") -> None:
        address = host.lan or "127.0.0.1"
        serving.serve(desk, keys, address, host.port, tls, lambda to: host.announce(to | extra))

    with Corpus.recording(out) as corpus:
        yield corpus, serve


def _backend(study: Study) -> AbstractContextManager[LiveBackend]:
    if study.backend == "sim":
        return nullcontext(LiveTwin())
    from callbench.testbed.stack.live import docker_live

    return docker_live()
