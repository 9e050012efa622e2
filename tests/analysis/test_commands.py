import json
import os

import pytest

from callbench.analysis.learning.evaluation import evaluate
from callbench.analysis.learning.results import Evaluation
from callbench.analysis.report.corpus_page import write_report
from callbench.core.errors import InputError
from callbench.recorder.corpus import Corpus
from corpora import add_calls
from support import callbench, callbench_json


@pytest.fixture
def without_extra(tmp_path):
    """An environment in which the `learn` extra cannot be imported."""
    hide = (
        "from importlib.machinery import PathFinder\n"
        "find, hidden = PathFinder.find_spec, {'torch', 'safetensors', 'sklearn'}\n"
        "PathFinder.find_spec = lambda name, *rest: None if name in hidden else find(name, *rest)"
    )
    (tmp_path / "sitecustomize.py").write_text(hide)
    return os.environ | {"PYTHONPATH": str(tmp_path)}


def test_the_papers_full_size_model_trains_on_two_calls(tmp_path):
    corpus, options = add_calls(tmp_path / "tiny", ["ab"], 2), ("--steps", 1, "--clip-s", 10)
    card = callbench_json(
        "train", corpus, "--model", "SpeechQoE", "--out", tmp_path / "m", *options
    )
    assert (card["model"], card["simulated"], card["settings"]["clip_s"]) == ("speechqoe", True, 10)


def test_only_the_learners_need_the_extra_and_they_say_how_to_install_it(corpus, without_extra):
    for command in (["train", corpus, "--out", corpus / "model"], ["evaluate", corpus]):
        assert 'pip install ".[learn]"' in callbench(*command, status=2, env=without_extra).stderr
    table = callbench("evaluate", corpus, "--models", "emodel", env=without_extra).stdout
    assert table.splitlines()[1].split()[:2] == ["emodel", "100.0%"]
    callbench("report", corpus, "--out", corpus / "report.html", env=without_extra)
    assert "100.0%" in (corpus / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--models", "emodle"], "did you mean 'emodel'?"),
        (["--samples", 3, "--shots", 1], "keep one of them"),
        (["--label", "mood"], "is a corpus, whose labels are its ratings"),
        (["--ratings", "human"], "has no human ratings; use --ratings simulated"),
    ],
)
def test_a_bad_option_gets_its_remedy(corpus, options, message):
    assert message in callbench("evaluate", corpus, *options, status=2).stderr


def test_another_evaluation_or_a_report_leaves_the_kept_evaluation_alone(corpus, tmp_path):
    kept = evaluate(str(corpus), "emodel", controls=False)
    printed = callbench_json("evaluate", corpus, "--models", "majority", "--out", tmp_path / "e")
    assert json.loads((tmp_path / "e").read_text()) == printed
    with pytest.raises(InputError, match="is part of a corpus"):
        write_report(corpus, corpus / "evaluation.json")
    assert Evaluation.latest(corpus) == kept


def test_a_report_cannot_overwrite_the_corpus(corpus):
    result = callbench("report", corpus, "--out", corpus / "corpus.db", status=2)
    assert "is part of a corpus" in result.stderr
    assert len(Corpus(corpus).calls()) == 20
