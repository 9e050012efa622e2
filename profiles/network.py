"""A profile's `network` section."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from callbench.core.documents import Section, Word, located

DAY_S = 86_400
FASTEST_KBIT_S = 10_000_000
_MOST_PERIODIC = 10

Distribution = Annotated[Literal["normal", "uniform", "pareto", "paretonormal"], Word]


def _rate(kbit_s: float | None) -> float | None:
    if kbit_s and kbit_s < 1:
        raise ValueError("it must be at least 1, or 0 for no limit")
    return kbit_s


class Outage(Section):
    at_s: float = Field(ge=0, le=DAY_S, description="Start, from the beginning of the call")
    for_s: float = Field(gt=0, le=DAY_S, description="Length")
    every_s: float | None = Field(None, ge=0.5, le=DAY_S, description="From one start to the next")

    def starts_s(self, duration_s: float) -> Iterator[float]:
        period_s = self.every_s or DAY_S
        repeats = math.ceil((min(duration_s, DAY_S) - self.at_s) / period_s)
        return (self.at_s + repeat * period_s for repeat in range(repeats))

    @model_validator(mode="after")
    def _ends_before_it_repeats(self) -> Self:
        if self.every_s and self.every_s <= self.for_s:
            raise ValueError("every_s must be longer than for_s, or the link never comes back")
        return self


class GilbertElliott(Section):
    """Each packet's chances, in the order of netem's `gemodel p r 1-h 1-k`."""

    to_bad_pct: float = Field(ge=0.0001, le=100, description="From the good state to the bad")
    to_good_pct: float = Field(ge=0.0001, le=100, description="From the bad state to the good")
    bad_loss_pct: float = Field(100, ge=0, le=100, description="Loss in the bad state")
    good_loss_pct: float = Field(0, ge=0, le=100, description="Loss in the good state")


class Change(Section):
    """New values from `at_s` on. Whatever it leaves out stays as it was."""

    at_s: float = Field(gt=0, le=DAY_S, description="From the beginning of the call")
    delay_ms: float | None = Field(None, ge=0, le=5000)
    jitter_ms: float | None = Field(None, ge=0, le=1000)
    loss_pct: float | None = Field(None, ge=0, le=100)
    burst_ratio: float | None = Field(None, ge=1, le=100)
    gilbert_elliott: GilbertElliott | None = None
    duplicate_pct: float | None = Field(None, ge=0, le=100)
    rate_kbit_s: float | None = Field(None, ge=0, le=FASTEST_KBIT_S)
    queue_packets: int | None = Field(None, ge=0, le=100_000)

    _usable_rate = field_validator("rate_kbit_s")(_rate)

    @model_serializer(mode="wrap")
    def _only_what_changes(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value is not None}


class Network(Section):
    """The packet link, one way."""

    delay_ms: float = Field(0, ge=0, le=5000, description="Mean delay")
    jitter_ms: float = Field(0, ge=0, le=1000, description="Standard deviation of the delay")
    distribution: Distribution = Field("normal", description="The shape of the jitter")
    keep_order: bool = Field(False, description="Hold packets back so that none overtakes")
    loss_pct: float = Field(0, ge=0, le=100, description="Share of packets lost")
    burst_ratio: float = Field(1, ge=1, le=100, description="G.107's BurstR; 1 is random loss")
    gilbert_elliott: GilbertElliott | None = Field(None, description="In place of loss_pct")
    duplicate_pct: float = Field(0, ge=0, le=100, description="Share of packets that come twice")
    rate_kbit_s: float = Field(
        0, ge=0, le=FASTEST_KBIT_S, description="Of IP packets; 0 is no limit"
    )
    queue_packets: int = Field(0, ge=0, le=100_000, description="Room to wait for the rate")
    outages: tuple[Outage, ...] = Field((), max_length=1000, description="Spans of total loss")
    changes: tuple[Change, ...] = Field((), max_length=1000, description="New values in mid-call")
    trace: Annotated[str, AfterValidator(located)] | None = Field(
        None, description="A CSV file of delays and losses to replay"
    )
    hop: Annotated[Literal["last", "uplink"], Word] = Field(
        "last", description="After the PBX or before it"
    )
    sip: bool = Field(False, description="Impair SIP too")

    _usable_rate = field_validator("rate_kbit_s")(_rate)

    @property
    def events_s(self) -> list[float]:
        """When each outage first begins, and when each change comes."""
        return [outage.at_s for outage in self.outages] + [change.at_s for change in self.changes]

    def outage_spans(self, duration_s: float) -> tuple[tuple[float, float], ...]:
        """(start, length) of each outage within a call, overlapping ones joined."""
        spans: list[tuple[float, float]] = []
        for start, end in sorted(
            (start, min(start + outage.for_s, duration_s))
            for outage in self.outages
            for start in outage.starts_s(duration_s)
        ):
            if spans and start <= spans[-1][1]:
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            else:
                spans.append((start, end))
        return tuple((start, end - start) for start, end in spans)

    @field_validator("outages")
    @classmethod
    def _few_repeat(cls, outages: tuple[Outage, ...]) -> tuple[Outage, ...]:
        if sum(bool(outage.every_s) for outage in outages) > _MOST_PERIODIC:
            raise ValueError(f"at most {_MOST_PERIODIC} outages may have every_s")
        return outages

    @field_validator("changes")
    @classmethod
    def _in_order(cls, changes: tuple[Change, ...]) -> tuple[Change, ...]:
        ordered = tuple(sorted(changes, key=lambda change: change.at_s))
        for first, second in pairwise(ordered):
            if first.at_s == second.at_s:
                raise ValueError(f"two changes are at {first.at_s:g} s; join them into one")
        return ordered
