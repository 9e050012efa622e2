"""Whether one direction of a call got what was ordered, and whose fault it is if not.

SpoiledError blames the phones or the link. CallError blames what lies between them, the PBX.
"""

import math

import numpy as np
from numpy.typing import NDArray

from callbench.core.audio import Samples
from callbench.core.signals import frame_energies
from callbench.impairments.lag import lag_ms
from callbench.impairments.link.distributions import table
from callbench.impairments.link.spec import LinkSpec
from callbench.impairments.packets import Packet
from callbench.impairments.rtp.fates import delays_ms
from callbench.testbed.agent.heads import head, origins_s
from callbench.testbed.agent.linphone import Settings
from callbench.testbed.agent.wire import CallError
from callbench.testbed.backend import Carried, SpoiledError
from callbench.testbed.stack.codecs import WireFormat

_STALL_BEYOND_BUFFER_MS = 20
"""The jitter buffer hides a stall up to its own size. The rest stays in the call as delay."""
_MISSING_S = 0.2
_EDGE_S = 0.1
"""How far from the start or end of an outage a packet's fate is beyond doubt."""
_UNHEARD_OF = 1e-9
_PLAYED_ENOUGH = 0.8
_LEAST_LIKENESS = 0.5
FRAME_S = 0.02


def check_pace(packets: list[Packet], settings: Settings, who: str) -> None:
    if packets:
        stall_ms = 1000 * float(np.ptp(origins_s(packets, settings.clock_rate)))
        _check_stall(stall_ms, settings, who)


def check_format(packets: list[Packet], wanted: WireFormat, fault: type[Exception]) -> None:
    heads = [head(packet.datagram) for packet in packets]
    odd = [each for each in heads if not wanted.fits(each)]
    if odd:
        raise fault(
            f"{wanted.settings.mime} was to come in payloads of {wanted.payload_bytes} bytes, but "
            f"{len(odd)} packets had type {odd[0].payload_type} and {odd[0].payload_bytes} bytes."
        )


def check_count(
    came: int, due: float, settings: Settings, fault: type[Exception], who: str
) -> None:
    missing_s = (due - came - 1) * settings.packet_ms / 1000
    if missing_s > _MISSING_S:
        raise fault(f"{missing_s:.1f} s of audio never came from {who}.")


def check_link(carried: Carried, spec: LinkSpec, settings: Settings) -> None:
    """Refuse only what the link cannot have done by chance, so that no seed is ever unlucky."""
    delays = delays_ms(carried.sent, carried.arrived)
    lost = np.isnan(delays)
    times_s = np.array([packet.time_s for packet in carried.sent])
    if (_in_outage(times_s, spec, -_EDGE_S) & ~lost).any():
        raise SpoiledError("packets crossed the link during an outage.")
    lost_by_chance = lost[~_in_outage(times_s, spec, _EDGE_S)]
    may_lose = spec.trace or any(stage.chain.loss or stage.queue_packets for stage in spec.stages)
    if lost_by_chance.any() and not may_lose:
        raise SpoiledError(f"a link that was to lose nothing lost {lost_by_chance.sum()} packets.")
    # No loss is likeliest if the chain never leaves its good state.
    chain = spec.chain
    spared = (1 - chain.to_bad * chain.bad_loss) ** len(lost_by_chance)
    if not (lost_by_chance.any() or spec.changes or spec.gilbert_elliott) and spared < _UNHEARD_OF:
        raise SpoiledError(f"a link that was to lose {spec.loss_pct:g}% lost nothing.")
    if lost.all():
        return
    least_ms, most_ms = _delay_range_ms(spec)
    median_ms = float(np.nanmedian(delays))
    if not least_ms - 2 <= median_ms <= most_ms + 5:
        raise SpoiledError(f"the link took {median_ms:.0f} ms, and was set to {spec.delay_ms:g}.")
    _check_stall(float(np.nanmax(delays)) - most_ms, settings, "the link")


def check_audio(line: Samples, carried: Carried, rate: int, settings: Settings) -> None:
    """If most packets were played, the talker must be heard: in loudness over time, or waveform."""
    if carried.backlog_ms < -1000 * _MISSING_S:
        raise SpoiledError(f"the recording fell {-carried.backlog_ms:.0f} ms behind the call.")
    delays = delays_ms(carried.sent, carried.arrived)
    played = np.isfinite(delays).sum() - len(carried.late)
    if not line.any() or not played > _PLAYED_ENOUGH * len(delays):
        return
    longest_ms = float(np.nanmax(delays)) + settings.jitter_buffer_ms + carried.backlog_ms + 1000
    said, heard = (loudness(samples, rate) for samples in (line, carried.audio))
    in_time = (
        len(said)
        - round(
            (np.nanmedian(delays) + settings.jitter_buffer_ms + carried.backlog_ms) / 1000 / FRAME_S
        )
        - 10
    )
    if in_time <= 0 or said[:in_time].max() < said.max() / 10:
        return  # The call ended before the speech could arrive.
    if heard.max() > said.max() / 100:
        shifts = range(min(round(longest_ms / 1000 / FRAME_S), len(said) - 10))
        if any(_likeness(said[: len(said) - n], heard[n:]) > _LEAST_LIKENESS for n in shifts):
            return
        if lag_ms(line, carried.audio, rate, longest_ms) is not None:
            return
    raise CallError("packets came, but the talker's voice was not in them.")


def _check_stall(stall_ms: float, settings: Settings, who: str) -> None:
    if stall_ms > settings.jitter_buffer_ms + _STALL_BEYOND_BUFFER_MS:
        raise SpoiledError(
            f"{who} stalled for {stall_ms:.0f} ms; give the machine less to do, or use fewer lanes."
        )


def _in_outage(times_s: NDArray[np.float64], spec: LinkSpec, margin_s: float) -> NDArray[np.bool_]:
    inside = np.zeros(len(times_s), bool)
    for start_s, length_s in spec.outages:
        inside |= (times_s > start_s - margin_s) & (times_s < start_s + length_s + margin_s)
    return inside


def _delay_range_ms(spec: LinkSpec) -> tuple[float, float]:
    sigmas = table(spec.distribution)
    least_ms = min(stage.delay_ms + sigmas[0] * stage.jitter_ms for stage in spec.stages)
    most_ms = max(stage.delay_ms + sigmas[-1] * stage.jitter_ms for stage in spec.stages)
    if spec.trace:
        most_ms += max(delay_ms or 0 for delay_ms in spec.trace.delay_ms)
    return least_ms, math.inf if any(stage.rate_kbit_s for stage in spec.stages) else most_ms


def loudness(samples: Samples, rate: int) -> Samples:
    return np.sqrt(frame_energies(samples, round(FRAME_S * rate)))


def _likeness(one: Samples, other: Samples) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other) / (math.sqrt(float(one @ one) * float(other @ other)) or math.inf)
