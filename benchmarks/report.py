"""`report` on 10,000 calls in 2,500 profiles, and the time that Chromium takes to show the page.

    python benchmarks/report.py

The demo's 100 calls are placed on `sim`. Each is then listed 100 times, so that the copies
share its audio. The report reads that of 500 calls, however many there are.
"""

import shutil
import tempfile
import time
from itertools import groupby
from pathlib import Path

from playwright.sync_api import sync_playwright
from timing import CALLBENCH, whole_process

from callbench import Corpus, load_campaign, run
from callbench.recorder.campaign import DEMO

COPIES = 100
PAINTED = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def make_corpus(root):
    calls = run(load_campaign(DEMO, {"backend": "sim"}), root).calls
    with Corpus.recording(root) as corpus:
        ratings = {call: list(own) for call, own in groupby(corpus.ratings(), lambda r: r.call)}
        for copy in range(1, COPIES):
            for call in calls:
                names = {"id": f"{call.id}-{copy}", "profile": f"{call.profile}-{copy}"}
                own = (r.model_copy(update={"call": names["id"]}) for r in ratings[call.id])
                corpus.add(call.model_copy(update=names), own, copy)


def main(folder):
    corpus, page = folder / "corpus", folder / "report.html"
    make_corpus(corpus)
    seconds, megabytes = whole_process(CALLBENCH, "report", corpus, "--out", page, rounds=1)
    print(f"{len(Corpus(corpus).positions()):,} calls: {seconds:.1f} s, {megabytes:.0f} MB")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        tab.goto(page.as_uri())
        tab.evaluate(PAINTED)
        print(f"{page.stat().st_size / 1e6:.1f} MB, shown in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
