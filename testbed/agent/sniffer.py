"""Watches a phone's RTP port: what the phone says, and what the PBX relays to it."""

import ctypes
import socket
import struct

from callbench.impairments.link.packet_sockets import ETH_P_ALL, packet_socket, waiting
from callbench.impairments.packets import HEADER_BYTES, Packet

_SO_ATTACH_FILTER = 26
_PACKET_TYPE = 0xFFFFF004
_LOAD, _LOAD_SHORT, _LOAD_BYTE, _AND, _IF_EQUAL, _KEEP = 0x20, 0x28, 0x30, 0x54, 0x15, 0x06
_BUFFER_BYTES = 4 << 20


class Sniffer:
    """The heads of the RTP packets on `device` that leave `port`, or else come to it."""

    def __init__(self, device: str, port: int, *, leaving: bool) -> None:
        self.seen: list[Packet] = []
        """Timed by the kernel, on `time.time()`'s clock."""
        way = socket.PACKET_OUTGOING if leaving else socket.PACKET_HOST
        # The kernel filters, or other lanes would flood it. Each failed test jumps to the end.
        steps = [
            (_LOAD_SHORT, 0, 0, 20 if leaving else 22),
            (_IF_EQUAL, 0, 6, port),
            (_LOAD, 0, 0, _PACKET_TYPE),
            (_IF_EQUAL, 0, 4, way),
            (_LOAD_BYTE, 0, 0, 28),
            (_AND, 0, 0, 0xC0),
            (_IF_EQUAL, 0, 1, 0x80),  # RTP's version
            (_KEEP, 0, 0, HEADER_BYTES),
            (_KEEP, 0, 0, 0),
        ]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        program = struct.pack("HP", len(steps), ctypes.addressof(code))
        self._socket = packet_socket(_BUFFER_BYTES)
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, program)
        self._socket.bind((device, ETH_P_ALL))

    def drain(self) -> None:
        """Move packets from the kernel's buffer to `seen`."""
        for time_ns, head, _ in waiting(self._socket, HEADER_BYTES):
            self.seen.append(Packet(time_ns / 1e9, head))

    def close(self) -> None:
        self._socket.close()
