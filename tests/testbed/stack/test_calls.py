"""Real calls, all placed at once on one stack."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import dpkt
import numpy as np
import pytest
from scipy import signal, stats

from callbench.core.audio import to_pcm16
from callbench.impairments.link.spec import LinkSpec
from callbench.recorder.attempts import ATTEMPTS
from callbench.testbed.backend import Order, SpoiledError
from callbench.testbed.stack.backend import docker_backend
from callbench.testbed.stack.starts import Starts

pytestmark = pytest.mark.stack

RATE, SECONDS, PACKETS = 8000, 8, 400
CLEAN = LinkSpec()
CALLS = {
    "slow-sip": ("pcma", *[LinkSpec(delay_ms=1000, sip=True)] * 2),
    "slow": ("pcma", *[LinkSpec(delay_ms=1000)] * 2),
    "uplink": ("pcma", LinkSpec(delay_ms=200, loss_pct=10, hop="uplink", seed=2), CLEAN),
    "pcma": ("pcma", CLEAN, CLEAN),
    "pcmu": ("pcmu", CLEAN, CLEAN),
    "none": ("none", CLEAN, CLEAN),
    "one-way": ("pcma", LinkSpec(delay_ms=200, loss_pct=10, seed=1), CLEAN),
    "hopeless": ("pcma", LinkSpec(delay_ms=900, jitter_ms=300, seed=1), LinkSpec(loss_pct=100)),
}
# A packet to fill, the jitter buffer, the concealer's 5 ms, and half of Linphone's 10 ms tick.
PHONES_MS = 20 + 60 + 5 + 5


def talker(seed):
    """Telephone-band noise, which resembles no other talker and no other part of itself."""
    band = signal.butter(4, (300, 3000), "bandpass", fs=RATE, output="sos")
    noise = np.random.default_rng(seed).normal(0, 0.1, RATE * SECONDS)
    return signal.sosfilt(band, noise).astype(np.float32)


LINES = {name: (talker(2 * n), talker(2 * n + 1)) for n, name in enumerate(CALLS)}
LINES["slow-sip"] = LINES["slow"] = tuple(line[: 2 * RATE] for line in LINES["slow"])


@pytest.fixture(scope="module")
def took_s():
    return {}


@pytest.fixture(scope="module")
def calls(project, took_s):
    """A call is timed from its turn to start, since the calls queue in any order."""
    lane, untimed_turn = threading.local(), Starts.turn

    @contextmanager
    def turn(starts):
        with untimed_turn(starts):
            lane.start_s = time.monotonic()
            yield

    def timed(name):
        codec, *links = CALLS[name]
        carried = backend.carry(Order(codec, RATE, 20, 60, LINES[name], tuple(links)))
        took_s[name] = time.monotonic() - lane.start_s
        return carried

    def carry(name):
        for _ in range(ATTEMPTS):
            with suppress(SpoiledError):
                return timed(name)
        return timed(name)

    with (
        pytest.MonkeyPatch.context() as patch,
        docker_backend() as backend,
        ThreadPoolExecutor(len(CALLS)) as lanes,
    ):
        patch.setattr(Starts, "turn", turn)
        return dict(zip(CALLS, lanes.map(carry, CALLS), strict=True))


def match(line, audio):
    """The lag in ms and the correlation of each quarter second; Linphone's lag moves in steps."""
    size, found = RATE // 4, []
    for start in range(0, len(line) - RATE, size):
        piece, window = line[start : start + size], audio[start : start + RATE]
        lag = signal.correlate(window, piece, "valid").argmax()
        found.append((1000 * lag / RATE, np.corrcoef(piece, window[lag : lag + size])[0, 1]))
    return np.transpose(found)


def rtp(packet):
    return dpkt.rtp.RTP(dpkt.ip.IP(packet.datagram).data.data)


def delays_ms(carried):
    sent_s = {rtp(packet).seq: packet.time_s for packet in carried.sent}
    return [1000 * (packet.time_s - sent_s[rtp(packet).seq]) for packet in carried.arrived]


@pytest.mark.parametrize("name", ["pcma", "pcmu", "none"])
@pytest.mark.parametrize("way", [0, 1])
def test_a_clean_call_holds_the_far_talker_and_not_the_near_one(calls, name, way):
    carried = calls[name][way]
    assert len(carried.audio) == RATE * SECONDS
    assert np.median(match(LINES[name][way], carried.audio)[1]) > 0.999
    assert match(LINES[name][1 - way], carried.audio)[1].max() < 0.2
    assert carried.audio.std() == pytest.approx(LINES[name][way].std(), rel=0.05)
    assert len(carried.arrived) == len(carried.sent) == pytest.approx(PACKETS, abs=5)


@pytest.mark.parametrize(("name", "payload_type"), [("pcmu", 0), ("pcma", 8)])
def test_the_codec_that_was_asked_for_is_on_the_wire(calls, name, payload_type):
    assert {rtp(p).pt for carried in calls[name] for p in carried.arrived} == {payload_type}


@pytest.mark.parametrize("name", ["one-way", "uplink"])
def test_loss_and_delay_in_one_direction_leave_the_other_clean(calls, name):
    impaired, clean = calls[name]
    fewest, most = stats.binom.interval(0.9999, len(impaired.sent), 0.1)
    assert fewest <= len(impaired.sent) - len(impaired.arrived) <= most
    assert np.median(delays_ms(impaired)) == pytest.approx(200, abs=2)
    assert 0.7 < np.median(match(LINES[name][0], impaired.audio)[1]) < 0.99

    assert len(clean.arrived) == len(clean.sent)
    assert not clean.late
    assert np.median(delays_ms(clean)) < 2
    assert np.median(match(LINES[name][1], clean.audio)[1]) > 0.999


def test_the_uplink_lies_before_asterisk_and_the_last_hop_behind_it(calls):
    """Asterisk's RTP ports are those of its rtp.conf."""
    uplink, last = (dpkt.ip.IP(calls[n][0].sent[0].datagram).data for n in ("uplink", "one-way"))
    assert uplink.sport < 10_000 <= uplink.dport
    assert last.dport < 10_000 <= last.sport


def test_sip_is_delayed_only_when_the_link_asks_for_it(calls, took_s):
    """Registering and calling take at least five messages to a phone, one after the other."""
    assert took_s["slow-sip"] - took_s["slow"] > 3


@pytest.mark.parametrize("way", [0, 1])
def test_a_packet_is_captured_as_its_last_sample_is_spoken(calls, way):
    line = to_pcm16(LINES["none"][way]).astype(">i2").tobytes()
    errors_s = [
        packet.time_s - (line.index(rtp(packet).data) + len(rtp(packet).data)) / 2 / RATE
        for packet in calls["none"][way].sent[10:-10]
    ]
    assert np.median(errors_s) == pytest.approx(0, abs=0.015)


@pytest.mark.parametrize("name", ["one-way", "uplink"])
@pytest.mark.parametrize(("way", "link_ms"), [(0, 200), (1, 0)])
def test_mouth_to_ear_delay_is_the_link_and_the_phones(calls, name, way, link_ms):
    lags_ms, _ = match(LINES[name][way], calls[name][way].audio)
    assert np.median(lags_ms) == pytest.approx(link_ms + PHONES_MS, abs=20)


def test_packets_that_miss_the_jitter_buffer_are_late_and_not_lost(calls):
    carried = calls["hopeless"][0]
    order = {rtp(packet).seq: place for place, packet in enumerate(carried.sent)}
    places = np.array([order[rtp(packet).seq] for packet in carried.arrived])
    overtaken = np.count_nonzero(places < np.maximum.accumulate(places))
    assert len(carried.arrived) == len(carried.sent)
    assert 0 < len(carried.late) < overtaken


def test_a_dead_link_gives_silence_and_does_not_end_the_call(calls):
    carried = calls["hopeless"][1]
    assert len(carried.sent) == pytest.approx(PACKETS, abs=5)
    assert not carried.arrived
    assert not carried.audio.any()


def test_a_run_takes_down_the_stack_that_it_brought_up(calls, project, parts):
    assert not parts(project)
