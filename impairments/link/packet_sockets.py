"""Sockets that see a device's packets, with the kernel's own timestamps."""

import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

ETH_P_ALL = 3
_SO_RCVBUFFORCE, _SO_TIMESTAMPNS = 33, 35
_TIMESPEC = struct.Struct("ll")
_ROOM = socket.CMSG_SPACE(_TIMESPEC.size)


def packet_socket(buffer_bytes: int) -> socket.socket:
    """It hears nothing until it is bound to its one device, with `ETH_P_ALL`."""
    made = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK, 0)
    made.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
    # A rootless engine refuses this. Its default buffer still holds seconds of a call.
    with suppress(PermissionError):
        made.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, buffer_bytes)
    return made


def waiting(source: socket.socket, most_bytes: int) -> Iterator[tuple[int, bytes, Any]]:
    """Each packet in the kernel's buffer: its time as `time.time_ns()`, its bytes, its address."""
    with suppress(BlockingIOError):
        while True:
            packet, extras, _, address = source.recvmsg(most_bytes, _ROOM)
            seconds, nanoseconds = _TIMESPEC.unpack(extras[0][2])
            yield seconds * 10**9 + nanoseconds, packet, address
