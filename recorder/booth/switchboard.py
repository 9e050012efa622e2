"""The one clock, which moves sound between the seats, and the call that is up."""

import asyncio
import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Literal

from callbench.core.audio import Samples
from callbench.core.errors import RigError
from callbench.core.places import CALLS
from callbench.recorder.booth.audio.timing import BLOCK, RATE
from callbench.recorder.booth.audio.way import Fitting
from callbench.recorder.booth.ledger import Ledger
from callbench.recorder.booth.schedule import Slot, call_bytes
from callbench.recorder.booth.seat import Seat
from callbench.recorder.booth.take import Take
from callbench.recorder.records import Call
from callbench.testbed.live import LiveBackend, LiveCall

_LONGEST_STALL = 2 * RATE
_MOST_GAPS_PCT = 2


class CutOffError(RigError):
    """A booth or the operator ended a call early. The rig itself is sound."""


@dataclass
class Attempt:
    slot: Slot
    phase: Literal["connecting", "call", "saving"] = "connecting"
    take: Take | None = None
    call: LiveCall | None = None
    error: Exception | None = None
    over: asyncio.Event = field(default_factory=asyncio.Event)

    def end(self, error: Exception | None = None) -> None:
        """Once all of a call has been spoken, nothing can cut it off."""
        if not self.over.is_set():
            self.error, self.call = error, None
            self.phase = "connecting" if error else "saving"
            self.over.set()


class Switchboard:
    def __init__(self, ledger: Ledger, backend: LiveBackend) -> None:
        self._ledger, self._backend = ledger, backend
        self.seats = Seat("a"), Seat("b")
        self.attempt: Attempt | None = None
        self.sample = 0
        self._zero_s = time.monotonic()

    def now(self) -> float:
        return (time.monotonic() - self._zero_s) * RATE

    async def run(self) -> None:
        while True:
            await asyncio.sleep((self.sample + BLOCK - self.now()) / RATE)
            if self.now() - self.sample > _LONGEST_STALL:
                self.sample = int(self.now()) - BLOCK
                if self.attempt and self.attempt.call:
                    self.cut_off("the server stood still")
            self.tick()

    def tick(self) -> None:
        """Move one block."""
        mics = [seat.microphone(self.sample) for seat in self.seats]
        for seat, ear in zip(self.seats, self._ears(mics), strict=True):
            seat.play(self.sample, ear)
        self.sample += BLOCK

    def cut_off(self, cause: str) -> None:
        if self.attempt:
            self.attempt.end(CutOffError(cause))

    async def place(self, attempt: Attempt, fittings: Sequence[Fitting]) -> Call:
        """Carry a call and list it, or raise and leave nothing of it."""
        ledger, slot = self._ledger, attempt.slot
        root, study = ledger.corpus.root, ledger.study
        if shutil.disk_usage(root).free < 2 * call_bytes(slot.profile, study.duration_s):
            raise RigError(f"the disk of {root} is full; make room")
        take = attempt.take = await asyncio.to_thread(Take, study, slot, fittings)
        phones = ExitStack()
        try:
            call = await asyncio.to_thread(phones.enter_context, self._backend.call(take.order))
            await self._talk(attempt, take, call)
            traffic = await asyncio.to_thread(call.finish)
        finally:
            await asyncio.to_thread(phones.close)
        talkers = [ledger.subjects[slot.pair, seat.side].pseudonym for seat in self.seats]
        try:
            record = await asyncio.to_thread(take.store, root, self._backend, traffic, talkers)
            ledger.add(record)
        except Exception:
            shutil.rmtree(root / CALLS / take.id, ignore_errors=True)
            raise
        return record

    async def _talk(self, attempt: Attempt, take: Take, call: LiveCall) -> None:
        headsets, blocks = [(seat, seat.headset) for seat in self.seats], take.blocks_left
        for seat, headset in headsets:
            seat.mic_meter.expect_speech()
            if headset:
                headset.gaps = 0
            if seat.side not in self._ledger.notes.output_db:
                take.warnings[f"{seat.name} was not calibrated."] = None
        if not attempt.over.is_set():
            attempt.phase, attempt.call = "call", call
        await attempt.over.wait()
        if attempt.error:
            raise attempt.error
        for seat, headset in headsets:
            if headset and (gaps_pct := 50 * headset.gaps / blocks) > _MOST_GAPS_PCT:
                take.warnings[f"{gaps_pct:.0f}% of {seat.name}'s sound came too late."] = None

    def _ears(self, mics: Sequence[Samples]) -> Sequence[Samples]:
        attempt = self.attempt
        if attempt and attempt.call and attempt.take:
            try:
                ears = attempt.take.block(attempt.call, mics, self._watch(attempt.take))
            except Exception as error:
                attempt.end(error)
            else:
                if not attempt.take.blocks_left:
                    attempt.end()
                return ears
        return [seat.between_calls(mic) for seat, mic in zip(self.seats, mics, strict=True)]

    def _watch(self, take: Take) -> list[float]:
        """Note what is wrong with the microphones, and return the booths' delays."""
        loops_ms = []
        for seat in self.seats:
            if (loop_ms := seat.loop_ms(self.sample)) is None or not seat.ready:
                raise CutOffError(f"{seat.name} lost its connection")
            if fault := seat.mic_meter.fault(in_call=True):
                take.warnings[f"{seat.name}'s microphone was {fault}."] = None
            loops_ms.append(loop_ms)
        return loops_ms
