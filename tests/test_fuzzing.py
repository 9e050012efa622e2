"""Each reader gets damaged copies of a good input. It must read them or refuse them.

CALLBENCH_FUZZ sets the rounds for each reader.
"""

import json
import os
import random
import re
import shutil
import struct
import zipfile
from pathlib import Path

import pytest
import soundfile
from captures import sdp, steady, write_capture

import callbench
from callbench import InputError
from callbench.core.documents import parse_settings
from callbench.core.table_out import records_of, write_table
from callbench.impairments.degrade.manifest import read_manifest
from callbench.impairments.emodel.tables import rate_table
from callbench.impairments.traces import read_trace
from callbench.impairments.voices import BUILT_IN
from callbench.recorder.amplitudes import read_amplitudes
from callbench.recorder.booth.audio.headset import Headset
from callbench.recorder.booth.schedule import estimate
from callbench.recorder.booth.study import load_study
from callbench.testbed.fitness import check_carried
from support import ROOT

ROUNDS = int(os.environ.get("CALLBENCH_FUZZ", 60))
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SCRAPS = [
    *"\n\r\t ,;|:\"'[]{}()#&*!?-=%./\\\0\ufeff\u2028é٣²",
    *("", "", "0", "1", "-1", "100", "0.0", "1e-300", "1e308", "1e999", "9" * 30, "1,5", "1.500"),
    *("nan", "inf", "null", "~", "yes", "[]", "{}", "[[1]]", "{a: 1}", "&a ", "*a", "<<: ", "? "),
    *("ms", "Total", "profiles", "network", "a_to_b", "name", "x" * 300, "\n  ", "\n- ", "\n---\n"),
]
PROFILE = """name: wan
codec: pcma
phone: {packet_ms: 20, jitter_buffer_ms: 60}
network:
  delay_ms: 120
  jitter_ms: 10
  loss_pct: 2
  burst_ratio: 2
  outages: [{at_s: 30, for_s: 2, every_s: 20}]
channel: {slr: 8, ps: 55, q: 20, band: [300, 3400], codecs: [g726-32], room_noise: pink}
expect: {mos_min: 3}
b_to_a:
  network: {loss_pct: 5, rate_kbit_s: 100}
"""
CAMPAIGN = """backend: sim
seed: 1
repeats: 2
speech: talkers
panel: {reaction: 1}
profiles: [good, {name: a, network: {loss_pct: 5}}, {profiles: [{codec: gsm}]}]
"""
VOTES = "condition,file,listener,vote,guess\n" + "".join(
    f"c{n % 6},f{n % 12},l{n // 12},{1 + n % 6 * 2 // 3 + n // 12 % 2},{1 + n % 12 / 4}\n"
    for n in range(24)
)
MEANS = "condition;mos;std;n;guess\n" + "".join(f"c{n};{n},5;0,7;24;{n * n}\n" for n in range(6))


def damaged(text, rng):
    parts = re.findall(r"[\w.]+|.", text, re.DOTALL)
    for _ in range(rng.choice([1, 1, 2, 4])):
        words = [place for place, part in enumerate(parts) if part[:1].isalnum()] or [0]
        place = rng.choice(words) if rng.random() < 0.7 else rng.randrange(len(parts))
        new = rng.choice(SCRAPS if rng.random() < 0.8 else parts)
        parts[place] = new if rng.random() < 0.8 else parts[place] + new
    text = "".join(parts)
    return text[: rng.randrange(len(text) + 1)] if rng.random() < 0.1 else text


def saved(text, name="input.csv"):
    Path(name).write_text(text, encoding="utf-8", newline="")
    return Path(name)


def rated(profile):
    check_carried(profile, "sim", 10)
    return callbench.rate_profile(profile)


def part_of_a_workbook(text):
    with zipfile.ZipFile("good.xlsx") as good, zipfile.ZipFile("input.xlsx", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, text if name.endswith("sheet1.xml") else good.read(name))
    return records_of(callbench.rate_links("input.xlsx").columns)


def a_sheet():
    write_table(Path("good.xlsx"), {"site": ["Oslo", "Rome"], "delay": [20, 80], "loss": [0, 2.5]})
    with zipfile.ZipFile("good.xlsx") as book:
        return book.read("xl/worksheets/sheet1.xml").decode()


def a_manifest():
    Path("speech").mkdir()
    shutil.copy(BUILT_IN / "john/01.flac", "speech")
    callbench.degrade_folder("speech", "heard", callbench.Degrader("fair"), jobs=1)
    return Path("heard/manifest.jsonl").read_text()


def streams(text):
    write_capture(Path("call.pcap"), [(0, text.encode()), *steady(range(20), kind=96)])
    return [stream.record() for stream in callbench.read_capture("call.pcap").streams]


READERS = {
    "profile": (PROFILE, lambda t: list(map(rated, callbench.load_profiles(saved(t, "p.yaml"))))),
    "campaign": (CAMPAIGN, lambda t: callbench.load_campaign(saved(t, "c.yaml")).repeats),
    "study": (
        (ROOT / "examples/study.yaml").read_text().replace("independent-25", "good"),
        lambda t: estimate(load_study(saved(t, "s.yaml"))),
    ),
    "--set": (
        "network.outages=[{at_s: 1, for_s: 2}]",
        lambda t: rated(callbench.load_profile("good", parse_settings([t]))),
    ),
    "--vary range": ("network.loss_pct=0:10:2", lambda t: callbench.sweep(t).records()),
    "--vary list": ("phone.packet_ms=20,30", lambda t: callbench.sweep(t, samples=3).records()),
    "links": (
        "Sites\nsite;RTT (ms);jitter;loss %;codec\nOslo;40;2;0,5;G.711\nRome;;8;3;gsm\n",
        lambda t: records_of(callbench.rate_links(saved(t)).columns),
    ),
    "symbols": (
        "site,Ta,Ppl,STMR,qdu\n,ms,%,dB,\nOslo,150,2.5,15,1\nRome,20,0,,4\n",
        lambda t: list(rate_table(saved(t), {}, "narrowband").records()),
    ),
    "workbook": (a_sheet, part_of_a_workbook),
    "trace": (
        "send_ms,rtt_ms,lost\n0,40,0\n20,42.5,0\n40,,1\n60,39,0\n",
        lambda t: read_trace(saved(t, f"{hash(t)}.csv"), 10),
    ),
    "votes": (VOTES, lambda t: callbench.validate(saved(t), "guess").document()),
    "means": (MEANS, lambda t: callbench.validate(saved(t), "guess").document()),
    "amplitudes": ("n,value\n1,0.5\n2,-0.25\n3,0\n", lambda t: read_amplitudes(saved(t)).tolist()),
    "manifest": (a_manifest, lambda t: list(read_manifest(saved(t, "m.jsonl")))),
    "sdp": (sdp().decode() + "a=fmtp:96 useinbandfec=1\r\n", streams),
}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_or_refused(read, text):
    """No crash, no number that JSON cannot hold, and no endless message."""
    try:
        json.dumps(read(text), allow_nan=False)
    except InputError as error:
        return len(str(error)) < 2000
    return True


@pytest.mark.parametrize("name", READERS)
def test_damaged_text_is_read_or_refused(name):
    good, read = READERS[name]
    good = good() if callable(good) else good
    assert read(good)
    failures = {}
    for turn in range(ROUNDS):
        text = damaged(good, random.Random(f"{name} {turn}"))
        try:
            assert read_or_refused(read, text)
        except Exception as error:
            failures.setdefault(f"{error!r:.90}", text)
    assert not failures, "\n".join(f"{cause}: {text!r}" for cause, text in failures.items())


@pytest.mark.parametrize("name", ["speech.wav", "speech.flac"])
def test_damaged_audio_is_degraded_or_refused(name):
    Path("in").mkdir()
    soundfile.write(name, soundfile.read(BUILT_IN / "john/01.flac")[0][8000:12_000], 16_000)
    for turn in range(ROUNDS):
        rng, data = random.Random(f"{name} {turn}"), bytearray(Path(name).read_bytes())
        for _ in range(2):
            data[rng.randrange(rng.choice([48, len(data)]))] = rng.choice([0, 1, 3, 127, 255])
        Path("in", f"{turn}-{name}").write_bytes(data[: rng.choice([len(data)] * 3 + [50])])
    outcome = callbench.degrade_folder("in", "out", callbench.Degrader(), jobs=1)
    assert outcome.made
    assert outcome.made + len(outcome.faults) == ROUNDS


def test_a_booths_damaged_sound_is_played_or_refused():
    numbers = [0, 1, 480, 1e9, -1, 2.0**47, -(2.0**47), 1e300, float("nan"), float("inf")]
    rng, headset, refused = random.Random(0), Headset(10, 0), 0
    for turn in range(20 * ROUNDS):
        message = struct.pack("<dd", *rng.choices(numbers, k=2)) + rng.randbytes(960)
        try:
            headset.receive(message[: rng.choice([0, 15, 16, 17, 976, 976, 976])], 4800 * turn)
        except ValueError:
            refused += 1
        block = headset.microphone(4800 * turn)
        assert len(block) == 480
        assert len(headset.earphones(4800 * turn, block)) < 1000
    assert 0 < refused < 20 * ROUNDS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('r="B3"', 'r="B99999999999"', "cannot be read as a workbook"),
        (
            "</sheetData>",
            '</sheetData><mergeCells><mergeCell ref="D9:XFD1048576"/></mergeCells>',
            "merges over 2,000,000 cells",
        ),
    ],
)
def test_a_small_workbook_that_stands_for_a_vast_one_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        part_of_a_workbook(a_sheet().replace(old, new))


def test_a_row_that_is_numbered_beyond_the_last_is_not_waited_for():
    sheet = a_sheet().replace('<row r="3"', f'<row r="{"9" * 30}"')
    assert sheet != a_sheet()
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        part_of_a_workbook(sheet)


@pytest.mark.parametrize("entry", ["/", "x" * 300])
def test_a_profile_that_cannot_be_a_file_is_refused_by_its_place_in_the_list(entry):
    with pytest.raises(InputError, match=r"profiles\.2"):
        callbench.load_campaign({"profiles": ["good", entry]})


def test_a_number_that_would_overflow_is_refused_by_its_line():
    with pytest.raises(InputError, match="line 2: guess is 1e308"):
        callbench.validate(saved(VOTES.replace("1.0", "1e308", 1)), "guess")


def test_a_short_list_that_stands_for_millions_of_profiles_is_refused():
    with pytest.raises(InputError, match="profiles holds over 100,000 profiles"):
        callbench.load_campaign({"profiles": ["moeller-40"] * 80_000})
