"""Each command, Python entry point and page, on a usual input and on one ten times as large.

    python benchmarks/commands.py [commands] [python] [pages]

Inputs are made from the built-in speech. Each job runs once, as a whole process, with only the
encoder cached. The last column is the wait for the larger job's first line of progress, or its end.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import soundfile
from timing import CALLBENCH, whole_process

from callbench import Corpus
from callbench.analysis.learning.plus.encoder import Encoder
from callbench.analysis.learning.settings import DEFAULT_ENCODER
from callbench.core.audio import find_audio
from callbench.impairments.voices import BUILT_IN

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import captures

import booths

CALLS, CLIPS = "20 `sim` calls of 10 s", "12 clips"
COMMANDS = (
    ("`run`", CALLS, "run campaign.yaml --out corpus"),
    ("`calls`", CALLS, "calls corpus --json"),
    ("`verify`", CALLS, "verify corpus"),
    ("`export`", CALLS, "export corpus --format audiofolder --out exported"),
    ("`merge`", CALLS, "merge corpus --out merged"),
    ("`withdraw`", CALLS, "withdraw merged {subject}"),
    ("`score`, STOI", CALLS, "score corpus --metric stoi"),
    ("`train`", CALLS, "train corpus --out plus.safetensors"),
    ("`train --model speechqoe`", CALLS, "train corpus --model speechqoe --out cnn.safetensors"),
    ("`evaluate`, after `train`", CALLS, "evaluate corpus --models speechqoe-plus,emodel"),
    ("`adapt`", CALLS, "adapt corpus --talker {subject} --model plus.safetensors --out own"),
    ("`report`", CALLS, "report corpus --out report.html"),
    ("`assess`", CLIPS, "assess clips --model plus.safetensors"),
    ("`import`", CLIPS, "import clips --out imported"),
    ("`degrade`", CLIPS, "degrade clips heard -p fair"),
    ("`talkers describe`", CLIPS, "talkers describe clips --out voices.csv"),
    (
        "`recognise`, overhead",
        CLIPS,
        "recognise clips -r command:true -p good --out words",
    ),
    ("`listen --dry-run`", CLIPS, "listen listening.yaml --dry-run"),
    ("`validate`", "2,400 votes", "validate votes.csv --predicted guess"),
    ("`plan table`", "1,000 links", "plan table links.csv --out rated.csv"),
    (
        "`plan sweep`",
        "10,000 points",
        "plan sweep --vary channel.ta=0:{size}:1e-4 --out s.csv",
    ),
    ("`emodel --table`", "1,000 rows", "emodel --table symbols.csv --out rated.csv"),
    ("`capture`", "200 calls with SDP, of 1 s", "capture calls.pcap"),
)
PYTHON = (
    ("`emodel`", "100,000 connections", "emodel(ta=np.linspace(0, 400, 100_000 * size)).mos"),
    ("`sweep`", "100,000 points", "sweep(f'network.loss_pct=0:{size}:1e-5').columns()"),
    ("`rate_links`", "1,000 links", "rate_links('links.csv')"),
    ("`read_capture`", "200 calls with SDP, of 1 s", "read_capture('calls.pcap')"),
    ("`degrade`", "a minute", "degrade(np.sin(np.arange(960_000 * size) / 9), 16_000, 'fair')"),
    ("`run`", CALLS, "run('campaign.yaml', 'calls')"),
    ("`Corpus.calls`", CALLS, "Corpus('calls').calls()"),
    ("`validate`", "2,400 votes", "validate('votes.csv', 'guess')"),
    ("`write_report`", CALLS, "write_report('calls', 'calls.html')"),
)
CONSENT = {"version": "1", "text": "You may stop at any time."}


def make_inputs(size):
    rng = np.random.default_rng(size)
    profiles = [{"network": {"loss_pct": 2 * number, "delay_ms": 50}} for number in range(10)]
    campaign = {"backend": "sim", "duration_s": 10, "profiles": profiles, "repeats": 2 * size}
    Path("campaign.yaml").write_text(str(campaign))
    rows = rng.uniform(0, [400, 10], (1000 * size, 2))
    for name, header in (("links.csv", "delay,loss"), ("symbols.csv", "ta,ppl")):
        np.savetxt(name, rows, "%.2f", ",", header=header, comments="")
    guess = rng.uniform(1, 5, 100 * size).repeat(24)
    votes = np.clip(guess + rng.normal(0, 0.5, len(guess)), 1, 5).round()
    rows = np.column_stack([np.arange(len(guess)) // 24, guess, votes])
    np.savetxt("votes.csv", rows, "%d,%.2f,%d", header="condition,guess,vote", comments="")
    make_clips(size)
    packets = [
        (2 * call + time_s, packet)
        for call in range(200 * size)
        for time_s, packet in [(0, captures.sdp()), *captures.steady(range(50), ssrc=call)]
    ]
    captures.write_capture(Path("calls.pcap"), packets)


def make_clips(size):
    """Each copy has a gain of its own, or caches would know it."""
    rows = ["file_name,speaker,text,rating"]
    for copy in range(size):
        for number, path in enumerate(find_audio(BUILT_IN)[::3]):
            name = f"c{number % 4}/{copy}-{number}.flac"
            Path("clips", name).parent.mkdir(parents=True, exist_ok=True)
            samples, rate = soundfile.read(path)
            soundfile.write(f"clips/{name}", samples * 0.95**copy, rate)
            rows.append(f"{name},{path.parent.name},a few words,3")
    Path("clips/metadata.csv").write_text("\n".join(rows))
    Path("listening.yaml").write_text(str(listening_test(size)))


def listening_test(size):
    return {"stimuli": str(Path("clips").absolute()), "listeners": 24 * size, "consent": CONSENT}


def watched(command):
    """Wall time, and the time until the first line on stderr or the end."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        first = child.stderr.readline()
        silent_s, told = time.perf_counter() - start, first + child.stderr.read()
    if child.returncode not in (0, 1):  # 1 is a verdict
        sys.exit(f"failed: {command}: {told.decode()}")
    return time.perf_counter() - start, silent_s


def commands(size):
    for name, what, line in COMMANDS:
        subject = Corpus("corpus").calls()[0].talkers[0] if "{subject}" in line else ""
        yield name, what, *watched([CALLBENCH, *line.format(subject=subject, size=size).split()])


def python(size):
    for name, what, call in PYTHON:
        code = f"import callbench, numpy as np; size = {size}; callbench.{call}"
        yield name, what, watched([sys.executable, "-c", code])[0], None


def pages(size):
    """From the request until the page shows its last row or its first question."""
    study = booths.study(pairs=19 * size, rounds=5, conditions=["independent-25"])
    with booths.sync_playwright() as playwright:
        options = {"executable_path": shutil.which("chromium")}
        page = playwright.chromium.launch(**options).new_page()

        def shown(link, text):
            start = time.perf_counter()
            page.goto(link)
            page.get_by_text(text).last.wait_for()
            return time.perf_counter() - start, None

        page.goto("about:blank")
        Path("study").mkdir()
        start = time.perf_counter()
        with booths.Server(Path("study").absolute(), study) as server:
            what = "19 pairs of 125 calls"
            yield "`booth`, until it serves", what, time.perf_counter() - start, None
            yield "Its operator's page", what, *shown(server.links["operator"], "125")
            server.act("operator", do="seat", pair=1)
            yield "A booth's page", what, *shown(server.links["a"], CONSENT["text"])
        Path("test").mkdir()
        with booths.Server(
            Path("test").absolute(), listening_test(size), command="listen"
        ) as server:
            link = server.links["operator"]
            yield "`listen`, the operator's page", "24 listeners", *shown(link, str(24 * size))


def timings(parts, size):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["CALLBENCH_CACHE"] = f"{folder}/cache"
        Encoder(DEFAULT_ENCODER)
        make_inputs(size)
        return {part: list(part(size)) for part in parts}


def main(*names):
    parts = [part for part in (commands, python, pages) if part.__name__ in names or not names]
    print(f"--help: {whole_process(CALLBENCH, '--help')[0]:.2f} s")
    usual, large = timings(parts, 1), timings(parts, 10)
    for part in parts:
        print(
            f"\n| {part.__name__} | Usual input | Time | Ten times that | Silent |\n{'|---' * 5}|"
        )
        for (name, what, small_s, _), (*_, large_s, silent_s) in zip(
            usual[part], large[part], strict=True
        ):
            silent = "" if silent_s is None else f"{silent_s:.1f} s"
            print(f"| {name} | {what} | {small_s:.1f} s | {large_s:.1f} s | {silent} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
