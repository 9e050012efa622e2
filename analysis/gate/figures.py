"""The numbers of a call that an expectation can name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from callbench.analysis.scores.kept import corpus_scores
from callbench.analysis.scores.material import clip_of
from callbench.analysis.scores.scorer import Values
from callbench.core.progress import Tracker
from callbench.impairments.emodel.opinion import mos_from_r
from callbench.profiles.expectations import MEASURED
from callbench.profiles.schema import DIRECTIONS, DirectionName
from callbench.recorder.records import Call

_OF_ARRIVALS = ("late_pct", "burst_ratio")
"""A dead call would meet any limit on these."""


@dataclass(frozen=True)
class Figures:
    call: Call
    direction: DirectionName
    values: dict[str, float | None]
    unscored: str | None = None
    """Why a signal score is None."""

    def why_unknown(self, figure: str) -> str:
        unknown = self.call.direction(self.direction).measured.unknown
        if figure in _OF_ARRIVALS:
            return "no packet arrived"
        return unknown.get(figure, f"the received track {self.unscored}".rstrip("."))


def figures_of(
    root: Path, calls: Sequence[Call], scores: dict[str, Collection[str]], track: Tracker
) -> list[Figures]:
    """Each direction's figures, with the signal `scores` that are wanted for each profile."""
    ways = [(call, name) for call in calls for name in DIRECTIONS]
    wanted = [(clip_of(root, c.direction(name)), scores.get(c.profile, ())) for c, name in ways]
    signals = corpus_scores(root, wanted, None, track)
    return [
        _figures(call, name, {score: signal.values.get(score) for score in names}, signal.error)
        for (call, name), (_, names), signal in zip(ways, wanted, signals, strict=True)
    ]


def _figures(call: Call, name: DirectionName, signal: Values, fault: str | None) -> Figures:
    way = call.direction(name)
    # R carries over between the bands' scales and MOS does not, so every MOS here is G.107's.
    values = {"r": way.emodel.r, "mos": float(mos_from_r(way.emodel.r))}
    measured = way.measured.model_dump(include=set(MEASURED))
    for delay in ("delay_ms", "mouth_to_ear_ms"):
        if measured[delay] is not None:
            measured[delay] += way.measured.swell_ms
    if way.measured.lost == way.measured.packets:
        measured |= dict.fromkeys(_OF_ARRIVALS)
    return Figures(call, name, {**values, **measured, **signal}, fault)
