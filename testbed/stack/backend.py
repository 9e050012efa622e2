"""The `docker` backend: real calls through Asterisk and two Linphones."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from callbench.core.audio import resample, to_pcm16
from callbench.core.errors import InputError, RigError
from callbench.testbed.agent.conductor import conduct
from callbench.testbed.agent.trunk import Trunk
from callbench.testbed.agent.wire import CallError
from callbench.testbed.backend import Carried, Order, PbxError, SpoiledError
from callbench.testbed.stack.carrying import check_talker, proven
from callbench.testbed.stack.codecs import wire_format
from callbench.testbed.stack.engine import engine_faults, open_engine
from callbench.testbed.stack.lease import ready_stack
from callbench.testbed.stack.pbx import Pbx, complaints
from callbench.testbed.stack.project import Stack
from callbench.testbed.stack.starts import Starts

MOST_LANES = 100
_LANES_PER_CORE = 13
_BYTES_PER_LANE = 200 << 20


@contextmanager
def docker_backend(pbx: Pbx | None = None) -> Iterator["DockerBackend"]:
    """Use the stack that is running, or bring one up for the length of the block."""
    with (
        open_engine() as engine,
        ready_stack(engine, pbx.start if pbx else None) as stack,
        stack.trunks() as trunks,
    ):
        yield DockerBackend(stack, trunks, pbx)


class DockerBackend:
    """Any number of threads may carry calls at once; each call gets a lane of its own."""

    def __init__(self, stack: Stack, trunks: list[Trunk], pbx: Pbx | None) -> None:
        self._stack, self._trunks, self._pbx = stack, trunks, pbx
        description, machine = stack.describe(), stack.engine.info()
        self.link: str = description["link"]
        self._versions: dict[str, str] = description["versions"]
        if pbx:
            self._versions["pbx"] = pbx.digest
        cores, by_memory = machine["NCPU"], machine["MemTotal"] // _BYTES_PER_LANE
        self.lanes: int = max(min(_LANES_PER_CORE * cores, by_memory, MOST_LANES), 1)
        """How many calls the engine's machine should carry at once."""
        self._ready_at = time.time()
        self._starts = Starts(cores)

    def versions(self) -> dict[str, str]:
        return self._versions

    def carry(self, order: Order) -> tuple[Carried, Carried]:
        """Raises SpoiledError, PbxError or InputError for one call; any other RigError for all."""
        wire = wire_format(order.codec, order.rate, order.packet_ms, order.jitter_buffer_ms)
        lines = [
            to_pcm16(resample(x, order.rate, wire.settings.rate)).tobytes() for x in order.lines
        ]
        try:
            with self._trunks[0].line() as a, self._trunks[1].line() as b:
                both = conduct((a, b), wire.settings, lines, order.links, self._starts.turn())
            with engine_faults():
                # Asterisk may have died too near a call's end for the phones to notice.
                self._stack.whole()
        except RigError as error:
            fault = self._blame(error)
            sip = any(link.sip for link in order.links)
            if sip and isinstance(error, CallError) and isinstance(fault, SpoiledError):
                # The stack has just proved itself, and the same seed would lose the same messages.
                raise InputError(
                    "network.sip is set, and the link let no call through "
                    f"({str(error).rstrip('.')}); lower its loss or delay, or remove network.sip."
                ) from error
            raise fault from error
        try:
            for heard in both:
                check_talker(heard, order, wire)
            a_to_b, b_to_a = (
                proven(heard, order, way, wire, not self._pbx) for way, heard in enumerate(both)
            )
        except CallError as error:
            raise self._blame(error) from error
        return a_to_b, b_to_a

    def _blame(self, error: RigError) -> RigError | PbxError:
        with engine_faults():
            if self._pbx and self._stack.stopped() == ["asterisk"]:
                return PbxError("the PBX under test stopped.")
            self._stack.whole()
        # The engine may list a killed phone as running for a moment longer.
        if any(trunk.is_lost for trunk in self._trunks):
            return RigError(str(error))
        if not self._pbx:
            self._stack.prove()  # Placing more calls on a broken stack would only waste time.
        elif isinstance(error, CallError):
            with engine_faults():
                return PbxError(f"{error}{complaints(self._stack, self._ready_at)}")
        return SpoiledError(str(error))
