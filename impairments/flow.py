"""A connection's packets through the link's model, into a jitter buffer of fixed size."""

import math
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from callbench.impairments.codecs.table import find_codec
from callbench.impairments.link.model import LinkModel
from callbench.impairments.link.spec import LinkSpec
from callbench.impairments.packets import HEADER_BYTES
from callbench.profiles.network import Network
from callbench.profiles.schema import Connection

_SETTLING_MS = 2000
"""The buffer settles this often, on the median delay."""

Fates = tuple[NDArray[np.float64], NDArray[np.bool_]]
"""Each packet's delay in ms, NaN if it is lost, and whether it goes unplayed."""


def settled_ms(delay_ms: NDArray[np.float64], packet_ms: float) -> NDArray[np.float64]:
    """For each packet, the median delay of its stretch. Lost packets are NaN."""
    stretch = min(max(int(_SETTLING_MS // packet_ms), 1), len(delay_ms))
    padded = np.append(delay_ms, np.full(-len(delay_ms) % stretch, np.nan))
    rows = np.sort(padded.reshape(-1, stretch))
    came, each = stretch - np.isnan(rows).sum(axis=1), np.arange(len(rows))
    median_ms = (rows[each, (came - 1) // 2] + rows[each, came // 2]) / 2
    return np.repeat(median_ms, stretch)[: len(delay_ms)]


def unplayed(
    delay_ms: NDArray[np.float64], packet_ms: float, buffer_ms: float
) -> NDArray[np.bool_]:
    """Which packets are lost, or later than the buffer allows."""
    return np.asarray(~(delay_ms <= settled_ms(delay_ms, packet_ms) + buffer_ms))


class Flow(NamedTuple):
    """All of a connection that decides its packets' fates."""

    network: Network
    packet_ms: int
    packet_bytes: int
    buffer_ms: int

    @classmethod
    def of(cls, connection: Connection) -> "Flow":
        codec, phone = find_codec(connection.codec), connection.phone
        packet_ms = codec.packet_ms(phone.packet_ms)
        size = HEADER_BYTES + math.ceil(codec.kbps * packet_ms / 8)
        return cls(connection.network, packet_ms, size, phone.jitter_buffer_ms)

    def sending_ms(self, spec: LinkSpec) -> float:
        return 8 * self.packet_bytes / spec.rate_kbit_s if spec.rate_kbit_s else 0

    def is_steady(self, spec: LinkSpec) -> bool:
        """Whether every packet's delay is a draw of its own from one distribution."""
        return not (
            spec.changes
            or spec.trace
            or self.sending_ms(spec) > self.packet_ms
            or (spec.keep_order and np.any(spec.jitter_ms))
            or (spec.duplicate_pct and (np.any(spec.jitter_ms) or spec.rate_kbit_s))
        )

    def fates(self, model: LinkModel) -> Iterator[Fates]:
        """Stretch after stretch of a call without end."""
        times_s = (time_ms / 1000 for time_ms in count(0, self.packet_ms))
        while True:
            delay_ms = 1000 * np.array(
                [
                    min(model.departures(time_s, self.packet_bytes), default=math.nan) - time_s
                    for time_s in islice(times_s, self._stretch)
                ]
            )
            yield delay_ms, unplayed(delay_ms, self.packet_ms, self.buffer_ms)

    def call(self, spec: LinkSpec, duration_s: float) -> Fates:
        packets = math.ceil(1000 * duration_s / self.packet_ms)
        stretches = islice(self.fates(LinkModel(spec)), math.ceil(packets / self._stretch))
        delay_ms, missing = (np.concatenate(part) for part in zip(*stretches, strict=True))
        return delay_ms[:packets], missing[:packets]

    @property
    def _stretch(self) -> int:
        return _SETTLING_MS // self.packet_ms
