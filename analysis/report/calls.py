"""Sections about the calls themselves: the rig, what it delivered, and the E-model's verdict."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean, median

from callbench.analysis.report.expectations import MOST_MODELLED, Leg, scales_of
from callbench.analysis.report.page import Section, spread
from callbench.analysis.report.plots import against
from callbench.profiles.schema import DIRECTIONS
from callbench.recorder.records import HEARS, Call, Rating

MAX_PROFILES = 200


@dataclass(frozen=True)
class Quantity:
    name: str
    unit: str
    digits: int
    expected: Callable[[Leg], float | None]
    measured: Callable[[Leg], float | None]


def _recorded(name: str, unit: str, digits: int, key: str, measured: str = "measured") -> Quantity:
    sides = (attrgetter(f"direction.{side}.{key}") for side in ("expected", measured))
    return Quantity(name, unit, digits, *sides)


def _forecast(name: str, unit: str, digits: int, key: str) -> Quantity:
    measured = attrgetter(f"direction.measured.{key}")
    return Quantity(name, unit, digits, lambda leg: getattr(leg.forecast, key, None), measured)


LOSS = _recorded("Packet loss", "%", 1, "loss_pct")
BURSTS = _forecast("Burst ratio", "", 2, "burst_ratio")
DELAY = _forecast("Link delay", "ms", 0, "delay_ms")
JITTER = _forecast("Jitter", "ms", 1, "jitter_ms")
MOUTH_TO_EAR = _recorded("Mouth-to-ear delay", "ms", 0, "mouth_to_ear_ms")
R = _recorded("E-model R", "", 1, "r", measured="emodel")


def call_marks(calls: Sequence[Call]) -> list[str]:
    return _some("simulated calls", [call.backend == "sim" for call in calls])


def talker_marks(calls: Sequence[Call]) -> list[str]:
    return _some("simulated talkers", [call.simulated_talkers for call in calls])


def rating_marks(ratings: Iterable[Rating]) -> list[str]:
    return _some("simulated ratings", [rating.origin == "simulated" for rating in ratings])


def overview(calls: Sequence[Call], ratings: Sequence[Rating]) -> Section:
    directions = [call.direction(name) for call in calls for name in DIRECTIONS]
    values = {
        "calls": len(calls),
        "minutes": sum(call.duration_s for call in calls) / 60,
        "profiles": len({call.profile for call in calls}),
        "talkers": len({direction.talker for direction in directions}),
        "mos": median(direction.emodel.mos for direction in directions),
        "scales": scales_of(calls),
        "rigs": Counter((call.backend, call.link) for call in calls).most_common(),
        "ratings": Counter(rating.origin for rating in ratings).most_common(),
        "warned": [(c.id, c.sitting.warnings) for c in calls if c.sitting and c.sitting.warnings],
        "days": sorted({call.placed_at[:10] for call in calls}),
        "versions": sorted({pair for call in calls for pair in call.versions.items()}),
    }
    marks = call_marks(calls) + talker_marks(calls) + rating_marks(ratings)
    return Section("overview", "Overview", values, marks)


def delivery(legs: Sequence[Leg]) -> Section:
    marks, panels = call_marks([leg.call for leg in legs]), []
    for quantity in (LOSS, BURSTS, DELAY, JITTER, MOUTH_TO_EAR, R):
        pairs = zip(map(quantity.expected, legs), map(quantity.measured, legs), strict=True)
        known = [(x, y) for x, y in pairs if x is not None and y is not None]
        unit = f" ({quantity.unit})" if quantity.unit else ""
        gaps = [measured - expected for expected, measured in known]
        panels.append(
            {
                "quantity": quantity,
                "image": known and against(known, (f"expected{unit}", f"measured{unit}"), marks),
                "median_gap": median(gaps) if gaps else None,
                "largest_gap": max(gaps, key=abs, default=None),
                "unknown": len(legs) - len(known),
            }
        )
    reasons = Counter(why for leg in legs for why in set(leg.direction.measured.unknown.values()))
    values = {
        "panels": panels,
        "reasons": reasons.most_common(5),
        "unforeseen": sum(leg.forecast is None for leg in legs),
        "most_modelled": MOST_MODELLED,
    }
    return Section("delivery", "Expected against measured", values, marks)


def profiles(legs: Sequence[Leg], ratings: Sequence[Rating]) -> Section:
    """A row for each profile, or for each of its directions where they were set differently."""
    scores = {(rating.call, HEARS[rating.side]): rating for rating in ratings}
    origins = sorted({rating.origin for rating in ratings})
    grouped = defaultdict(list)
    for leg in legs:
        grouped[leg.call.profile, None if leg.call.symmetric else leg.name].append(leg)

    mos = {key: [leg.direction.emodel.mos for leg in own] for key, own in grouped.items()}
    rows = []
    for key in spread(sorted(grouped, key=lambda key: -fmean(mos[key])), MAX_PROFILES):
        own = grouped[key]
        rated = [rating for leg in own if (rating := scores.get((leg.call.id, leg.name)))]
        rows.append(
            {
                "profile": key[0],
                "direction": key[1],
                "calls": len({leg.call.id for leg in own}),
                "pairs": [
                    (q, _mean(map(q.expected, own)), _mean(map(q.measured, own)))
                    for q in (LOSS, DELAY, JITTER, MOUTH_TO_EAR, R)
                ],
                "late_pct": fmean(leg.direction.measured.late_pct for leg in own),
                "mos": fmean(mos[key]),
                "mos_range": (min(mos[key]), max(mos[key])),
                "ratings": [_mean(r.score for r in rated if r.origin == o) for o in origins],
            }
        )
    values = {"rows": rows, "total": len(grouped), "origins": origins}
    marks = call_marks([leg.call for leg in legs])
    return Section("profiles", "R and MOS by profile", values, marks)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _some(mark: str, applies: Sequence[bool]) -> list[str]:
    return [mark if all(applies) else f"some {mark}"] if any(applies) else []
