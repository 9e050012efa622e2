"""Regenerate the measured figures of the manual.

    .ci/with-docker python benchmarks/everything.py DATA_FOLDER OUT_FOLDER [PAGE ...]

DATA_FOLDER holds librispeech-test-clean, tcd-voip and ravdess. What each page's benchmarks print
goes to OUT_FOLDER/PAGE.txt. All of it takes about two hours, wants an idle machine, and needs the
peers that each benchmark names. The status is 1 if any could not run, or missed its bounds.
"""

import shlex
import subprocess
import sys
import time
from pathlib import Path

SPEECH, VOIP = "{data}/librispeech-test-clean", "{data}/tcd-voip"
RAVDESS = "{data}/ravdess --label label --split-by text --classes calm,happy,sad,angry,fearful"
EVALUATE = f"callbench evaluate {RAVDESS} --folds 4 --models speechqoe,speechqoe-plus"
SCORES = "pesq-wb,pesq-nb,stoi,dnsmos,dnsmos-sig,dnsmos-bak,plcmos"
SEARCH = f"callbench talkers search {VOIP} --most all --base {SCORES}"
PAGES = {
    "booths": ("booth.py virtual", "booth.py browsers"),
    "calibration": ("callbench calibrate -p fair --set codec=none",),
    "capture": ("capture.py",),
    "codecs": (f"codecs.py {SPEECH}",),
    "degrade": (f"degrade.py {SPEECH}",),
    "figures": ("commands.py",),
    "link": ("link.py netem", "link.py userspace", "link.py userspace --lanes 25"),
    "live-audio": ("live.py delay", "live.py drift", "live.py browsers"),
    "planning": ("plan.py",),
    "recognition": (
        f"callbench recognise {SPEECH} -r whisper -r pocketsphinx:3000 --seconds 80 "
        "--out {out}/words",
    ),
    "report": ("report.py",),
    "scores": tuple(f"score.py {VOIP} {name}" for name in ("speed", "lag", "long")),
    "speaker-dependency": (
        SEARCH,
        f"{SEARCH} --hold-out degradation",
        "talkers.py speed",
        f"talkers.py noise {VOIP}",
    ),
    "speechqoe": (
        f"{EVALUATE} --samples 3",
        f"{EVALUATE} --shots 3",
        "callbench demo --backend sim --out {out}/demo",
        "maml.py",
    ),
    "speechqoe-plus": (
        f"callbench train {RAVDESS} --out {{out}}/model.safetensors",
        f"assess.py {SPEECH} {{out}}/model.safetensors",
    ),
    "stack": ("stack.py",),
    "twin": (
        f"twin.py record {SPEECH} {{out}}/twin",
        "twin.py compare {out}/twin",
        "twin.py speed",
    ),
    "validate": (f"callbench validate {VOIP} --predicted pesq-wb",),
}


def regenerate(page, data, out):
    """Yield whether each of a page's benchmarks ended well."""
    with Path(out, f"{page}.txt").open("w") as log:
        for line in PAGES[page]:
            name, *arguments = (word.format(data=data, out=out) for word in shlex.split(line))
            program = ["-m", name] if name == "callbench" else [Path(__file__).parent / name]
            print(f"\n$ {name} {shlex.join(arguments)}", file=log, flush=True)
            start = time.monotonic()
            status = subprocess.call([sys.executable, *program, *arguments], stdout=log)
            print(f"[status {status} after {time.monotonic() - start:.0f} s]", file=log, flush=True)
            yield not status or (status == 1 and arguments[:1] == ["validate"])  # its verdict


def main(data, out, *pages):
    if unknown := set(pages) - PAGES.keys():
        sys.exit(f"There is no page {min(unknown)}; choose from {', '.join(PAGES)}.")
    Path(out).mkdir(parents=True, exist_ok=True)
    if failed := [page for page in pages or PAGES if False in [*regenerate(page, data, out)]]:
        sys.exit(f"Look at {', '.join(failed)} in {out}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
