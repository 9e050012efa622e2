"""A capture's packets, sorted into streams."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from ipaddress import ip_address
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from callbench.analysis.capture.frames import Integers
from callbench.analysis.capture.packets import Scan
from callbench.analysis.capture.sdp import STATIC, Endpoint, Format, is_encrypted

_LARGEST_STEP = 3000
"""RFC 3550's MAX_DROPOUT."""
_SMALL_STEP = 100
_AUTHENTICATION_TAGS = (4, 10, 16)
_BYTES_A_TICK = {"PCMU": 1, "PCMA": 1, "G722": 1, "G729": 1 / 8, "GSM": 33 / 160}
_LARGEST_SID = 7
"""The payloads by which G.729, G.723.1, AMR and Opus describe a silence are no longer."""


@dataclass(frozen=True)
class Stream:
    source: Endpoint
    destination: Endpoint
    ssrc: int
    packets: NDArray[np.void]
    """In the order of the file."""
    formats: Mapping[int, Format]
    declared_encrypted: bool

    @cached_property
    def steps(self) -> Integers:
        """From each packet's sequence number to the next one's."""
        return np.diff(self.packets["sequence"]).astype(np.int16).astype(np.int64)

    @cached_property
    def restarts(self) -> NDArray[np.bool_]:
        """Steps at which the sender began to count anew: too large for the time that passed."""
        steps, advances = self.steps, np.diff(self.ticks)
        possible = np.maximum(_LARGEST_STEP, np.diff(self.packets["time_s"]) * 200)
        least = (self.packet_ticks or 0) / 4
        unclocked = (np.abs(steps) > _SMALL_STEP) & (advances * steps < least * steps * steps)
        return np.asarray((steps < -_LARGEST_STEP) | (steps > possible) | unclocked)

    @cached_property
    def places(self) -> Integers:
        """Each packet's place in the order of sending, from 0."""
        places = np.append(0, np.where(self.restarts, 1, self.steps).cumsum())
        return np.asarray(places - places.min())

    @cached_property
    def ticks(self) -> Integers:
        """The timestamps from the first one on, past any wrap."""
        return np.append(
            0, np.diff(self.packets["timestamp"]).astype(np.int32).cumsum(dtype=np.int64)
        )

    @cached_property
    def is_event(self) -> NDArray[np.bool_]:
        """RFC 4733's packets, whose timestamps stand still. Without SDP their size shows them."""
        kinds, sizes = self.packets["payload_type"], self.packets["payload_size"]
        events = np.zeros(len(kinds), bool)
        for kind in self.payload_types:
            own, known = kinds == kind, self.formats.get(kind)
            if known:
                events |= own & (known.encoding.lower() == "telephone-event")
            elif kind >= 96 and set(np.unique(sizes[own]).tolist()) <= {4, 8, 14}:
                events |= own & (np.diff(self.ticks[own]) == 0).any()
        return events

    @cached_property
    def is_noise(self) -> NDArray[np.bool_]:
        """Comfort noise, which stands for a silence."""
        kinds = [kind for kind in self.payload_types if self.format(kind).encoding.upper() == "CN"]
        return (
            np.isin(self.packets["payload_type"], kinds) if kinds else np.zeros_like(self.is_event)
        )

    @cached_property
    def payload_types(self) -> list[int]:
        return list(np.flatnonzero(np.bincount(self.packets["payload_type"])).tolist())

    @cached_property
    def payload_type(self) -> int:
        """The commonest, events and comfort noise aside if there is anything else."""
        weights = np.where(self.is_event | self.is_noise, 1e-9, 1)
        return int(np.bincount(self.packets["payload_type"], weights).argmax())

    @cached_property
    def is_sound(self) -> NDArray[np.bool_]:
        """Speech in any codec: not an event, and not the description of a silence."""
        sound = ~self.is_event & ~self.is_noise
        full = sound & (self.packets["payload_size"] > _LARGEST_SID)
        return full if full.any() else sound

    @cached_property
    def is_speech(self) -> NDArray[np.bool_]:
        return np.asarray((self.packets["payload_type"] == self.payload_type) & self.is_sound)

    @cached_property
    def packet_ticks(self) -> int | None:
        """The least common advance between speech packets. The longer ones span silences."""
        both = self.is_speech[1:] & self.is_speech[:-1] & (self.steps > 0)
        advances = np.diff(self.ticks)[both] // self.steps[both]
        advances = np.sort(advances[advances > 0])
        return int(advances[len(advances) // 8]) if len(advances) else None

    @cached_property
    def payload_size(self) -> int:
        """The usual size of the packets that come at that pace."""
        sizes = self.packets["payload_size"]
        paced = np.append(np.diff(self.ticks) == self.packet_ticks, False) & self.is_speech
        return int(
            np.bincount(sizes[paced if paced.any() else self.is_speech], minlength=1).argmax()
        )

    @property
    def encrypted(self) -> bool:
        """By SDP, by ZRTP, or by an SRTP tag after a payload whose size is known."""
        bytes_a_tick = _BYTES_A_TICK.get(self.format(self.payload_type).encoding.upper(), 0)
        plain = round(bytes_a_tick * (self.packet_ticks or 0))
        tagged = plain > 0 and self.payload_size - plain in _AUTHENTICATION_TAGS
        return self.declared_encrypted or tagged

    def part(self, packets: slice) -> "Stream":
        return replace(self, packets=self.packets[packets])

    def format(self, payload_type: int) -> Format:
        return self.formats.get(payload_type) or Format(f"type {payload_type}", None)


def find_streams(file: BinaryIO, scan: Scan, given: Mapping[int, Format]) -> Iterator[Stream]:
    """Those that SDP announces, and those whose sequence numbers count up as RTP's do."""
    order = np.argsort(scan.packets["stream"], kind="stable")
    keys = scan.packets["stream"][order]
    starts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
    ends = np.append(starts[1:], len(keys))[: len(starts)]
    announced = np.isin(scan.packets["port"][order[starts]], scan.signalling.ports)
    likely = np.flatnonzero(announced | (ends - starts > 1))
    for index in likely[np.argsort(order[starts[likely]])]:
        packets = scan.packets[order[starts[index] : ends[index]]]
        source, destination, ssrc = _identity(file, packets[0])
        media = scan.signalling.describing(source, destination, packets[0]["time_s"])
        formats = {kind: known for each in media for kind, known in each.formats.items()}
        encrypted = destination[1] in scan.signalling.zrtp_ports or is_encrypted(media)
        stream = Stream(
            source, destination, ssrc, packets, formats | STATIC | dict(given), encrypted
        )
        moves = np.abs(stream.steps[stream.steps != 0])
        counts_up = 2 * np.count_nonzero(moves < _SMALL_STEP) > len(moves)
        # The bound keeps a damaged capture from asking for memory out of all proportion.
        if (counts_up or announced[index]) and stream.places.max() < 100 * len(packets) + 65_536:
            yield stream


def _identity(file: BinaryIO, packet: np.void) -> tuple[Endpoint, Endpoint, int]:
    udp = int(packet["udp_from"])
    file.seek(packet["ip_at"])
    head = file.read(max(udp + 20, 20))
    hosts = (head[8:24], head[24:40]) if head[0] >> 4 == 6 else (head[12:16], head[16:20])
    source, destination = (
        (str(ip_address(host)), int.from_bytes(head[at : at + 2]))
        for host, at in zip(hosts, (udp, udp + 2), strict=True)
    )
    return source, destination, int.from_bytes(head[udp + 16 : udp + 20])
