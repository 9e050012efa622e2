"""`manifest.jsonl`: a line for each degraded file, with all that it takes to make it again."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError, field_validator

from callbench.core.errors import InputError
from callbench.core.files import replacing
from callbench.impairments.degrade.files import Findings
from callbench.impairments.degrade.recipe import Recipe

MANIFEST = "manifest.jsonl"
PENDING = ".pending.json"
"""While a run lasts, the outputs that it may write."""

_OUTSIDE = re.compile(r"^([/\\]|[a-zA-Z]:[/\\])|(^|[/\\])\.\.([/\\]|$)")


class Task(BaseModel):
    """Paths are relative to the input and output folders."""

    input: str
    output: str
    subtype: str
    recipe: Recipe

    def stamp(self, source: Path) -> tuple[int, ...]:
        """By which a later run knows that nothing which went into the output has changed."""
        others = self.recipe.profile.direction(self.recipe.direction).files
        return tuple(n for path in (str(source), *others) for n in size_and_time(path))

    @field_validator("input", "output")
    @classmethod
    def _inside_its_folder(cls, name: str) -> str:
        if _OUTSIDE.search(name):
            raise ValueError("must be a path inside its folder")
        return name


class Entry(Task):
    findings: Findings
    input_stamp: tuple[int, ...]
    """Size and time of change of the input, and of any noise file or trace."""
    output_bytes: int


def size_and_time(path: Path | str) -> tuple[int, int]:
    try:
        status = os.stat(path)  # noqa: PTH116 (a third of the cost of a Path)
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def read_manifest(path: Path) -> dict[str, Entry]:
    """The latest entry for each output. A last line that a killed run cut short is passed over."""
    entries = {}
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                entry = Entry.model_validate_json(line)
                entries[entry.output] = entry
            except ValidationError as error:
                cut_short = not line.endswith(b"\n") and path.with_name(PENDING).exists()
                if line.strip() and not cut_short:
                    fault = error.errors()[0]
                    where = "".join(f"{part}: " for part in fault["loc"])
                    raise InputError(
                        f"{path}: line {number}: {where}{fault['msg']}; correct or remove the line."
                    ) from None
    return entries


def write_manifest(path: Path, entries: Iterable[Entry]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(f"{entry.model_dump_json()}\n" for entry in entries)
