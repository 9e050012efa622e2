"""What every experiment's pages can do: consent and calibration. Subclasses add the rest."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import Any, ClassVar, Literal

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from callbench.core.audio import Samples
from callbench.core.errors import CallbenchError
from callbench.recorder.booth.audio import reference
from callbench.recorder.booth.forms import english
from callbench.recorder.booth.roster import Place, Roster
from callbench.recorder.records import Side

View = dict[str, Any]

SIDES: tuple[Side, Side] = ("a", "b")


class RefusedError(CallbenchError):
    """The request does not fit the moment."""


class Message(BaseModel):
    """Sending one twice is the same as sending it once."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Decide(Message):
    do: Literal["agree", "decline"]


class Calibrate(Message):
    do: Literal["calibrate"]
    side: Side
    playing: bool = False
    reading_dba: float | None = Field(None, ge=reference.LOWEST_DBA, le=reference.HIGHEST_DBA)


class Desk(ABC):
    """A booth learns nothing from it of the condition or of the other booth."""

    kind: ClassVar[str]
    """Names the script of the operator's page."""
    booth_messages: ClassVar[TypeAdapter[Any]]
    operator_messages: ClassVar[TypeAdapter[Any]]

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.pages = Counter[Side | None]()
        """How many are open for each booth, and for the operator."""
        self.fault: str | None = None
        """What a file or the disk did to the latest request."""
        self.declined: set[Side] = set()
        self._calibrating: set[Side] = set()

    def wording(self) -> View:
        experiment = self.roster.experiment
        return {
            "language": experiment.language,
            "texts": english() | experiment.texts,
            "consent": experiment.consent.model_dump(),
        }

    def screen(self, side: Side) -> str:
        if side in self._calibrating:
            return "calibration"
        if not (place := self._place(side)):
            return "idle"
        if not self.roster.has_consent(place):
            return "declined" if side in self.declined else "consent"
        return self._screen(side)

    def booth_view(self, side: Side) -> View:
        screen, code = self.screen(side), self.roster.code(self._place(side))
        return {"screen": screen, "side": side, "code": code} | self._booth_view(side, screen)

    def operator_view(self) -> View:
        view = self._operator_view()
        warnings = [self.fault, *view["warnings"], *map(self._warning, SIDES)]
        return view | {
            "study": self.roster.experiment.name,
            "readings": (reference.LOWEST_DBA, reference.HIGHEST_DBA),
            "booths": list(map(self._booth, SIDES)),
            "warnings": list(filter(None, warnings)),
        }

    def booth_acts(self, side: Side, message: Message) -> None:
        if not isinstance(message, Decide):
            self._booth_acts(side, message)
        elif self.screen(side) == "consent" and (place := self._place(side)):
            if message.do == "agree":
                self.roster.consent(place)
            else:
                self.declined.add(side)

    def operator_acts(self, message: Message) -> None:
        if not isinstance(message, Calibrate):
            self._operator_acts(message)
            return
        self._make_way(message.side)
        if message.reading_dba is not None:
            output_db = {message.side: reference.REFERENCE_DBA - message.reading_dba}
            self.roster.note(output_db=self.roster.notes.output_db | output_db)
        (self._calibrating.add if message.playing else self._calibrating.discard)(message.side)

    def sound(self, side: Side) -> Samples:
        """What a booth's present screen plays, or filters its microphone with."""
        return reference.reference_noise() if side in self._calibrating else self._sound(side)

    async def carry_audio(self, side: Side, request: web.Request) -> web.StreamResponse:
        raise web.HTTPNotFound

    @abstractmethod
    async def run(self) -> None:
        """Whatever goes on between requests."""

    @abstractmethod
    def _place(self, side: Side) -> Place | None:
        """Of whoever sits in a booth."""

    @abstractmethod
    def _screen(self, side: Side) -> str:
        """For a subject who has consented."""

    @abstractmethod
    def _booth_view(self, side: Side, screen: str) -> View: ...

    @abstractmethod
    def _operator_view(self) -> View: ...

    @abstractmethod
    def _booth_acts(self, side: Side, message: Any) -> None: ...

    @abstractmethod
    def _operator_acts(self, message: Any) -> None: ...

    @abstractmethod
    def _sound(self, side: Side) -> Samples: ...

    @abstractmethod
    def _make_way(self, side: Side) -> None:
        """For a calibration. Raises RefusedError if the booth cannot be spared."""

    def _booth(self, side: Side) -> View:
        return {
            "side": side,
            "code": self.roster.code(self._place(side)),
            "screen": self.screen(side) if self.pages[side] else "closed",
            "output_db": self.roster.notes.output_db.get(side),
            "playing": side in self._calibrating,
        }

    def _warning(self, side: Side) -> str | None:
        if side in self.declined:
            return f"The subject in Booth {side.upper()} declined to take part."
        if not self.pages[side] and self.screen(side) not in ("idle", "done"):
            return f"Booth {side.upper()}'s page is not open."
        return None
