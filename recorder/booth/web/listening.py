"""The pages of a listening test. Each booth goes at its own pace."""

import asyncio
import time
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from callbench.core.audio import Samples
from callbench.recorder.booth.listening.panel import Panel, place
from callbench.recorder.booth.listening.plan import POINTS, Step
from callbench.recorder.booth.rest import Rest
from callbench.recorder.booth.roster import STILL_SEATED_S, Place
from callbench.recorder.booth.web.desk import (
    SIDES,
    Calibrate,
    Decide,
    Desk,
    Message,
    RefusedError,
    View,
)
from callbench.recorder.records import Side


class Cast(Message):
    do: Literal["vote"]
    listener: int
    step: int = Field(ge=0)
    """Both as the page saw them, so that a second click cannot answer the next question."""
    vote: int


class SeatListener(Message):
    do: Literal["seat"]
    side: Side
    listener: int | None


class EndBreak(Message):
    do: Literal["resume"]
    side: Side


class ListeningDesk(Desk):
    kind = "listeners"
    booth_messages = TypeAdapter(Annotated[Decide | Cast, Field(discriminator="do")])
    operator_messages = TypeAdapter(
        Annotated[Calibrate | SeatListener | EndBreak, Field(discriminator="do")]
    )

    def __init__(self, panel: Panel) -> None:
        super().__init__(panel)
        self._panel = panel
        self._rests = {side: Rest(panel.test.breaks) for side in SIDES}
        notes = panel.notes
        left = notes.listeners if time.time() - notes.seated_at < STILL_SEATED_S else {}
        panel.note(listeners={side: who for side, who in left.items() if not panel.withdrawn(who)})

    def wording(self) -> View:
        return super().wording() | {"method": self._panel.test.method}

    async def run(self) -> None:
        await asyncio.Future()

    def _listener(self, side: Side) -> int | None:
        return self._panel.notes.listeners.get(side)

    def _step(self, side: Side) -> Step | None:
        return self._panel.step(listener) if (listener := self._listener(side)) else None

    def _place(self, side: Side) -> Place | None:
        return place(listener) if (listener := self._listener(side)) else None

    def _screen(self, side: Side) -> str:
        if not self._step(side):
            return "done"
        return "rest" if self._rests[side].seconds_left else "trial"

    def _booth_view(self, side: Side, screen: str) -> View:
        if screen == "rest":
            return {"seconds": self._rests[side].seconds_left}
        listener, step = self._listener(side), self._step(side)
        if screen != "trial" or not (listener and step):
            return {}
        steps = self._panel.steps(listener)
        part = [other.trial for other in steps if other.practice == step.practice]
        return {
            "listener": listener,
            "step": self._panel.voted(listener),
            "scale": step.scale,
            "points": POINTS[step.scale],
            "counting": "practice_sample_number" if step.practice else "sample_number",
            "number": step.trial - part[0] + 1,
            "total": part[-1] - part[0] + 1,
        }

    def _operator_view(self) -> View:
        panel, total = self._panel, len(self._panel.steps(1))
        playing = {side: self._step(side) for side in SIDES}
        return {
            "method": panel.test.method,
            "seated": panel.notes.listeners,
            "files": {side: step and step.stimulus.file for side, step in playing.items()},
            "warnings": [],
            "listeners": [
                {
                    "listener": listener,
                    "code": panel.code(place(listener)),
                    "total": total,
                    "voted": panel.voted(listener),
                    "withdrawn": panel.withdrawn(listener),
                }
                for listener in range(1, panel.test.listeners + 1)
            ],
        }

    def _booth_acts(self, side: Side, message: Cast) -> None:
        panel, listener, step = self._panel, self._listener(side), self._step(side)
        if listener == message.listener and message.step < panel.voted(listener):
            return
        open_ = listener == message.listener and message.step == panel.voted(listener)
        if not (open_ and listener and step) or self.screen(side) != "trial":
            raise RefusedError("That question is not open.")
        if not 1 <= message.vote <= POINTS[step.scale]:
            raise RefusedError(f"The vote must be 1 to {POINTS[step.scale]}.")
        panel.note(seated_at=time.time())
        panel.vote(listener, step, message.vote)
        if (following := self._step(side)) and following.trial != step.trial:
            self._rests[side].before(following.stimulus.seconds)

    def _operator_acts(self, message: SeatListener | EndBreak) -> None:
        panel, side = self._panel, message.side
        if isinstance(message, EndBreak):
            self._rests[side].end()
            return
        seated = {other: who for other, who in panel.notes.listeners.items() if other != side}
        if (listener := message.listener) is not None:
            if not (1 <= listener <= panel.test.listeners and panel.step(listener)):
                raise RefusedError(f"Listener {listener} has nothing left to hear.")
            if listener in seated.values():
                raise RefusedError(f"Listener {listener} is in the other booth.")
            seated[side] = listener
        panel.note(listeners=seated, seated_at=time.time())
        self._rests[side] = Rest(panel.test.breaks)
        self.declined.discard(side)

    def _sound(self, side: Side) -> Samples:
        if self.screen(side) != "trial" or not (step := self._step(side)):
            raise RefusedError("There is nothing to hear now.")
        return self._panel.sound(step, side)

    def _make_way(self, side: Side) -> None:
        """A question that is cut short is asked again."""
