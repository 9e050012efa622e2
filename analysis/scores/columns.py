"""What the tables of other tools have in common."""

from dataclasses import replace

from callbench.core.tables import Table

P863_COLUMNS = ("p863", "p.863", "polqa", "mos_lqo", "moslqo")

_NO_VALUE = {"nan", "na", "n/a", "null", "none", "-"}


def for_numbers(table: Table) -> Table:
    """With cells such as `NA` emptied. Not for labels, where `none` is a name like any other."""
    rows = [["" if cell.lower() in _NO_VALUE else cell for cell in row] for row in table.rows]
    return replace(table, rows=rows)
