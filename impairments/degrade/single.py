"""Degrade one file or pipe, with no manifest of its own."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from callbench.core.errors import InputError
from callbench.core.outputs import check_output
from callbench.core.progress import stop_clock
from callbench.impairments.degrade.folders import run_task
from callbench.impairments.degrade.manifest import Entry, Task, read_manifest
from callbench.impairments.degrade.recipe import Recipe

PIPE = Path("-")


def degrade_one(source: Path, target: Path, recipe: Recipe, subtype: str) -> Entry:
    """Pipes go by way of temporary files, because levelling needs the whole signal."""

    if PIPE not in (source, target) and (target.is_dir() or not target.suffix):
        target /= source.name
    if target != PIPE:
        check_output(target, "audio", source, *recipe.profile.files)
    task = Task(input=source.name, output=target.name, subtype=subtype, recipe=recipe)
    with TemporaryDirectory() as folder:
        read, written = source, Path(folder, "stdout.wav") if target == PIPE else target
        if source == PIPE or source.is_fifo():
            read = Path(folder, "stdin")
            with read.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer if source == PIPE else source.open("rb"), copy)
        try:
            entry = run_task(read, written, task)
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from None
        if target == PIPE:
            stop_clock()
            with written.open("rb") as audio:
                shutil.copyfileobj(audio, sys.stdout.buffer)
    return entry


def recorded(manifest: Path, source: Path) -> tuple[Recipe, str]:
    """The recipe and the subtype with which a folder's manifest lists this file."""

    entries = [e for e in read_manifest(manifest).values() if Path(e.input).name == source.name]
    if len(entries) != 1:
        raise InputError(f"{manifest}: lists {source.name} {len(entries)} times; give its folder.")
    return entries[0].recipe, entries[0].subtype
