"""The section on the signal scores that `score` or the gate left in a corpus."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from callbench.analysis.report.calls import MAX_PROFILES, call_marks, talker_marks
from callbench.analysis.report.page import Section, spread
from callbench.analysis.report.plots import ACCENT, Plot
from callbench.analysis.scores.kept import kept_scores
from callbench.analysis.scores.metrics import METRICS
from callbench.profiles.schema import DIRECTIONS
from callbench.recorder.records import Call

Points = list[tuple[float, float]]
"""The E-model's MOS and a score, for each direction that has one."""


def signal_scores(root: Path, calls: Sequence[Call]) -> list[Section]:
    """No section if nothing was scored."""
    kept, marks = kept_scores(root), call_marks(calls) + talker_marks(calls)
    groups: dict[tuple[str, str | None], dict[str, Points]] = defaultdict(lambda: defaultdict(list))
    for call in calls:
        for name in DIRECTIONS:
            way = call.direction(name)
            for score, value in kept.get(way.received, {}).items():
                if value is not None:
                    groups[call.profile, None if call.symmetric else name][score].append(
                        (way.emodel.mos, value)
                    )
    every = {score: [p for own in groups.values() for p in own.get(score, ())] for score in METRICS}
    scores = [score for score in METRICS if every[score]]
    if not scores:
        return []
    mos = {
        key: fmean(x for points in own.values() for x, _ in points) for key, own in groups.items()
    }
    rows = [
        (
            *key,
            mos[key],
            [fmean(y for _, y in p) if (p := groups[key][s]) else None for s in scores],
        )
        for key in spread(sorted(groups, key=lambda key: -mos[key]), MAX_PROFILES)
    ]
    total = len(calls) * len(DIRECTIONS)
    values = {
        "titles": [METRICS[score].title for score in scores],
        "rows": rows,
        "total": len(groups),
        "panels": [_panel(METRICS[score].title, every[score], total, marks) for score in scores],
    }
    return [Section("scores", "Signal scores", values, marks)]


def _panel(title: str, points: Points, total: int, marks: Sequence[str]) -> dict[str, object]:
    plot = Plot(marks)
    with plot.axes("E-model MOS", title) as axes:
        x, y = zip(*points, strict=True)
        axes.plot(x, y, "o", color=ACCENT, markersize=4, markeredgewidth=0, alpha=0.5)
        axes.locator_params(nbins=6)
    caption = f"{len(points):,} of {total:,} directions have this score."
    return {"title": title, "uri": plot.uri, "key": (), "caption": caption}
