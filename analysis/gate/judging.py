"""Record a campaign and judge it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from callbench.analysis.gate.baseline import drops
from callbench.analysis.gate.figures import Figures, figures_of
from callbench.analysis.scores.metrics import METRICS, scorers_of
from callbench.core.errors import InputError
from callbench.core.progress import Tracker, silent
from callbench.core.wording import first_and_more
from callbench.profiles.schema import DIRECTIONS
from callbench.recorder.campaign import Campaign, load_campaign
from callbench.recorder.corpus import Corpus
from callbench.recorder.records import Call
from callbench.recorder.running import BrokenRunError, Outcome, run

FAILED = 1


class Check(NamedTuple):
    """One call, or one comparison with the baseline."""

    name: str
    profile: str
    status: int
    """The exit status that it calls for."""
    problems: list[str]


@dataclass(frozen=True)
class Verdict:
    campaign: Campaign
    outcome: Outcome
    checks: list[Check]

    @property
    def status(self) -> int:
        """0 passed; 1 quality fell short; 2 bad input; 3 the rig is broken."""
        return max(check.status for check in self.checks)

    @property
    def problems(self) -> list[str]:
        """A sentence for each; one that many calls share is said once."""
        names = defaultdict(list)
        for check in self.checks:
            for problem in check.problems:
                names[problem].append(check.name)
        return [f"{first_and_more(own)}: {problem}" for problem, own in names.items()]


def gate(
    campaign: Campaign | Path | str | Mapping[str, Any],
    out: Path | str,
    *,
    baseline: Path | str | None = None,
    lanes: int | None = None,
    track: Tracker = silent,
) -> Verdict:
    """Record a campaign as `run` does, and hold its calls to their `expect` and to a baseline."""
    if not isinstance(campaign, Campaign):
        campaign = load_campaign(campaign)
    limits = {profile.name: campaign.expect | profile.expect for profile in campaign.profiles}
    scores: dict[str, Collection[str]] = {
        name: [score for score in METRICS if {f"{score}_min", f"{score}_max"} & set(own)]
        for name, own in limits.items()
    }
    scorers_of(score for wanted in scores.values() for score in wanted)
    earlier = _earlier_calls(Path(baseline), Path(out), campaign) if baseline is not None else []
    try:
        outcome = run(campaign, out, lanes=lanes, track=track)
    except BrokenRunError as error:
        outcome = error.outcome

    figures = figures_of(Path(out), outcome.calls, scores, track)
    unmet: dict[str, list[str]] = defaultdict(list)
    for each in figures:
        unmet[each.call.id] += _unmet(each, limits[each.call.profile])
    checks = [_check(call.id, call.profile, unmet[call.id]) for call in outcome.calls]
    checks += [Check(miss.id, miss.profile, miss.status, [miss.cause]) for miss in outcome.misses]
    checks += [Check("left out", "input", fault.status, [str(fault)]) for fault in outcome.faults]
    if baseline is not None:
        checks += _comparisons(figures, figures_of(Path(baseline), earlier, scores, track), scores)
    return Verdict(campaign, outcome, checks)


def _check(name: str, profile: str, problems: list[str]) -> Check:
    return Check(name, profile, FAILED if problems else 0, problems)


def _unmet(figures: Figures, limits: Mapping[str, float]) -> Iterator[str]:
    for key, limit in limits.items():
        figure, _, bound = key.rpartition("_")
        value, where = figures.values[figure], f"{figures.direction} {figure}"
        if value is None:
            yield f"{where} is unknown: {figures.why_unknown(figure)}"
        elif value < limit if bound == "min" else value > limit:
            yield f"{where} is {value:.4g}, {'below' if bound == 'min' else 'above'} {limit:g}"


def _earlier_calls(baseline: Path, out: Path, campaign: Campaign) -> list[Call]:
    if baseline.resolve() == out.resolve():
        raise InputError(f"{baseline}: is also the output; record into another folder.")
    names = {profile.name for profile in campaign.profiles}
    calls = [call for call in Corpus(baseline).calls() if call.profile in names]
    if lacking := sorted(names - {call.profile for call in calls}):
        raise InputError(f"{baseline}: has no call of {lacking[0]}; record this campaign into it.")
    if other := {call.backend for call in calls} - {campaign.backend}:
        raise InputError(f"{baseline}: was recorded on {other.pop()}; use the same backend.")
    return calls


def _comparisons(
    now: Sequence[Figures], before: Sequence[Figures], scores: Mapping[str, Collection[str]]
) -> Iterator[Check]:
    groups: dict[tuple[str, str], tuple[list[Figures], list[Figures]]] = defaultdict(
        lambda: ([], [])
    )
    for era, figures in enumerate((now, before)):
        for each in figures:
            groups[each.call.profile, each.direction][era].append(each)
    tests = len(DIRECTIONS) * sum(1 + len(wanted) for wanted in scores.values())
    for profile in dict.fromkeys(each.call.profile for each in now):
        problems = [
            f"{name} {drop}" for name in DIRECTIONS for drop in drops(*groups[profile, name], tests)
        ]
        yield _check(f"{profile} against the baseline", profile, problems)
