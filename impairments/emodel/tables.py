"""Rate tables of G.107's planning values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from callbench.core.errors import InputError
from callbench.core.tables import Table, read_table
from callbench.impairments.emodel.parameters import PARAMETERS, checked, complete
from callbench.impairments.emodel.rating import Rating, emodel

_UNITS = {"ppl": "%", "t": "ms", "tr": "ms", "ta": "ms", "mt": "ms"}


@dataclass(frozen=True)
class RatedRows:
    table: Table
    rating: Rating

    @property
    def passed_through(self) -> list[str]:
        pairs = zip(self.table.headings, self.table.keys, strict=True)
        return [heading for heading, key in pairs if key and key not in PARAMETERS]

    def records(self) -> Iterator[dict[str, Any]]:
        """Each row's own cells, then its verdict."""
        for row, record in zip(self.table.rows, self.rating.records(), strict=True):
            cells = zip(self.table.headings, row, strict=True)
            yield {f"given_{h}" if h in record else h: c for h, c in cells if h or c} | record

    def write(self, out: Path) -> None:
        rating = self.rating
        scales = [rating.scale.name] * len(self.table.rows)
        figures = {"r": rating.r, "mos": rating.mos, "category": rating.category}
        verdicts = {key: column.tolist() for key, column in figures.items()} | {"scale": scales}
        self.table.write_beside(out, self.table.columns(verdicts) | verdicts)


def rate_table(path: Path, base: Mapping[str, float], scale: str) -> RatedRows:
    """An empty cell takes its value from `base`."""
    table = read_table(path, PARAMETERS)
    given = {s: table.numbers(s, _UNITS.get(s, "")) for s in PARAMETERS if s in table.keys}
    defaults = complete(base)
    values: dict[str, Any] = dict(base)
    # LSTR comes last, because it follows from STMR and Dr.
    for symbol in sorted(given, key=lambda symbol: symbol == "lstr"):
        default = complete(values)[symbol] if symbol == "lstr" else defaults[symbol]
        values[symbol] = np.where(np.isnan(given[symbol]), default, given[symbol])
        try:
            checked(symbol, values[symbol])
        except InputError as error:
            wrong = PARAMETERS[symbol].impossible(values[symbol])
            raise table.fault(int(wrong.argmax()), str(error)) from None
    return RatedRows(table, emodel(scale, **values))
