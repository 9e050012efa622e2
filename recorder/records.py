"""What a corpus knows about a call and a rating."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from callbench.impairments.emodel.scales import ScaleName
from callbench.impairments.rtp.bursts import Bursts
from callbench.profiles.schema import Connection, DirectionName

Side = Literal["a", "b"]
Origin = Literal["human", "simulated", "imported"]

SPEAKS: dict[Side, DirectionName] = {"a": "a_to_b", "b": "b_to_a"}
HEARS: dict[Side, DirectionName] = {"a": "b_to_a", "b": "a_to_b"}

# A corpus may come from another lab, and must not name files outside itself.
CallId = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
File = Annotated[str, Field(pattern=r"^calls/\w[\w.-]*/\w[\w.-]*$")]

_OR_JSON = BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Measured(Record):
    """One direction's packets and audio. `unknown` gives the reason for each value that is None."""

    loss_pct: float
    """Packets that never arrived, outages included."""
    late_pct: float
    burst_ratio: float
    """Of the packets that were lost or late, as are `bursts`."""
    bursts: Bursts | None = None
    delay_ms: float | None
    jitter_ms: float | None
    mouth_to_ear_ms: float | None
    swell_ms: float = 0
    """How far the link's delay stood above its median for a twentieth of the call, if by more than
    the jitter buffer."""
    booth_ms: float | None = None
    """The part of `mouth_to_ear_ms` that the booths' browsers and buffers added."""
    packets: int
    lost: int
    unknown: dict[str, str] = {}


class Expected(Record):
    """The figures that `requested` implies for this call, to set beside `Measured`."""

    loss_pct: float
    """Random loss and outages together."""
    mouth_to_ear_ms: float
    r: float
    mos: float
    scale: ScaleName
    common_r: float
    common_mos: float


class Score(Record):
    """The E-model on measured values, for the listener of a direction."""

    r: float
    mos: float
    category: str
    scale: ScaleName
    common_r: float
    """With `common_mos`, on the fullband scale, where calls of any band compare."""
    common_mos: float
    outside_range: tuple[str, ...] = ()
    not_modelled: tuple[str, ...] = ()
    stand_ins: tuple[str, ...] = ()
    """Codecs that the call's audio has only as an MNRU of equal impairment."""


class Direction(Record):
    """Paths are relative to the corpus."""

    talker: str
    speech: int | None = None
    """A fingerprint of the recordings that a simulated talker drew on."""
    source: File | None
    """The dry speech. A person in a booth has none."""
    mic: File
    received: File
    ear: File | None = None
    """All that the listener's booth played, with their own sidetone and echo in it."""
    capture: File
    """The RTP packets as they left the link."""
    sent: File
    """The RTP packets as they entered it."""
    requested: Connection
    expected: Expected
    measured: Measured
    emodel: Score

    @property
    def files(self) -> dict[str, str]:
        fields = ("source", "mic", "received", "ear", "capture", "sent")
        return {field: name for field in fields if (name := getattr(self, field))}


class Sitting(Record):
    """A booth call's place in its study."""

    study: str
    pair: int
    round: int
    slot: str
    """Names the scheduled call. Every take of it has the same slot."""
    shapes_right: int = 0
    shapes_tried: int = 0
    warnings: tuple[str, ...] = ()


class Call(Record):
    id: CallId
    profile: str
    backend: str
    link: str
    seed: int
    duration_s: float
    placed_at: str
    simulated_talkers: bool
    """Recordings were played into the call; nobody spoke in it."""
    reaction: float | None = None
    """How strongly the simulated panel's voices reacted, if there was a panel."""
    spoiled: tuple[str, ...] = ()
    """Why each earlier attempt at this call was thrown away."""
    sitting: Sitting | None = None
    practice: bool = False
    rejected: str | None = None
    """Why this take does not count. Like a practice call, it never trains or tests a model."""
    erased: bool = False
    """A talker withdrew. The files are gone; the conditions stay, for the partner's rating."""
    versions: dict[str, str]
    a_to_b: Direction
    b_to_a: Direction
    checksums: dict[File, str] = {}
    """SHA-256 of each file."""

    @property
    def talkers(self) -> tuple[str, str]:
        return self.a_to_b.talker, self.b_to_a.talker

    @property
    def files(self) -> list[str]:
        return sorted({*self.checksums, *self.a_to_b.files.values(), *self.b_to_a.files.values()})

    @property
    def counts(self) -> bool:
        return not self.practice and self.rejected is None

    @property
    def symmetric(self) -> bool:
        """Whether both directions were asked for the same."""
        return self.a_to_b.requested == self.b_to_a.requested

    def direction(self, name: DirectionName) -> Direction:
        return self.a_to_b if name == "a_to_b" else self.b_to_a


class Rating(Record):
    """One side's verdict on a call, from 1 (bad) to 5 (excellent)."""

    call: str
    side: Side
    rater: str
    score: int
    origin: Origin
    fatigue: int | None = None
    """From 1 (fresh) to 5 (exhausted)."""
    answers: Annotated[dict[str, int | str], _OR_JSON] = {}
    """To the study's own questions, by their names."""


class Vote(Record):
    """One answer in a listening test."""

    listener: str
    """A subject's pseudonym."""
    study: str
    trial: int
    """The place of the file in that listener's order."""
    practice: bool
    condition: str
    file: str
    scale: str
    vote: int


class Consent(Record):
    version: str
    text: str
    given_at: str


class Subject(Record):
    """A person in a study. Calls name them as `talker`, and ratings as `rater`."""

    pseudonym: str
    """Drawn at random, so that it says nothing and is unique across labs."""
    study: str = ""
    """Empty for a campaign's talker, who has this record only once withdrawn or merged."""
    pair: int = 0
    side: Side = "a"
    consents: tuple[Consent, ...] = ()
    withdrawn: bool = False
    """Their pair is never scheduled again."""
    withdrawn_at: str | None = None
    enrolled_at: str | None = None
    """The time of the first consent, kept on withdrawal to tell them from a namesake."""
    first_pseudonym: str | None = None
    """In the corpus that recorded them, if a merge gave them another."""
    speech: int | None = None
    """A campaign's talker differs from a namesake in this, as in `Direction`."""

    @property
    def enrolment(self) -> str | None:
        return self.consents[0].given_at if self.consents else self.enrolled_at
