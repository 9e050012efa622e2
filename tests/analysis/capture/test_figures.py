import contextlib
import re
from itertools import pairwise

import numpy as np
import pytest
from captures import LINKS, V4, V6, rtp, sdp, steady, write_capture
from hypothesis import given, settings
from hypothesis import strategies as st

from callbench import InputError, read_capture
from support import SHARED, callbench, callbench_json, shared

TSHARK_ROW = re.compile(
    r"(\S+) +(\d+) +(\S+) +(\d+) 0x(\w+) +(.*?) +(\d+) +(-?\d+) \(\S+\)(?: +\S+){5} +(\S+)"
)
PUBLIC = sorted(path.parent.name for path in SHARED.glob("data/rtp-captures/*/expected.txt"))


def figures(tmp_path, packets, **options):
    [stream] = read_capture(write_capture(tmp_path / "a.pcap", packets), **options).streams
    return stream.record()


@pytest.mark.parametrize("name", PUBLIC or ["none"])
def test_public_captures_give_tsharks_figures(name):
    folder = shared(f"data/rtp-captures/{name}")
    records = [each.record() for each in read_capture(next(folder.glob("*cap*"))).streams]
    ours = {(r["src"], r["dst"], r["ssrc"]): r for r in records}
    rows = TSHARK_ROW.findall((folder / "expected.txt").read_text())
    assert rows
    for source, sport, destination, dport, ssrc, _, packets, lost, jitter_ms in rows:
        record = ours[f"{source}:{sport}", f"{destination}:{dport}", int(ssrc, 16)]
        assert record["packets"] == int(packets)
        assert record["lost"] - record["duplicates"] == int(lost)
        if record["clock_rate"] is None:
            assert record["jitter_max_ms"] is None
            assert "--payload" in record["unknown"]["jitter_max_ms"] or record["events"]
        elif not record["events"] and record["packets"] > 1:
            assert record["jitter_max_ms"] == pytest.approx(float(jitter_ms), abs=0.1)


@pytest.mark.parametrize("suffix", [".pcap", ".pcapng"])
@pytest.mark.parametrize("hosts", [V4, V6])
@pytest.mark.parametrize("link", LINKS)
def test_every_link_type_and_format_gives_the_same_figures(tmp_path, link, hosts, suffix):
    packets = steady([n for n in range(50) if n not in (7, 8, 30)])
    packets[20] = (packets[20][0] + 0.008, packets[20][1])
    [stream] = read_capture(write_capture(tmp_path / f"a{suffix}", packets, link, hosts)).streams
    record = stream.record()
    assert (record["packets"], record["lost"], record["codec"]) == (47, 3, "pcma")
    assert record["jitter_max_ms"] == pytest.approx(0.5 + 7.5 / 16, abs=0.002)
    assert hosts[0] in record["src"]


@given(
    first=st.integers(0, 2**16),
    fates=st.lists(st.lists(st.floats(0, 0.1), max_size=2), min_size=5, max_size=120),
)
def test_counts_and_jitter_follow_rfc_3550(tmp_path_factory, first, fates):
    fates = [[0], [0], *fates, [0]]
    arrivals = sorted(
        (round(0.02 * place + delay_s, 6), first + place)
        for place, copies in enumerate(fates)
        for delay_s in copies
    )
    record = figures(tmp_path_factory.mktemp("rfc"), [(t, rtp(n)) for t, n in arrivals])
    jitter_s = largest_s = 0
    for (before_s, before), (now_s, now) in pairwise(arrivals):
        jitter_s += (abs(now_s - before_s - 0.02 * (now - before)) - jitter_s) / 16
        largest_s = max(largest_s, jitter_s)
    assert record["lost"] == fates.count([])
    assert record["duplicates"] == sum(len(copies) == 2 for copies in fates)
    assert record["jitter_max_ms"] == pytest.approx(1000 * largest_s, abs=0.01)


def test_sequence_wrap_is_not_loss_and_an_overtaken_packet_is_reordered(tmp_path):
    packets = steady(range(65_500, 65_600))
    packets[40], packets[41] = (packets[40][0], packets[41][1]), (packets[41][0], packets[40][1])
    record = figures(tmp_path, packets)
    assert (record["lost"], record["reordered"], record["late_pct"]) == (0, 1, 0)


def test_dtmf_and_silence_suppression_are_neither_loss_nor_jitter(tmp_path):
    packets = steady(range(50))
    packets += [(0.02 * n, rtp(n, 8000, b"\5\12\0\0", 101, n == 50)) for n in range(50, 60)]
    packets += [(0.02 * n + 3, rtp(n, 160 * n + 24_000, marker=n == 60)) for n in range(60, 99)]
    record = figures(tmp_path, packets)
    assert (record["lost"], record["events"], record["late_pct"]) == (0, 1, 0)
    assert record["jitter_max_ms"] < 0.01


def test_the_stated_buffer_decides_which_packets_are_late(tmp_path):
    packets = sorted((t + 0.09 * (n % 50 == 25), p) for n, (t, p) in enumerate(steady(range(500))))
    small, large = (
        figures(tmp_path, packets, profile={"phone": {"jitter_buffer_ms": ms}}) for ms in (60, 100)
    )
    assert (small["late_pct"], large["late_pct"]) == (2, 0)
    # G.107 with G.711's Bpl of 25.1, less the little that 40 ms more delay costs.
    assert large["r"] - small["r"] == pytest.approx(95 * 2 / 27.1 - 0.8, abs=0.3)


def test_a_dynamic_type_is_named_by_sdp_or_by_the_user(tmp_path):
    packets = [(0.02 * n, rtp(n, 960 * n, b"\xf8" * 80, 96)) for n in range(30)]
    bare = figures(tmp_path, packets)
    assert (bare["codec"], bare["jitter_max_ms"], bare["r"]) == (None, None, None)
    for record in (
        figures(tmp_path, [(0, sdp()), *packets]),
        figures(tmp_path, packets, payloads={96: "opus"}),
    ):
        assert (record["codec"], record["packet_ms"], record["scale"]) == ("opus", 20, "fullband")


@pytest.mark.parametrize("name", ["a.pcap", "a.pcapng"])
def test_a_truncated_file_gives_what_it_holds_and_says_so(tmp_path, name):
    path = write_capture(tmp_path / name, steady(range(100)))
    path.write_bytes(path.read_bytes()[:-300])
    found = callbench_json("capture", path)
    assert found["truncated"]
    assert found["streams"][0]["packets"] == 98
    assert found["assumed"] == {"delay_ms": 0, "jitter_buffer_ms": 60}


def test_a_file_that_is_no_capture_is_refused(tmp_path):
    (tmp_path / "a.pcap").write_text("not a capture at all, but a text")
    assert "a.pcap: is not a pcap" in callbench("capture", tmp_path / "a.pcap", status=2).stderr


@settings(max_examples=150)
@given(seed=st.integers(0, 2**32), name=st.sampled_from(["a.pcap", "a.pcapng"]))
def test_a_damaged_capture_is_read_or_refused(tmp_path_factory, seed, name):
    path = write_capture(tmp_path_factory.mktemp("fuzz") / name, [(0, sdp()), *SHORT])
    rng, data = np.random.default_rng(seed), np.fromfile(path, np.uint8)
    data[rng.integers(len(data), size=12)] = rng.choice([0, 1, 8, 96, 127, 128, 255], 12)
    data.tofile(path)
    with contextlib.suppress(InputError):
        assert sum(each.record()["packets"] for each in read_capture(path).streams) <= 13


SHORT = steady(range(12), payload=bytes(8))


def test_a_growing_queue_counts_as_delay_and_a_drifting_clock_does_not(tmp_path):
    packets = steady(range(3000))
    bloated = figures(tmp_path, [(1.02 * t, p) for t, p in packets])
    drifting = figures(tmp_path, [(1.0002 * t, p) for t, p in packets])
    assert bloated["queueing_ms"] == pytest.approx(600, rel=0.02)
    assert bloated["r"] < 50
    assert drifting["queueing_ms"] < 0.1


@pytest.mark.parametrize("jump", [-1500, 1500, 20_000])
def test_a_sender_that_counts_anew_loses_nothing(tmp_path, jump):
    packets = [(0.02 * n, rtp(n + jump * (n >= 2000), 160 * n)) for n in range(4000)]
    record = figures(tmp_path, packets)
    assert (record["lost"], record["duplicates"], record["restarts"]) == (0, 0, 1)


def test_a_long_outage_is_loss(tmp_path):
    assert figures(tmp_path, steady([*range(100), *range(1600, 1700)]))["lost"] == 1500


def test_frames_of_silence_do_not_set_the_packet_time(tmp_path):
    ticks = [*range(0, 3200, 160), *range(3200, 130_000, 1280)]
    sizes = [20] * 20 + [2] * 100
    packets = [
        (tick / 8000, rtp(n, tick, bytes(size), 18))
        for n, (tick, size) in enumerate(zip(ticks, sizes, strict=True))
    ]
    assert figures(tmp_path, packets)["packet_ms"] == 20


def test_opus_is_rated_in_the_band_that_its_packets_declare(tmp_path):
    wideband = [(0.02 * n, rtp(n, 960 * n, b"\x48" * 30, 96)) for n in range(30)]
    assert figures(tmp_path, [(0, sdp()), *wideband])["codec"] == "opus-wb-12"


def test_each_of_many_calls_on_one_port_gets_its_own_sdp(tmp_path):
    maps = ["96 G726-32/8000", "96 GSM/8000", "96 G729/8000"] * 20
    packets = [
        (5 * call + time_s, packet)
        for call, rtpmap in enumerate(maps)
        for time_s, packet in [(0, sdp(rtpmap=rtpmap)), *steady(range(5), kind=96, ssrc=call)]
    ]
    streams = read_capture(write_capture(tmp_path / "a.pcap", packets)).streams
    assert [stream.record()["codec"] for stream in streams] == ["g726-32", "gsm", "g729"] * 20
