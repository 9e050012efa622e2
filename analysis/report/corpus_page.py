"""The report on a corpus."""

from pathlib import Path

from callbench.analysis.learning.results import Evaluation
from callbench.analysis.report.calls import delivery, overview, profiles
from callbench.analysis.report.expectations import legs_of, on_one_scale
from callbench.analysis.report.listening import listening
from callbench.analysis.report.models import comparison
from callbench.analysis.report.page import write_page
from callbench.analysis.report.people import people
from callbench.analysis.report.scores import signal_scores
from callbench.core.outputs import check_output
from callbench.core.progress import Tracker, silent
from callbench.recorder.corpus import Corpus

_LISTEN = 6


def write_report(
    source: Path | str, out: Path | str, *, listen: int | None = None, track: Tracker = silent
) -> list[str]:
    """Write the page, with `listen` calls to play. Returns a message for each unusable track."""
    source, out = Path(source), Path(out)
    corpus = Corpus(source)
    calls, ratings = on_one_scale(corpus.some_calls()), corpus.ratings()
    check_output(out, "page", source)
    legs = legs_of(calls)
    sections = [
        overview(calls, ratings),
        *comparison(Evaluation.latest(source), len(calls), len(ratings)),
        delivery(legs),
        profiles(legs, ratings),
        *signal_scores(source, calls),
        *people(corpus, track),
    ]
    if listen is None:
        # A page travels, and `withdraw` cannot follow it.
        listen = _LISTEN * all(call.simulated_talkers for call in calls)
    if listen:
        sections.append(listening(source, calls, ratings, listen, track))
    write_page(out, source.resolve().name, sections)
    return [fault for section in sections for fault in section.faults]
