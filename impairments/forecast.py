"""What a profile's link is expected to do: by closed form if there is one, or else by its model."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from callbench.core.errors import InputError
from callbench.impairments.flow import Flow
from callbench.impairments.link.distributions import table
from callbench.impairments.link.spec import LinkSpec
from callbench.impairments.link_specs import link_spec
from callbench.impairments.rtp.fates import burst_ratio
from callbench.impairments.traces import LONGEST_DELAY_MS
from callbench.profiles.schema import Connection

_erfc = np.frompyfunc(math.erfc, 1, 1)

_PACKETS = 20_000
"""Calls are run until they add up to so many."""


@dataclass(frozen=True)
class Forecast:
    """The mean over many calls."""

    loss_pct: float
    """Packets that never arrive, for whatever reason."""
    missing_pct: float
    """Those, and the ones that come too late to play."""
    burst_ratio: float
    """G.107's BurstR of the missing packets."""
    delay_ms: float
    """The median."""
    jitter_ms: float


def forecast(connection: Connection, duration_s: float) -> Forecast:
    flow = Flow.of(connection)
    spec = link_spec(flow.network, 0, duration_s)
    if flow.is_steady(spec):
        return _by_closed_form(flow, spec, duration_s)
    return _by_model(flow, spec, duration_s)


def has_closed_form(connection: Connection, duration_s: float) -> bool:
    return Flow.of(connection).is_steady(link_spec(connection.network, 0, duration_s))


def check_for_calls(connection: Connection, duration_s: float) -> None:
    """Refuse, before any call is placed, a link that contradicts itself or would not empty."""
    flow = Flow.of(connection)
    spec = link_spec(flow.network, 0, duration_s)
    if flow.is_steady(spec) or not any(stage.rate_kbit_s for stage in spec.stages):
        return
    if (flow.call(spec, duration_s)[0] > LONGEST_DELAY_MS).any():
        raise InputError(
            f"the call needs {8 * flow.packet_bytes / flow.packet_ms:g} kbit/s, so "
            f"packets would wait over {LONGEST_DELAY_MS // 1000} s for network.rate_kbit_s; "
            "raise it, or set network.queue_packets lower."
        )


def _by_closed_form(flow: Flow, spec: LinkSpec, duration_s: float) -> Forecast:
    """Delay, jitter, loss, BurstR and the buffer may each be an array, as in a sweep."""
    median_ms: Any = spec.delay_ms
    jitter_ms: Any = spec.jitter_ms
    late: Any = 0.0
    if np.any(jitter_ms):
        sigmas, spread_ms = _as_array(spec.distribution), np.maximum(jitter_ms, 1e-9)
        if spec.distribution == "normal":
            late = np.asarray(_erfc(flow.buffer_ms / spread_ms / math.sqrt(2)), float) / 2
        else:
            median_ms = np.maximum(spec.delay_ms + jitter_ms * sigmas[len(sigmas) // 2], 0)
            latest = (median_ms + flow.buffer_ms - spec.delay_ms) / spread_ms
            late = np.interp(latest, sigmas, np.linspace(1, 0, len(sigmas)))
        if not np.ndim(spec.delay_ms + jitter_ms):  # no delay is negative, which narrows the spread
            jitter_ms = round(float(np.maximum(spec.delay_ms + jitter_ms * sigmas, 0).std()), 6)
    chain = spec.chain
    loss = chain.loss if spec.gilbert_elliott else spec.loss_pct / 100
    played = (1 - loss) * (1 - late)
    # A run of missing packets starts when a played packet is followed by a lost or late one.
    starts = played - chain.both_pass * (1 - late) ** 2

    up = 1 - sum(length for _, length in spec.outages) / duration_s
    starts = starts * up + played * len(spec.outages) * flow.packet_ms / 1000 / duration_s
    missing = 1 - played * up
    runs = (starts > 1e-12) & (missing > 0) & (missing < 1)
    ratio = np.where(runs, missing * (1 - missing) / np.maximum(starts, 1e-12), 1).round(9)
    loss_pct = np.round(100 * (1 - up + loss * up), 12)
    figures: Any = (loss_pct, 100 * missing, ratio, median_ms + flow.sending_ms(spec), jitter_ms)
    return Forecast(*(figure if np.ndim(figure) else float(figure) for figure in figures))


@lru_cache
def _as_array(distribution: str) -> NDArray[np.float64]:
    return np.array(table(distribution))


@lru_cache(maxsize=256)
def _by_model(flow: Flow, spec: LinkSpec, duration_s: float) -> Forecast:
    seeds = range(math.ceil(_PACKETS / max(1000 * duration_s / flow.packet_ms, 100)))
    calls = [flow.call(replace(spec, seed=seed), duration_s) for seed in seeds]
    delay_ms, missing = (np.concatenate(part) for part in zip(*calls, strict=True))
    came = delay_ms[~np.isnan(delay_ms)]
    return Forecast(
        loss_pct=100 * (1 - len(came) / len(delay_ms)),
        missing_pct=100 * float(missing.mean()),
        burst_ratio=max(burst_ratio(missing), 1),
        delay_ms=round(float(np.median(came)), 6) if len(came) else spec.delay_ms,
        jitter_ms=round(float(came.std()), 6) if len(came) else spec.jitter_ms,
    )
