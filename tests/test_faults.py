"""Each command that writes is killed, interrupted, denied its disk, or run twice at once.

CALLBENCH_KILLS sets the rounds for each command.
"""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from callbench import Corpus, run, verify
from callbench.impairments.voices import BUILT_IN
from support import callbench

CAMPAIGN = "{backend: sim, duration_s: 3, profiles: [good, poor], repeats: 5}"
COMMANDS = {
    "run": "run {given}/c.yaml --out out",
    "degrade": f"degrade {BUILT_IN} out -p fair",
    "merge": "merge {given}/corpus {given}/other --out out",
    "export": "export {given}/corpus --format audiofolder --out out",
    "import": "import {given}/rated --out out",
    "withdraw": "withdraw out {subject}",
    "report": "report {given}/corpus --out out/report.html",
    "sweep": "plan sweep --vary network.delay_ms=0:400:0.01 --out out/sweep.csv",
    "score": "score out --metric stoi --out out/new/scores.csv",
    "train": "train out --model speechqoe --width 4 --steps 40 --out out/new/model.safetensors",
    "evaluate": "evaluate out --models emodel-offset --out out/new/evaluation.json",
    "recognise": "recognise {given}/rated -r command:true -p good --out out",
}
ON_A_CORPUS = ("withdraw", "score", "train", "evaluate")
KEPT = ("cache/scores/*/*/*.json", "cache/checkpoints/*.safetensors", "heard/*/[!.]*")
ROUNDS = int(os.environ.get("CALLBENCH_KILLS", 1))


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    folder = tmp_path_factory.mktemp("given")
    (folder / "c.yaml").write_text(CAMPAIGN)
    run(folder / "c.yaml", folder / "corpus", lanes=1)
    run({"backend": "sim", "duration_s": 3, "profiles": "fair"}, folder / "other", lanes=1)
    shutil.copytree(BUILT_IN / "john", folder / "rated")
    rows = "".join(f"{path.name},john,3,words\n" for path in (folder / "rated").iterdir())
    (folder / "rated/metadata.csv").write_text(f"file,talker,rating,text\n{rows}")
    return folder


class Job:
    def __init__(self, name, given, folder):
        folder.mkdir()
        self.folder, self.out = folder, folder / "out"
        subject = Corpus(given / "corpus").calls()[0].talkers[0]
        self.arguments = COMMANDS[name].format(given=given, subject=subject).split()
        self.command = [sys.executable, "-m", "callbench", *self.arguments]
        if name in ON_A_CORPUS:
            shutil.copytree(given / "corpus", self.out)

    def start(self):
        """Returns once it has begun to write."""
        before = self._stamp()
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        child = subprocess.Popen(self.command, cwd=self.folder, start_new_session=True, **options)
        while self._stamp() == before and child.poll() is None:
            time.sleep(0.001)
        return child

    def result(self):
        """Every name, and the content of the files that hold no time or path."""
        paths = (p for p in self.out.rglob("*") if p.is_file() and not p.name.endswith(".lock"))
        compared = (".flac", ".csv", ".safetensors")
        return {
            str(p.relative_to(self.out)): p.suffix in compared and p.read_bytes() for p in paths
        }

    def finished(self):
        """When each file of a listed call, and each result kept for a rerun, was written."""
        files = [path for pattern in KEPT for path in self.out.glob(pattern)]
        if (self.out / "corpus.db").exists():
            assert verify(self.out).ok
            files += (self.out / name for call in Corpus(self.out).calls() for name in call.files)
        return {path: path.stat().st_mtime_ns for path in files}

    def _stamp(self):
        return (self.out if self.out.exists() else self.folder).stat().st_mtime_ns


@pytest.fixture(scope="module", params=COMMANDS)
def unbroken(request, given, tmp_path_factory):
    job = Job(request.param, given, tmp_path_factory.mktemp("unbroken") / "job")
    with job.start() as child:
        start = time.monotonic()
        assert child.wait() == 0, child.stderr.read()
    return request.param, time.monotonic() - start, job.result()


def test_a_kill_or_ctrl_c_at_any_moment_loses_no_finished_work(unbroken, given, tmp_path):
    name, writing_s, whole = unbroken
    for turn in range(ROUNDS):
        job, rng = Job(name, given, tmp_path / "job"), random.Random(f"{name} {turn}")
        with job.start() as child:
            time.sleep(rng.uniform(0, 0.8 * writing_s))
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGINT if rng.random() < 0.2 else signal.SIGKILL)
            try:
                assert "Traceback" not in child.communicate(timeout=60)[1]
            finally:
                child.kill()  # One that hangs must fail the test, and not hang it too.
        kept = {} if name == "withdraw" else job.finished()
        if not (name == "export" and job.result() == whole):  # it never writes over an export
            callbench(*job.arguments, cwd=job.folder)
        assert job.result() == whole
        assert kept.items() <= job.finished().items()
        shutil.rmtree(job.folder)


@pytest.mark.parametrize("mount", ["size=160k", "ro"])
def test_a_full_or_read_only_disk_gives_one_message_and_loses_nothing(
    unbroken, given, tmp_path, mount
):
    name, _, whole = unbroken
    alone = ("unshare", "--map-root-user", "--mount")
    if not shutil.which("unshare") or subprocess.call([*alone, "true"]):
        pytest.skip("this machine does not let a test mount a small disk of its own")
    job = Job(name, given, tmp_path / "job")
    (tmp_path / "disk").mkdir()
    script = f"""mount -t tmpfs tmpfs disk && cp -a job/. disk && used=$(du -sk disk | cut -f1)
        mount -o remount,{mount.replace("160", "$((used + $ROOM))")} disk && cd disk
        "$@"; status=$?; cp -a . ../after; exit $status"""
    room = os.environ | {"ROOM": "4" if name in (*ON_A_CORPUS, "report", "recognise") else "160"}
    options = {"cwd": tmp_path, "env": room, "capture_output": True, "text": True}
    failed = subprocess.run([*alone, "sh", "-c", script, "-", *job.command], **options, check=False)
    assert failed.returncode == 2, failed.stderr
    assert "disk" in failed.stderr.splitlines()[-1], failed.stderr
    assert "Traceback" not in failed.stderr
    shutil.rmtree(job.folder)
    (tmp_path / "after").rename(job.folder)
    callbench(*job.arguments, cwd=job.folder)
    assert job.result() == whole


def test_two_runs_at_once_leave_what_one_would(unbroken, given, tmp_path):
    name, _, whole = unbroken
    job = Job(name, given, tmp_path / "job")
    options = {"cwd": job.folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    children = [subprocess.Popen(job.command, **options, text=True) for _ in range(2)]
    for child in children:
        told = child.communicate(timeout=120)[1]
        refused = child.returncode == 2 and re.search("another run|not an empty folder", told)
        assert child.returncode == 0 or refused, told
    job.finished()
    assert job.result() == whole


@pytest.mark.parametrize(
    "command",
    [
        "run c.yaml --out corpus --junit corpus/corpus.db",
        "run c.yaml --out corpus --junit c.yaml",
        "report other --out corpus/corpus.db",
        "report other --out c.yaml",
        "degrade rated/02.flac corpus/calls/good-001/a_to_b.mic.flac",
        "capture corpus/calls/good-001/a_to_b.sent.pcap --trace rated/02.flac",
    ],
)
def test_no_output_replaces_an_input_a_recording_or_another_kind_of_file(given, command):
    before = (given / command.split()[-1]).read_bytes()
    assert "give another name" in callbench(*command.split(), cwd=given, status=2).stderr
    assert (given / command.split()[-1]).read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        "degrade rated corpus/calls/good-001",
        "degrade rated corpus/cache",
        "run c.yaml --out corpus/calls/inner",
        "import rated --out corpus/calls/inner",
        "export other --format kaldi --out corpus/calls/inner",
        "recognise rated -r command:true --out corpus/calls/inner",
    ],
)
def test_no_folder_of_results_goes_among_a_corpuss_own_files(given, command):
    before = sorted(given.rglob("*"))
    assert "part of a corpus" in callbench(*command.split(), cwd=given, status=2).stderr
    assert sorted(given.rglob("*")) == before


@pytest.mark.parametrize(
    "command",
    [
        "plan table links.csv --set a_to_b.network.trace=trace.csv --out trace.csv",
        "emodel --table links.csv --set network.trace=trace.csv --out trace.csv",
        f"degrade {BUILT_IN}/john/01.flac --set channel.room_noise=room.flac room.flac",
    ],
)
def test_a_file_that_a_profile_names_is_an_input_too(tmp_path, command):
    (tmp_path / "links.csv").write_text("ppl\n1\n")
    (tmp_path / "trace.csv").write_text("send_ms,delay_ms\n0,20\n20,21\n")
    shutil.copy(BUILT_IN / "john/02.flac", tmp_path / "room.flac")
    assert "is an input" in callbench(*command.split(), cwd=tmp_path, status=2).stderr


def test_a_check_of_an_output_makes_no_folder(given, tmp_path):
    callbench("run", given / "c.yaml", "--out", "c", "--junit", "c/for/ci.xml", cwd=tmp_path)
    callbench("degrade", "absent.wav", "x/y.wav", cwd=tmp_path, status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["c"]


def test_an_import_that_lost_its_mark_is_not_given_to_another_source(given, tmp_path):
    callbench("import", given / "rated", "--out", tmp_path)
    (tmp_path / ".imported").write_text("")
    told = callbench("import", given / "rated", "--out", tmp_path, status=2).stderr
    assert "holds other files" in told


def test_ctrl_c_in_a_finalizer_still_ends_the_command():
    code = """if True:
        import signal, sys, time
        from callbench.cli import main
        signal.signal(signal.SIGINT, signal.default_int_handler)
        class Doomed:
            def __del__(self):
                raise KeyboardInterrupt
        @main.app.command()
        def slow():
            Doomed()
            for _ in range(3000):
                time.sleep(0.01)
        main.main()
    """
    result = subprocess.run([sys.executable, "-c", code, "slow"], capture_output=True, text=True)
    assert (result.returncode, "Traceback" in result.stderr) == (130, False)
