"""Captured packets."""

from typing import NamedTuple

HEADER_BYTES = 40
"""Of IPv4, UDP and RTP together."""


class Packet(NamedTuple):
    time_s: float
    """When it was seen, on the call's time line."""
    datagram: bytes
    """The IPv4 packet, from its IP header on."""
