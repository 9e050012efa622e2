"""A planner's table, with one link or site a row, rated."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from callbench.analysis.planning.headings import USUAL, factor_of, keys_of
from callbench.analysis.planning.points import rate_points
from callbench.core.errors import InputError
from callbench.core.table_out import Column, Labels
from callbench.core.tables import Table, read_table
from callbench.impairments.emodel.parameters import Values
from callbench.profiles.loading import Source, changed, load_profile
from callbench.profiles.network import FASTEST_KBIT_S
from callbench.profiles.schema import DIRECTIONS, Profile

_UNITS = {"ms": "ms", "pct": "%"}


class RatedTable(NamedTuple):
    table: Table
    columns: dict[str, Column]
    """The table's own, then the E-model's."""
    used: dict[str, str]
    """The profile key that each heading was read as."""


def rate_links(path: Path | str, profile: Source | None = None) -> RatedTable:
    """An empty cell takes its value from `profile`."""
    base, table = load_profile(profile), read_table(Path(path), USUAL)
    if "ta" in table.keys:
        raise InputError(f"{path}: has G.107's Ta; rate it with `callbench emodel --table`.")
    if not table.rows:
        raise InputError(f"{path}: has no rows below its header; add one for each link.")
    used = keys_of(table.headings, path)
    points: dict[str, Values | Labels] = {}
    for heading, key in used.items():
        points |= _columns(table, heading, key, base)
    if not points:
        raise InputError(f"{path}: has no value under {', '.join(used)}; fill them in.")
    rated = rate_points(base, points).columns()
    blank = ~np.any([list(map(bool, table.texts(heading))) for heading in used], axis=0)
    rated = {name: _blanked(column, blank) for name, column in rated.items()}
    return RatedTable(table, table.columns(rated) | rated, used)


def _columns(table: Table, heading: str, key: str, base: Profile) -> dict[str, Values | Labels]:
    if key == "codec":
        names = [text or base.codec for text in table.texts(heading)]
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        for name in places:
            _check(table, names.index(name), key, name, base)
        return {key: Labels(list(places), np.array([places[name] for name in names]))}
    values = factor_of(heading, key) * table.numbers(heading, _UNITS.get(key.split("_")[-1], ""))
    if key == "network.rate_kbit_s":
        values = np.minimum(values, FASTEST_KBIT_S)  # A faster link is no different to one call.
    if (empty := np.isnan(values)).all():
        return {}
    for row in (np.nanargmin(values), np.nanargmax(values), np.nanargmax(values % 1)):
        _check(table, int(row), key, float(values[row]), base)
    if not empty.any():
        return {key: values}
    section, field = key.split(".")
    own = {way: getattr(getattr(base.direction(way), section), field) for way in DIRECTIONS}
    defaults = {f"{way}.{key}": value for way, value in own.items()}
    if len(set(own.values())) == 1:
        defaults = {key: own["a_to_b"]}
    return {name: _filled(values, default) for name, default in defaults.items()}


def _filled(values: Values, default: float | None) -> Values | Labels:
    if default is not None:
        return np.where(np.isnan(values), default, values)
    names, codes = np.unique(values, return_inverse=True)
    return Labels([None if np.isnan(name) else name for name in names.tolist()], codes)


def _blanked(column: Column, blank: NDArray[np.bool_]) -> Column:
    """A row without any value, such as a subheading, gets no rating."""
    if isinstance(column, Labels):
        return Labels([*column.names, ""], np.where(blank, len(column.names), column.codes))
    return np.where(blank, np.nan, np.asarray(column))


def _check(table: Table, row: int, key: str, value: object, base: Profile) -> None:
    changed(base, {key: value}, f"{table.path}: line {table.lines[row]}")
