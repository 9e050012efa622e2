"""What becomes of calls and ratings, in virtual time."""

import errno
import json
from types import SimpleNamespace

import pytest

from booths import study
from callbench.core.errors import InputError
from callbench.recorder.booth.web.desk import RefusedError
from callbench.recorder.corpus import Corpus
from callbench.recorder.sharing.withdrawing import withdraw
from virtual_booths import Lab, act, open_desk

TWO_CALLS = study(duration_s=2, conditions=[{"name": "secret-1"}, {"name": "secret-2"}])


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path, TWO_CALLS) as lab:
        lab.seat()
        yield lab


def warnings(lab):
    return " ".join(lab.desk.operator_view()["warnings"])


def finish(lab):
    call = lab.call()
    lab.rate("a")
    lab.rate("b")
    return call


def test_a_rating_counts_once_and_the_first_stands(lab):
    call = lab.call()
    for score in (4, 4, 1):
        lab.rate("a", score)
    assert lab.screens() == ["waiting", "rating"]
    with pytest.raises(RefusedError):
        lab.act("b", do="rate", call="another", score=1, fatigue=1)
    assert [(r.call, r.side, r.score) for r in lab.corpus.ratings()] == [(call, "a", 4)]


def test_a_booth_is_told_neither_the_condition_nor_its_partners_answers(tmp_path):
    questions = [{"name": "remarks", "text": "Remarks"}]
    with Lab(tmp_path, TWO_CALLS | {"questions": questions}) as lab:
        lab.seat()
        told = [lab.desk.wording(), lab.desk.booth_view("b")]
        lab.begin_call()
        told.append(lab.desk.booth_view("b"))
        lab.finish_call()
        told.append(lab.desk.booth_view("b"))
        lab.rate("a", answers={"remarks": "secret remark"})
        assert lab.desk.booth_view("b") == told[-1]
        assert "secret" not in json.dumps(told)
        assert lab.desk.booth_view("a")["code"] not in json.dumps(told)
        assert "secret" in json.dumps(lab.desk.operator_view())


def test_the_operator_pauses_repeats_and_skips(lab):
    lab.act("a", do="ready")
    lab.act("operator", do="pause")
    lab.act("b", do="ready")
    assert lab.screens() == ["paused", "paused"]
    lab.act("operator", do="resume")
    first = finish(lab)

    lab.begin_call()
    with pytest.raises(RefusedError):
        lab.act("operator", do="repeat", target=first)
    lab.act("operator", do="repeat", target="p01-r1-002")
    lab.finish_call()
    lab.act("operator", do="repeat", target=first)
    second = finish(lab)
    for _ in range(2):
        lab.act("operator", do="skip", target="p01-r1-002")

    assert lab.screens() == ["done", "done"]
    calls = lab.corpus.calls()
    assert [(call.id, bool(call.rejected)) for call in calls] == [(first, True), (second, False)]
    assert calls[0].profile == calls[1].profile
    assert [rating.call for rating in lab.corpus.ratings()] == [second, second]


def test_the_operator_is_warned_within_seconds_of_a_bad_track(tmp_path):
    with Lab(tmp_path, study(duration_s=9)) as lab:
        lab.seat()
        lab.begin_call()
        assert not warnings(lab)
        lab.gains = [0, 100]
        lab.run(2.2)
        assert warnings(lab) == "Booth A's microphone is silent. Booth B's microphone is clipped."
        lab.stall(0, 5000)
        lab.finish_call()
        assert "Booth A lost its connection. Booth A's sound is missing." in warnings(lab)
        assert not lab.corpus.calls()


def test_a_full_disk_keeps_nothing_of_a_call_and_offers_it_again(lab, monkeypatch):
    def full(path, packets):
        raise OSError(errno.ENOSPC, "No space left on device")

    for name, failing, cause in (
        ("shutil.disk_usage", lambda path: SimpleNamespace(free=1000), "is full; make room"),
        ("callbench.recorder.call_files.write_pcap", full, "No space left on device"),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(name, failing)
            lab.call()
        assert cause in warnings(lab)
        assert lab.screens() == ["paused", "paused"]
        assert not list(lab.corpus.root.glob("calls/*"))
        lab.act("operator", do="resume")
    assert finish(lab).startswith("p01-r1-001")


def test_a_study_resumes_on_another_day_and_takes_a_new_pair(tmp_path, monkeypatch):
    document = study(duration_s=2, rounds=2, practice=["poor"])
    with Lab(tmp_path, document) as lab:
        lab.seat()
        _, rated = finish(lab), finish(lab)
        assert lab.screens() == ["done", "done"]
        assert {rating.call for rating in lab.corpus.ratings()} == {rated}
        codes = [subject.pseudonym for subject in lab.corpus.subjects()]

    monkeypatch.setattr("callbench.recorder.booth.conductor.STILL_SEATED_S", -60)
    with Lab(tmp_path, document | {"pairs": 2}) as lab:
        assert lab.screens() == ["idle", "idle"]
        assert [pair["left"] for pair in lab.desk.operator_view()["pairs"]] == [1, 3]
        lab.seat()
        assert finish(lab).startswith("p01-r2-001")
        assert [subject.pseudonym for subject in lab.corpus.subjects()] == codes
        with pytest.raises(InputError, match="begun with another value of seed"):
            open_desk(tmp_path, document | {"seed": 5}, lab.corpus)


def test_withdraw_finds_all_that_a_booth_stored_and_ends_the_pairs_calls(tmp_path):
    document = TWO_CALLS | {"questions": [{"name": "remarks", "text": "Remarks"}]}
    with Lab(tmp_path, document) as lab:
        lab.seat()
        lab.call()
        lab.rate("a", answers={"remarks": "my own words"})
        code, root = lab.desk.booth_view("a")["code"], lab.corpus.root
    assert withdraw(root, code).ratings == 1
    assert {path.name for path in root.rglob("*") if path.is_file()} <= {"corpus.db", ".lock"}
    assert b"my own words" not in (root / "corpus.db").read_bytes()
    with Corpus.recording(root) as corpus:
        desk = open_desk(tmp_path, document, corpus)
        assert desk.screen("a") == "idle"
        with pytest.raises(RefusedError, match="no calls left"):
            act(desk, "operator", do="seat", pair=1)


def test_consent_is_kept_with_its_text_and_asked_again_when_that_changes(tmp_path):
    with Corpus.recording(tmp_path / "corpus") as corpus:
        desk = open_desk(tmp_path, study(), corpus)
        act(desk, "operator", do="seat", pair=1)
        for side, answer in (("a", "agree"), ("a", "agree"), ("b", "decline")):
            act(desk, side, do=answer)
        (subject,) = corpus.subjects()
        assert [consent.text for consent in subject.consents] == ["You may stop at any time."]
        assert (desk.screen("a"), desk.screen("b")) == ("microphone", "declined")

        desk = open_desk(tmp_path, study(consent={"version": "1", "text": "Other"}), corpus)
        assert desk.screen("a") == "consent"


def test_a_name_in_another_letter_case_does_not_start_the_pairs_again(tmp_path):
    with Corpus.recording(tmp_path / "corpus") as corpus:
        desk = open_desk(tmp_path, study(name="Pilot"), corpus)
        act(desk, "operator", do="seat", pair=1)
        act(desk, "a", do="agree")
        with pytest.raises(InputError, match="holds 'Pilot'; spell name that way"):
            open_desk(tmp_path, study(name="pilot"), corpus)


def test_a_replacement_consents_for_themselves_and_gets_a_new_code(lab):
    first = lab.desk.booth_view("a")["code"]
    for pair in (None, 1):
        lab.act("operator", do="seat", pair=pair)
    assert lab.screens() == ["consent", "consent"]
    lab.act("a", do="agree")
    assert lab.desk.booth_view("a")["code"] != first


def test_an_owed_rating_is_not_discarded_by_a_click(lab):
    lab.call()
    lab.rate("a")
    for message in ({"do": "skip", "target": "p01-r1-001"}, {"do": "seat", "pair": None}):
        with pytest.raises(RefusedError, match="Booth B has yet to rate"):
            lab.act("operator", **message)


def test_a_call_that_is_made_again_counts_once(lab):
    lab.call()
    lab.rate("a", 4)
    lab.desk._conductor.seat(None)  # as when the server was down for long
    lab.seat()
    again = finish(lab)
    assert {rating.call for rating in lab.corpus.ratings()} == {again}
    assert len(lab.corpus.ratings(every=True)) == 3
