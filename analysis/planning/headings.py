"""What planners call their columns."""

import re
from collections.abc import Sequence
from itertools import product

from callbench.analysis.planning.points import AS_ARRAYS
from callbench.core.errors import InputError
from callbench.core.tables import column_key

_KEYS = sorted({*AS_ARRAYS, "codec", "phone.packet_ms", "network.rate_kbit_s"})
_MEASURES = {
    "network.delay_ms": ("delay", "latency", "rtt", "ping", "round_trip", "owd"),
    "network.jitter_ms": ("jitter",),
    "network.loss_pct": ("loss", "packet_loss", "pkt_loss", "plr"),
}
_BEFORE = ("", "avg", "average", "mean", "median", "measured", "network", "one_way", "oneway")
_AFTER = ("", "avg", "average", "mean", "one_way", "rtt", "rate", "time", "delay", "latency")
NAMES = {key: key for key in _KEYS} | {
    "_".join(filter(None, words)): key
    for key, names in _MEASURES.items()
    for words in product(_BEFORE, names, _AFTER, ("", key.rpartition("_")[2]))
}
NAMES |= {key.rpartition(".")[2]: key for key in _KEYS if key not in ("channel.ta", "channel.a")}
NAMES |= dict.fromkeys(("packet", "ptime", "ptime_ms", "packet_time"), "phone.packet_ms")
NAMES |= dict.fromkeys(("jitter_buffer", "buffer", "buffer_ms"), "phone.jitter_buffer_ms")
_KBIT_S = {
    f"{name}_{prefix}{unit}": factor
    for name, unit in product(("rate", "bandwidth"), ("bps", "bit_s"))
    for prefix, factor in {"": 1e-3, "k": 1, "m": 1e3, "g": 1e6}.items()
}
NAMES |= dict.fromkeys(_KBIT_S, "network.rate_kbit_s")
NAMES |= {"burstr": "network.burst_ratio", "ppl": "network.loss_pct"}
USUAL = ["delay_ms", "jitter_ms", "loss_pct", "codec", *NAMES]


def keys_of(headings: Sequence[str], origin: object) -> dict[str, str]:
    """The profile key of each heading that has one."""
    used = {}
    for heading in headings:
        if key := NAMES.get(_with_unit(heading)) or NAMES.get(column_key(heading)):
            used[heading] = key
    if "ppl" in used and "mouth_to_ear_ms" in headings:  # a table that was rated before
        del used["ppl"]
    if len(set(used.values())) < len(used):
        raise InputError(f"{origin}: two of {', '.join(used)} set the same value; rename one.")
    # To pass such a column over would rate a bad link as a perfect one.
    for heading, (key, names) in product(headings, _MEASURES.items()):
        named = set(names) & set(_with_unit(heading).split("_"))
        if named and heading not in used and key not in used.values():
            raise InputError(
                f"{origin}: cannot tell what the column {heading} holds; rename it to "
                f"{key.rpartition('.')[2]} if it is that, or else leave out the word {min(named)}."
            )
    return used


def factor_of(heading: str, key: str) -> float:
    """From a column's values to its key's: half of a round trip, and any rate in kbit/s."""
    if key == "network.delay_ms":
        both_ways = re.search(r"(^|_)(rtt|ping|round_?trip|two_way)(_|$)", _with_unit(heading))
        return 0.5 if both_ways else 1
    return _KBIT_S.get(_with_unit(heading), 1)


def _with_unit(heading: str) -> str:
    return column_key(re.sub(r"[(\[]", " ", heading))
