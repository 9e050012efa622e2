"""Tables that list recordings and their talkers."""

from collections.abc import Iterable
from os.path import isfile
from typing import TYPE_CHECKING
from unicodedata import normalize

if TYPE_CHECKING:
    from callbench.core.tables import Table

PLAIN_FILE_COLUMNS = ("file_name", "file", "filename")
FILE_COLUMNS = (*PLAIN_FILE_COLUMNS, "filepath_deg", "degraded", "degraded_file")
TALKER_COLUMNS = ("speaker", "talker", "speaker_id")


def file_column(table: "Table") -> str:
    """The column that names the files. Of several, the one whose first file is there."""
    present = [name for name in FILE_COLUMNS if name in table.keys] or [FILE_COLUMNS[0]]
    if len(present) > 1 and table.rows:
        present.sort(key=lambda name: not isfile(table.path.parent / listed_files(table, name)[0]))  # noqa: PTH113
    return present[0]


def listed_files(table: "Table", column: str | None = None) -> list[str]:
    """Their paths from the table's folder, with forward slashes."""
    return [name.replace("\\", "/") for name in table.texts(column or file_column(table))]


def folded(name: str) -> str:
    """The same for any letter case, and for accents as macOS stores them."""
    return normalize("NFKC", name).casefold()


def one_spelling(names: Iterable[str]) -> list[str]:
    """Each as it was first written, or one talker or condition would pass for two."""
    first: dict[str, str] = {}
    return [first.setdefault(folded(name), name) for name in names]
