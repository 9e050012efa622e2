import os
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from callbench.analysis.learning.sources import load_dataset
from callbench.analysis.report.corpus_page import write_report
from callbench.core.errors import InputError
from callbench.core.places import CACHE, EVALUATION
from callbench.recorder.booth.ledger import Ledger
from callbench.recorder.booth.study import Study
from callbench.recorder.call_files import CallFiles
from callbench.recorder.corpus import Corpus
from callbench.recorder.running import run
from callbench.recorder.sharing.withdrawing import withdraw
from callbench.recorder.verifying import verify
from corpora import add_calls
from labs import secret, speech, study, traces
from support import callbench, callbench_json

SECRET = secret(1, "s-ann")


@pytest.fixture
def corpus(tmp_path):
    return study(tmp_path / "corpus")


def model(path):
    path.parent.mkdir(exist_ok=True)
    save_file({"weights": np.zeros(2)}, path, {"callbench": SECRET})
    return path


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_withdraw_leaves_no_voice_or_answer_in_any_file(corpus):
    for name in (f"{CACHE}/features/x.npy", EVALUATION, ".model.0a1b2c3d.part"):
        (corpus / name).parent.mkdir(parents=True, exist_ok=True)
        (corpus / name).write_text(SECRET)
    model(corpus / CACHE / "checkpoints/x.safetensors")
    model(corpus / "models/all.safetensors")
    CallFiles(corpus, "killed-take").track("a_to_b.mic", speech(1, "s-ann"), 16_000)
    before, others = traces(corpus, "s-ann"), traces(corpus, "s-cat")
    assert {"corpus.db", "calls/p01-test-0/b_to_a.mic.flac"} <= set(before)
    assert sum(name.startswith("calls/p01") for name in before) == 20

    done = withdraw(corpus, "s-ann")

    assert traces(corpus, "s-ann") == []
    assert (done.calls, done.ratings, done.unchecked) == (2, 2, [])
    assert traces(corpus, "s-cat") == others
    assert verify(corpus) == (2, [], [], [])


@pytest.mark.parametrize("journal", ["DELETE", "PERSIST", "WAL"])
def test_withdraw_clears_free_pages_and_journals(corpus, journal):
    with closing(sqlite3.connect(corpus / "corpus.db")) as db:
        db.executescript(
            f"PRAGMA secure_delete = OFF; PRAGMA journal_mode = {journal};"
            "DELETE FROM ratings WHERE rater = 's-ann';"
        )
        assert db.execute("PRAGMA freelist_count").fetchone() > (0,)
    assert "corpus.db" in traces(corpus, "s-ann")
    withdraw(corpus, "s-ann")
    assert traces(corpus, "s-ann") == []
    assert [path.name for path in corpus.glob("corpus.db*")] == ["corpus.db"]


def test_withdraw_keeps_the_partners_ratings_but_trains_on_neither(corpus):
    withdraw(corpus, "S-Ann ")
    opened = Corpus(corpus)
    assert {rating.rater for rating in opened.ratings(every=True)} == {"s-bob", "s-cat", "s-dan"}
    assert {example.talker for example in load_dataset(corpus).examples} == {"s-cat", "s-dan"}
    assert [(s.withdrawn, len(s.consents)) for s in opened.subjects()[:2]] == [
        (True, 0),
        (False, 1),
    ]
    assert {call.sitting.shapes_right for call in opened.calls(erased=True) if call.erased} == {0}


def test_withdraw_deletes_a_report_in_the_corpus(corpus):
    write_report(corpus, corpus / "report.html", listen=1)
    assert withdraw(corpus, "s-ann").derived == 1
    assert not (corpus / "report.html").exists()


def test_withdraw_names_the_models_to_retrain(corpus, tmp_path):
    inside, beside = model(corpus / "a.safetensors"), model(tmp_path / "b.safetensors")
    far = model(tmp_path / "far/c.safetensors")
    os.utime(model(tmp_path / "before-the-study.safetensors"), (0, 0))
    save_file({"weights": np.zeros(2)}, tmp_path / "not-ours.safetensors")
    done = callbench_json("withdraw", corpus, "s-ann", "--models", far.parent, cwd=tmp_path)
    assert set(map(Path, done["retrain"])) == {inside, beside, far}
    assert (inside.exists(), beside.exists()) == (False, True)


def test_a_second_withdraw_spares_what_was_made_since(corpus):
    withdraw(corpus, "s-ann")
    model(corpus / "retrained.safetensors")
    os.utime(corpus / "retrained.safetensors", (2**32, 2**32))
    before = contents(corpus)
    again = withdraw(corpus, "s-ann")
    assert (again.calls, again.ratings, again.retrain) == (0, 0, [])
    assert contents(corpus) == before


@pytest.mark.parametrize(
    "step", [(Corpus, "erase"), (shutil, "rmtree"), (Path, "unlink"), (Corpus, "compact")]
)
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_killed_withdraw_shows_in_verify_and_is_finished_by_the_next(corpus, step):
    model(corpus / "a.safetensors")
    if not (child := os.fork()):
        setattr(*step, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
        try:
            withdraw(corpus, "s-ann")
        finally:
            os._exit(0)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    with pytest.raises(InputError, match="withdrawal is not complete"):
        verify(corpus)
    withdraw(corpus, "s-ann")
    assert traces(corpus, "s-ann") == []
    assert verify(corpus).ok


def test_withdraw_follows_a_cache_that_is_a_link(corpus, tmp_path):
    model(tmp_path / "big-disk/x.npy")
    (corpus / CACHE).symlink_to(tmp_path / "big-disk")
    withdraw(corpus, "s-ann")
    assert not any((tmp_path / "big-disk").iterdir())


def test_withdraw_names_a_file_it_cannot_judge_and_leaves_it(corpus):
    shutil.copy(corpus / "corpus.db", corpus / "corpus.db.bak")
    assert "corpus.db.bak" in callbench("withdraw", corpus, "s-ann", status=2).stderr
    assert traces(corpus, "s-ann") == ["corpus.db.bak"]


def test_a_dry_or_refused_withdraw_changes_nothing(corpus):
    before = contents(corpus)
    assert withdraw(corpus, "s-ann", dry_run=True).calls == 2
    with pytest.raises(InputError, match=r"no subject 's-anne'.*s-ann"):
        withdraw(corpus, "s-anne")
    with Corpus.recording(corpus), pytest.raises(InputError, match="another run"):
        withdraw(corpus, "s-ann")
    assert contents(corpus) == before


def test_the_booths_never_seat_a_withdrawn_pair_again(tmp_path):
    plan = Study(pairs=2, conditions=[{}], consent={"version": "1", "text": "I agree"})
    with Corpus.recording(corpus := tmp_path / "corpus") as opened:
        Ledger(opened, plan)
    withdraw(study(corpus), "s-ann")
    ledger = Ledger(Corpus(corpus), plan)
    assert (ledger.pending[1], len(ledger.pending[2])) == ([], 1)
    positions = Corpus(corpus).positions()
    assert [positions[call] for call in ledger.calls] == [0, 1]


def test_a_resumed_campaign_does_not_bring_back_a_withdrawn_talker(tmp_path):
    campaign = {"backend": "sim", "duration_s": 2, "profiles": [{"name": "x"}], "repeats": 1}
    talker = run(campaign, tmp_path, lanes=1).calls[0].a_to_b.talker
    withdraw(tmp_path, talker)
    with pytest.raises(InputError, match="has withdrawn"):
        run(campaign, tmp_path, lanes=1)
    assert not list(tmp_path.glob("calls/*"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE calls SET record = json_set(record, '$.id', '../..')", "id is damaged"),
        ("UPDATE calls SET record = json_set(record, '$.a_to_b.mic', '../x')", "mic is damaged"),
        ("DELETE FROM calls WHERE position = 0", "rated but not listed"),
    ],
)
def test_verify_refuses_a_booth_database_that_is_damaged(corpus, change, message):
    with closing(sqlite3.connect(corpus / "corpus.db")) as db:
        db.executescript(change)
    with pytest.raises(InputError, match=message):
        verify(corpus)


def test_verify_finds_a_booths_missing_changed_and_orphaned_files(corpus):
    names = [f"calls/p01-test-0/a_to_b.{track}.flac" for track in ("mic", "ear", "extra")]
    (corpus / names[0]).rename(corpus / names[2])
    (corpus / names[1]).write_bytes(b"x")
    assert verify(corpus) == (4, *([name] for name in names))


def test_a_stray_file_in_the_subjects_own_call_goes_and_is_not_named_as_left(tmp_path):
    corpus = add_calls(tmp_path / "corpus", [("a", "b"), ("c", "d")], 1)
    strays = [corpus / f"calls/call-{number}/copy.wav" for number in (1, 2)]
    for path in strays:
        path.touch()
    assert withdraw(corpus, "a").unchecked == strays[1:]
    assert [path.exists() for path in strays] == [False, True]
