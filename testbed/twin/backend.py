"""Two phones and a link, with real codecs and real RTP packets but no sockets and no clock."""

from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter

import numpy as np

from callbench.core.audio import fit
from callbench.core.seeds import generator
from callbench.impairments.channel.coding import stand_in_stages
from callbench.impairments.channel.stream import through
from callbench.impairments.codecs.base import Codec
from callbench.impairments.codecs.table import find_codec
from callbench.impairments.link.model import LinkModel
from callbench.impairments.link.spec import LinkSpec
from callbench.impairments.packets import Packet
from callbench.impairments.rtp.datagrams import Stream
from callbench.testbed.backend import Carried, Order
from callbench.testbed.twin.receiver import Arrival, receive

Departures = Callable[[float, int], tuple[float, ...]]
"""A link, as `LinkModel.departures` is one."""

# Addresses that RFC 5737 sets aside for examples.
_PHONES = ("192.0.2.1", 7078), ("192.0.2.2", 7078)
LEAD_MS = 1000
"""As on the stack, silence flows before time zero, and the jitter buffer learns from it."""


class Twin:
    link = "model"

    def versions(self) -> dict[str, str]:
        return {}

    def carry(self, order: Order) -> tuple[Carried, Carried]:
        a_to_b, b_to_a = map(modelled, order.links)
        return carry_one_way(order, 0, a_to_b), carry_one_way(order, 1, b_to_a)


def modelled(link: LinkSpec) -> Departures:
    """As on the stack, jitter starts at time zero."""
    return LinkModel(replace(link, jitter_ms=0, changes=((0.0, link), *link.changes))).departures


def rtp_stream(codec: Codec, packet_ms: int, side: int, seed: int) -> Stream:
    ssrc, sequence, timestamp = generator(seed, "rtp").integers(1 << 32, size=3).tolist()
    ticks = codec.rtp.clock_rate * packet_ms // 1000
    near, far = _PHONES[side], _PHONES[1 - side]
    return Stream(near, far, codec.rtp.payload_type, ssrc, sequence, timestamp, ticks)


def carry_one_way(order: Order, side: int, departures: Departures) -> Carried:
    """The line of A (0) or B (1). Each packet enters the link as its last sample is spoken."""
    line, seed = order.lines[side], order.links[side].seed
    codec = find_codec(order.codec, order.rate)
    packet_ms = codec.packet_ms(order.packet_ms)
    size = order.rate * packet_ms // 1000
    coder, lead, packets = codec.coder(size), LEAD_MS // packet_ms, len(line) // size
    spoken = through(stand_in_stages(codec, seed), line, True)
    spoken = np.pad(fit(spoken, (packets + coder.backlog // size + 1) * size), (lead * size, 0))
    payloads = coder.encode(spoken)[: lead + packets]
    datagrams = rtp_stream(codec, packet_ms, side, seed).datagrams(payloads)

    sent, arrivals = [], []
    for number, (payload, datagram) in enumerate(zip(payloads, datagrams, strict=True), -lead):
        time_s = (number + 1) * packet_ms / 1000
        if number >= 0:
            sent.append(Packet(time_s, datagram))
        arrivals += [Arrival(at_s, number, payload) for at_s in departures(time_s, len(datagram))]
    arrivals.sort(key=itemgetter(0))

    heard = receive(arrivals, codec, packet_ms, order.jitter_buffer_ms, len(line))
    arrived = [Packet(time_s, sent[n].datagram) for time_s, n, _ in arrivals if n >= 0]
    late = [number for number in heard.late if number >= 0]
    return Carried(heard.audio, sent, arrived, late, backlog_ms=heard.backlog_ms)
