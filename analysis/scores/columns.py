"""What the tables of other tools have in common."""

from dataclasses import replace

from callbench.core.tables import NO_VALUE, Table

P863_COLUMNS = ("p863", "p.863", "polqa", "mos_lqo", "moslqo")


def for_numbers(table: Table) -> Table:
    """With cells such as `NA` emptied. Not for labels, where `none` is a name like any other."""
    rows = [["" if cell.lower() in NO_VALUE else cell for cell in row] for row in table.rows]
    return replace(table, rows=rows)
