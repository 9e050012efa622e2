import base64
import re
import sqlite3
from contextlib import closing
from html import escape
from html.parser import HTMLParser
from io import BytesIO

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from callbench import InputError, withdraw
from callbench.analysis.learning.evaluation import evaluate
from callbench.analysis.report.calls import BURSTS, DELAY, JITTER
from callbench.analysis.report.corpus_page import write_report
from callbench.analysis.report.expectations import legs_of
from callbench.analysis.report.page import spread
from callbench.profiles.schema import Connection
from callbench.recorder.corpus import Corpus
from callbench.recorder.running import run
from corpora import add_calls, voice


class Page(HTMLParser):
    def __init__(self, corpus, **options):
        super().__init__()
        self.faults = write_report(str(corpus), f"{corpus}/report.html", **options)
        self.html = (corpus / "report.html").read_text(encoding="utf-8")
        self.elements = []
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    def section(self, name):
        return re.search(f'<section id="{name}">(.*?)</section>', self.html, re.DOTALL)[1]

    def text(self, name):
        return " ".join(re.sub("<.*?>", " ", self.section(name)).split())


def test_the_page_needs_no_other_file_and_its_audio_is_the_calls(corpus):
    page = Page(corpus, listen=2)
    links = [a[key] for _, a in page.elements for key in ("src", "href") if key in a]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert (len(page.all("img")), len(page.all("audio"))) == (6, 4)
    # The worst call's listener rated it 1, and hears a partner who rated it 5.
    played, _ = soundfile.read(
        BytesIO(base64.b64decode(page.all("audio")[-1]["src"].split(",")[1]))
    )
    assert np.std(played) == pytest.approx(np.std(voice(5)), rel=0.1)


def test_a_profiles_row_sets_expected_beside_measured(tmp_path):
    page = Page(add_calls(tmp_path / "c", ["ab"], 5, profile="wan"), listen=0)
    row = "wan 5 1.0 → 1.5 0.0 40 → 43 0.0 → 0.0 120 → 125 68.0 → 68.0 3.40 3.0"
    assert row in page.text("profiles")
    assert not page.all("audio")


def test_delay_and_bursts_are_set_beside_what_the_whole_profile_implies(tmp_path):
    network = {"delay_ms": 100, "jitter_ms": 30, "keep_order": True}
    network["outages"] = [{"at_s": 2, "for_s": 1}]
    profile = {"name": "held", "network": network, "phone": {"jitter_buffer_ms": 150}}
    run({"backend": "sim", "duration_s": 10, "profiles": [profile], "panel": False}, tmp_path)
    for leg in legs_of(Corpus(tmp_path).calls()):
        assert min(DELAY.measured(leg) - 100, BURSTS.measured(leg) - 1) > 8
        assert DELAY.expected(leg) == pytest.approx(DELAY.measured(leg), abs=5)
        assert JITTER.expected(leg) == pytest.approx(JITTER.measured(leg), abs=3)
        assert BURSTS.expected(leg) == pytest.approx(BURSTS.measured(leg), rel=0.5)


def test_a_trace_that_has_gone_does_not_stop_the_report(tmp_path):
    corpus = Corpus(add_calls(tmp_path / "c", ["ab"], 1))
    (call,), gone = corpus.calls(), Connection(network={"trace": str(tmp_path / "gone.csv")})
    replayed = call.a_to_b.model_copy(update={"requested": gone})
    corpus.amend(call.model_copy(update={"a_to_b": replayed}))
    assert "jitter for 1 direction:" in Page(corpus.root, listen=0).text("delivery")


def test_a_mix_of_bands_is_ranked_on_the_common_scale(tmp_path):
    slow = {"name": "wide", "codec": "g722", "network": {"delay_ms": 150}}
    run({"backend": "sim", "duration_s": 2, "profiles": [{"name": "narrow"}, slow]}, tmp_path)
    narrow, wide = (call.a_to_b.emodel for call in Corpus(tmp_path).calls())
    page = Page(tmp_path, listen=2)
    assert "mix narrowband and wideband" in page.text("overview")
    assert narrow.mos > wide.mos
    for name in ("profiles", "listening"):
        text = page.text(name)
        assert text.index("wide ") < text.index("narrow ")
        assert f"{narrow.common_mos:.2f}" in text
        assert f"{narrow.mos:.2f}" not in text


def test_the_stored_evaluation_is_shown_until_new_calls_outdate_it(corpus):
    confusion = evaluate(corpus, ["emodel"]).models["emodel"].confusion
    shown = Page(corpus, listen=0).section("models")
    assert re.findall(r'class="cell.*?>(\d+)<', shown) == list(map(str, np.ravel(confusion)))
    assert "Out of date" not in shown
    assert "Out of date" in Page(add_calls(corpus, ["ab"], 1), listen=0).text("models")


@pytest.mark.parametrize("origin", ["simulated", "human"])
def test_every_section_is_marked_if_and_only_if_it_is_simulated(tmp_path, origin):
    corpus = add_calls(tmp_path / "c", ["ab", "cd"], 2, origin=origin)
    evaluate(corpus, ["emodel"])
    page = Page(corpus, listen=1)
    marked = ["simulated" in page.section(section["id"]) for section in page.all("section")]
    assert len(marked) >= 7
    assert set(marked) == {origin == "simulated"}


def test_users_text_stays_text(tmp_path):
    text = "<script>alert(1)</script> {{ 7 * 7 }} $x^$ & Büro"
    corpus = add_calls(tmp_path / "<marquee>", [(text, "b"), "cd"], 2, profile=text)
    evaluate(corpus, ["emodel"])
    page = Page(corpus, listen=1)
    assert not page.all("script") + page.all("marquee")
    for name in ("models", "profiles", "listening"):
        assert escape(text) in page.section(name)


def test_calls_without_ratings_or_some_measurements_still_get_a_report(tmp_path):
    unknown = {"mouth_to_ear_ms": None, "unknown": {"mouth_to_ear_ms": "no speech arrived"}}
    corpus = add_calls(tmp_path / "c", ["ab"], 1, **unknown)
    with closing(sqlite3.connect(corpus / "corpus.db")) as db, db:
        db.execute("DELETE FROM ratings")
    page = Page(corpus)
    assert "Ratings none" in page.text("overview")
    assert "no rated calls" in page.text("models")
    assert "Not measured in 2 directions: no speech arrived" in page.text("delivery")


def test_one_lost_track_does_not_stop_the_report(tmp_path):
    corpus = add_calls(tmp_path / "c", ["ab"], 2)
    (corpus / "calls/call-1/b.flac").unlink()
    page = Page(corpus)
    assert [fault.endswith("b.flac: no such file; check the path.") for fault in page.faults] == [1]
    assert len(page.all("audio")) == 2


@given(st.integers(2, 300), st.integers(2, 50))
def test_a_selection_spans_the_best_to_the_worst_without_repeats(count, limit):
    chosen = spread(range(count), limit)
    assert (chosen[0], chosen[-1], len(set(chosen))) == (0, count - 1, min(count, limit))


def test_a_corpus_that_withdrawals_emptied_says_so(tmp_path):
    withdraw(add_calls(tmp_path / "corpus", [("a", "b")], 1), "a")
    with pytest.raises(InputError, match="withdrawals erased all its calls"):
        write_report(tmp_path / "corpus", tmp_path / "report.html")
