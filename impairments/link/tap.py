"""Captures what enters and leaves a hairpin."""

import socket
import struct
from collections.abc import Iterator

from callbench.core.errors import RigError
from callbench.impairments.link.packet_sockets import ETH_P_ALL, packet_socket, waiting

_ETH_P_IP = 0x0800
_SOL_PACKET, _PACKET_STATISTICS = 263, 6
_BUFFER_BYTES = 8 << 20
_RECORD = struct.Struct("!?qH")


def records(seen: bytes) -> Iterator[tuple[bool, int, bytes]]:
    """Whether each packet was entering, when (as `time.time_ns()`), and the IPv4 packet."""
    end = 0
    while end < len(seen):
        entering, time_ns, size = _RECORD.unpack_from(seen, end)
        end += _RECORD.size + size
        yield entering, time_ns, seen[end - size : end]


class Tap:
    def __init__(self, device: str) -> None:
        self.seen = bytearray()
        """For `records`. Kept as objects, packets would make garbage collection stall the link."""
        self._dropped = 0
        self._socket = packet_socket(_BUFFER_BYTES)
        self._socket.bind((device, ETH_P_ALL))

    def drain(self) -> None:
        """Move packets from the kernel's buffer to `seen`."""
        for time_ns, packet, (_, protocol, way, *_) in waiting(self._socket, 65_535):
            if protocol == _ETH_P_IP:
                entering = way == socket.PACKET_OUTGOING
                self.seen += _RECORD.pack(entering, time_ns, len(packet)) + packet

    def check(self) -> None:
        """Refuse a capture with holes, which would pass for loss on the link."""
        counts = self._socket.getsockopt(_SOL_PACKET, _PACKET_STATISTICS, 8)
        self._dropped += struct.unpack("II", counts)[1]
        if self._dropped:
            raise RigError(
                f"the link's capture missed {self._dropped} packets; "
                "give the machine less to do and place the call again."
            )

    def close(self) -> None:
        self._socket.close()
