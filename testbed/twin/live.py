"""The twin for live calls. Its only clock is the count of blocks, so a stall leaves no trace.

A packet's fate does not depend on the speech in it. So link and jitter buffer are worked out for
the whole call beforehand, and only the codecs run as it goes on.
"""

from collections import deque
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from callbench.core.audio import Samples, fit
from callbench.impairments.channel.coding import stand_in_stages
from callbench.impairments.channel.stream import Queue, through
from callbench.impairments.codecs.concealment import Concealer
from callbench.impairments.codecs.table import find_codec
from callbench.impairments.packets import HEADER_BYTES, Packet
from callbench.testbed.live import BLOCK_MS, LiveCall, LiveOrder, Traffic
from callbench.testbed.twin.backend import LEAD_MS, Twin, modelled, rtp_stream
from callbench.testbed.twin.buffer import TICK_MS, release

_LONGEST_BACKLOG_MS = 60


class LiveTwin(Twin):
    def call(self, order: LiveOrder) -> AbstractContextManager[LiveCall]:
        return nullcontext(_Call(order))


class _Call:
    def __init__(self, order: LiveOrder) -> None:
        self._there, self._back = _Way(order, 0), _Way(order, 1)

    def exchange(self, lines: tuple[Samples, Samples]) -> tuple[Samples, Samples]:
        return self._there.carry(lines[0]), self._back.carry(lines[1])

    def finish(self) -> tuple[Traffic, Traffic]:
        return self._there.traffic(), self._back.traffic()


class _Way:
    def __init__(self, order: LiveOrder, side: int) -> None:
        self._side, self._seed = side, order.links[side].seed
        self._codec = codec = find_codec(order.codec, order.rate)
        self._packet_ms = packet_ms = codec.packet_ms(order.packet_ms)
        self._ms, self._size = order.rate // 1000, order.rate * packet_ms // 1000
        self._coder, self._stages = codec.coder(self._size), stand_in_stages(codec, self._seed)
        self._concealer = None if codec.conceals else Concealer(order.rate, self._ms)
        self._spoken, self._playing = Queue(), Queue()
        self._payloads: list[bytes] = []
        self._decoded_ms = 0

        departures, size = modelled(order.links[side]), round(codec.kbps * packet_ms / 8)
        self._arrivals = sorted(
            (at_s, number)
            for number in range(-LEAD_MS // packet_ms, int(1000 * order.duration_s / packet_ms) + 1)
            for at_s in departures((number + 1) * packet_ms / 1000, HEADER_BYTES + size)
        )
        self._due: deque[tuple[float, int]] = deque()
        self._late: list[int] = []
        if self._arrivals:
            times_s, numbers = np.transpose(self._arrivals)
            first_ms = 1000 * times_s[0]
            ticks = np.rint((1000 * times_s - first_ms) / TICK_MS).astype(np.int64)
            played = release(
                ticks, packet_ms * numbers, order.jitter_buffer_ms, codec.rtp.clock_rate
            )
            due = ((round(first_ms) + TICK_MS * t, int(numbers[n])) for t, n in played.played)
            self._due.extend((due_ms, number) for due_ms, number in due if number >= 0)
            self._late = sorted(int(numbers[n]) for n in played.late if numbers[n] >= 0)

    def carry(self, line: Samples) -> Samples:
        self._spoken.put(through(self._stages, line, False))
        if whole := len(self._spoken) // self._size:
            self._payloads += self._coder.encode(self._spoken.take(whole * self._size))
        while len(self._playing) < len(line):
            self._playing.put(self._next())
        return fit(self._playing.take(len(line)), len(line))

    def traffic(self) -> Traffic:
        stream = rtp_stream(self._codec, self._packet_ms, self._side, self._seed)
        datagrams = enumerate(stream.datagrams(self._payloads), 1)
        sent = [Packet(count * self._packet_ms / 1000, datagram) for count, datagram in datagrams]
        arrived = [
            Packet(at_s, sent[n].datagram) for at_s, n in self._arrivals if 0 <= n < len(sent)
        ]
        return Traffic(sent, arrived, [number for number in self._late if number < len(sent)])

    def _next(self) -> Samples:
        """The packet that is due, or a step of concealment. A long backlog is skipped."""
        due, payload = self._due, None
        while len(due) > 1 and due[1][0] < self._decoded_ms - _LONGEST_BACKLOG_MS:
            due.popleft()
        if due and due[0][0] <= self._decoded_ms and due[0][1] < len(self._payloads):
            payload = self._payloads[due.popleft()[1]]
        lost = payload is None
        if self._concealer and lost:
            speech = np.zeros(BLOCK_MS * self._ms, np.float32)
        else:
            speech = self._coder.decode([payload])
        length_ms = len(speech) // self._ms
        self._decoded_ms += length_ms or self._packet_ms
        return (
            self._concealer(speech, np.full(length_ms, lost), False) if self._concealer else speech
        )
