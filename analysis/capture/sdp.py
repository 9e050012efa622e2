"""What the SDP in a capture says about its streams."""

import re
from bisect import bisect, insort
from collections import defaultdict
from operator import attrgetter
from typing import NamedTuple

Endpoint = tuple[str, int]

_NEAREST = 16
"""On each side of a stream's start. A phone may use one port for every call of a long capture."""
_TIME = attrgetter("time_s")


class Format(NamedTuple):
    encoding: str
    clock_rate: int | None
    parameters: str = ""
    codec: str | None = None
    """The mode, if the user has named it."""


# RFC 3551's static payload types.
STATIC = {
    **{
        number: Format(name, 8000)
        for number, name in enumerate(("PCMU", "", "", "GSM", "G723", "DVI4", "", "LPC", "PCMA"))
        if name
    },
    6: Format("DVI4", 16_000),
    9: Format("G722", 8000),
    10: Format("L16", 44_100),
    11: Format("L16", 44_100),
    12: Format("QCELP", 8000),
    13: Format("CN", 8000),
    14: Format("MPA", 90_000),
    15: Format("G728", 8000),
    18: Format("G729", 8000),
    26: Format("JPEG", 90_000),
    31: Format("H261", 90_000),
    32: Format("MPV", 90_000),
    33: Format("MP2T", 90_000),
    34: Format("H263", 90_000),
}


class Media(NamedTuple):
    time_s: float
    address: str
    formats: dict[int, Format]
    secure: bool
    keyed: bool


def is_encrypted(media: list[Media]) -> bool:
    """A key under plain RTP/AVP is an offer, which holds only if the other side sends one too."""
    return bool(media) and (media[-1].secure or all(each.keyed for each in media[-2:]))


class Signalling:
    def __init__(self) -> None:
        self._media: dict[tuple[str | None, int], list[Media]] = defaultdict(list)
        """In order of time, by host and port, and again by the port alone."""
        self.zrtp_ports: set[int] = set()

    def read(self, packet: str, time_s: float) -> None:
        session, *sections = packet.split("\nm=")
        for section in sections:
            line = re.match(r"\w+ (\d{1,5})\S* (\S+)", section)
            address = re.search(r"\nc=IN IP[46] ([^\s/]+)", section + "\n" + session)
            if line:
                parameters = dict(re.findall(r"\na=fmtp:(\d{1,3}) ([^\r\n]*)", section))
                maps = re.findall(
                    r"\na=rtpmap:(\d{1,3}) ([\w.-]{1,40})/(\d{1,9})", section, re.ASCII
                )
                formats = {
                    int(number): Format(name, int(rate) or None, parameters.get(number, ""))
                    for number, name, rate in maps
                }
                host = address[1].lower() if address else ""
                media = Media(time_s, host, formats, "SAVP" in line[2], "\na=crypto:" in section)
                for key in (host, None):
                    insort(self._media[key, int(line[1])], media, key=_TIME)

    @property
    def ports(self) -> list[int]:
        return [port for host, port in self._media if host is None]

    def describing(self, source: Endpoint, destination: Endpoint, time_s: float) -> list[Media]:
        """The descriptions that may apply to a stream which starts at `time_s`, the best last.

        The receiver's comes before the sender's. Behind NAT only the port matches.
        """
        ranked = [
            (
                (
                    media.address == host,
                    media.time_s <= time_s + 1,
                    side,
                    -abs(media.time_s - time_s),
                ),
                media,
            )
            for side, (host, port) in enumerate((source, destination))
            for media in self._near(host, port, time_s) or self._near(None, port, time_s)
        ]
        exact = [entry for entry in ranked if entry[0][0]]
        return [media for _, media in sorted(exact or ranked, key=lambda entry: entry[0])]

    def _near(self, host: str | None, port: int, time_s: float) -> list[Media]:
        every = self._media.get((host, port), [])
        place = bisect(every, time_s, key=_TIME)
        return every[max(place - _NEAREST, 0) : place + _NEAREST]
