"""Sections about the people in the calls: their ratings, their agreement and their turns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from callbench.analysis.conversation.opinions import Panel, Vote, mean_of
from callbench.analysis.conversation.turns import turns_of
from callbench.analysis.report.calls import MAX_PROFILES, rating_marks, talker_marks
from callbench.analysis.report.page import Section, spread
from callbench.core import jobs
from callbench.core.errors import InputError
from callbench.core.progress import Tracker
from callbench.recorder.corpus import Corpus
from callbench.recorder.records import HEARS, Call, Rating

MOST_CALLS = 500
"""Whose audio is measured."""


def people(corpus: Corpus, track: Tracker) -> Iterator[Section]:
    """A rating still counts when the partner has withdrawn."""
    calls = {call.id: call for call in corpus.calls(erased=True) if call.counts}
    if ratings := [rating for rating in corpus.ratings(every=True) if rating.call in calls]:
        yield _opinions(calls, ratings)
    if audible := [call for call in calls.values() if not call.erased]:
        yield _conversation(corpus, audible, track)


def _opinions(calls: dict[str, Call], ratings: Sequence[Rating]) -> Section:
    """Ratings of different origins are never pooled."""
    votes = defaultdict(list)
    for rating in ratings:
        call = calls[rating.call]
        condition = (
            call.profile if call.symmetric else f"{call.profile}, heard by {rating.side.upper()}"
        )
        partner = call.direction(HEARS[rating.side]).talker
        votes[rating.origin].append(Vote(condition, rating.rater, partner, rating.score))
    panels = []
    for origin in sorted(votes):
        panel = Panel(votes[origin])
        conditions, raters = panel.conditions(), panel.raters()
        panels.append(
            {
                "origin": origin,
                "conditions": spread(conditions, MAX_PROFILES),
                "raters": raters[:MAX_PROFILES],
                "cut": max(len(conditions), len(raters)) > MAX_PROFILES,
                "alpha": panel.alpha(),
            }
        )
    values = {"panels": panels, "most": MAX_PROFILES}
    return Section("opinions", "Ratings by condition", values, rating_marks(ratings))


def _conversation(corpus: Corpus, calls: Sequence[Call], track: Tracker) -> Section:
    by_mos = sorted(calls, key=lambda c: -c.a_to_b.expected.common_r - c.b_to_a.expected.common_r)
    chosen, measured, lost = spread(by_mos, MOST_CALLS), defaultdict(list), 0
    measure = partial(jobs.attempt, partial(turns_of, corpus.root))
    with jobs.threads(jobs.cores()) as pool:
        results = pool.map(lambda call: (call.id, measure(call)), chosen)
        found = dict(track(results, "Measuring turns", len(chosen)))
    for call in chosen:
        if isinstance(turns := found[call.id], InputError):
            lost += 1
        else:
            measured[call.profile].append(turns)
    rows = [
        (profile, len(own), [mean_of(values) for values in zip(*own, strict=True)])
        for profile, own in spread(list(measured.items()), MAX_PROFILES)
    ]
    values = {"rows": rows, "shown": sum(row[1] for row in rows), "calls": len(calls), "lost": lost}
    return Section("conversation", "Conversation", values, talker_marks(chosen))
