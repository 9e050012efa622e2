"""Sweeps: a grid or a seeded sample over a profile's keys."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from callbench.analysis.planning.points import Points, Rated, rate_points
from callbench.core.errors import InputError
from callbench.core.progress import Tracker, silent
from callbench.core.seeds import generator
from callbench.core.table_out import Column, Labels, records_of
from callbench.impairments.emodel.planning import CALL_S
from callbench.profiles.loading import Source, changed, load_profile
from callbench.profiles.schema import Profile
from callbench.profiles.variations import Variation, check_variation, parse_variation

MAX_POINTS = 10_000_000
MAX_CALLS = 2000


@dataclass(frozen=True)
class Sweep:
    profile: Profile
    variations: Sequence[Variation]
    duration_s: float
    points: Points
    rated: Rated
    measured: dict[str, Column] = field(default_factory=dict)

    def columns(self) -> dict[str, Column]:
        """The varied keys, the E-model's answer, and what any calls measured."""
        keys = {
            key: Labels(list(map(str, c.names)), c.codes) if isinstance(c, Labels) else c
            for key, c in self.points.items()
        }
        return keys | self.rated.columns() | self.measured

    def profile_at(self, row: int) -> Profile:
        values = {
            key: c.names[c.codes[row]] if isinstance(c, Labels) else float(c[row])
            for key, c in self.points.items()
        }
        return changed(self.profile, values | {"name": f"point-{row + 1:04}"}, "--vary")

    def records(self) -> list[dict[str, Any]]:
        return records_of(self.columns())


def sweep(
    vary: Sequence[str] | str,
    profile: Source | None = None,
    *,
    samples: int | None = None,
    seed: int = 0,
    duration_s: float = CALL_S,
    track: Tracker = silent,
) -> Sweep:
    """Rate every combination of the values in `vary`, or so many `samples` of them."""
    base = load_profile(profile)
    variations = [parse_variation(text) for text in ([vary] if isinstance(vary, str) else vary)]
    keys = [variation.key for variation in variations]
    if not keys or len(set(keys)) < len(keys):
        raise InputError("give --vary once for each key, as in network.delay_ms=0:400:10.")
    for variation in variations:
        check_variation(base, variation)
        if variation.continuous and not samples:
            raise InputError(f"--vary {variation.key}: add a :STEP, or draw --samples N points.")
    count = samples or math.prod(len(variation.values) for variation in variations)
    if count > MAX_POINTS:
        raise InputError(
            f"this sweep has {count:,} points, and the limit is {MAX_POINTS:,}; "
            "take larger steps, or draw fewer --samples."
        )
    points = _sample(variations, count, seed) if samples else grid(variations)
    return Sweep(base, variations, duration_s, points, rate_points(base, points, duration_s, track))


def grid(variations: Sequence[Variation]) -> Points:
    """The last key changes fastest."""
    places = np.indices([len(each.values) for each in variations], np.int32)
    return {
        each.key: _column(each, index.ravel())
        for each, index in zip(variations, places, strict=True)
    }


def place_calls(
    swept: Sweep, backend: str, corpus: Path | str, seed: int = 0, track: Tracker = silent
) -> list[str]:
    """Place a call at each point, and add its worse direction to the sweep. Returns what failed."""
    from callbench.recorder.running import run

    count = len(swept.rated.r)
    if count > MAX_CALLS:
        raise InputError(f"--backend: this sweep needs {count} calls; the limit is {MAX_CALLS}.")
    profiles = [swept.profile_at(row) for row in range(count)]
    campaign = {"backend": backend, "duration_s": swept.duration_s, "seed": seed, "panel": False}
    outcome = run(campaign | {"profiles": profiles}, corpus, track=track)
    figures = {}
    for call in outcome.calls:
        way = min(call.a_to_b, call.b_to_a, key=lambda way: way.emodel.r)
        ppl = way.measured.loss_pct + way.measured.late_pct
        figures[call.profile] = (way.emodel.r, way.emodel.mos, way.measured.mouth_to_ear_ms, ppl)
    table = np.array([figures.get(profile.name, (None,) * 4) for profile in profiles], float)
    names = (f"{backend}_{name}" for name in ("r", "mos", "mouth_to_ear_ms", "ppl"))
    swept.measured.update(zip(names, table.T, strict=True))
    return [f"{miss.id}: {miss.cause}" for miss in outcome.misses] + list(map(str, outcome.faults))


def _sample(variations: Sequence[Variation], count: int, seed: int) -> Points:
    points = {}
    for each in variations:
        rng = generator(seed, each.key)
        if each.continuous:
            points[each.key] = rng.uniform(each.values[0], each.values[1], count).round(6)
        else:
            points[each.key] = _column(each, rng.integers(len(each.values), size=count))
    return points


def _column(variation: Variation, index: Any) -> Any:
    numbers = variation.numbers()
    return Labels(variation.values, index) if numbers is None else numbers[index]
