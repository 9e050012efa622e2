"""Data sets from a folder of audio with a table of labels."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import Path

from callbench.analysis.learning.dataset import RATINGS, Dataset, Example
from callbench.analysis.learning.settings import Columns
from callbench.core.audio import open_audio
from callbench.core.documents import decimal_point, suggestion
from callbench.core.errors import InputError
from callbench.core.listings import FILE_COLUMNS, TALKER_COLUMNS, listed_files, one_spelling
from callbench.core.places import METADATA, user_cache
from callbench.core.tables import NO_VALUE, Table, column_key, read_table
from callbench.core.wording import counted

MAX_CLASSES = 50

_USUAL_LABELS = ("rating", "label", "score")


def labelled_folder(folder: Path, columns: Columns, fewest: int) -> Dataset:
    """Besides `file_name` and `speaker`, reads `call`, `partner`, `utterance` and `origin`."""
    table = read_table(
        folder / METADATA, (*FILE_COLUMNS, *TALKER_COLUMNS, columns.label or "rating")
    )
    label = columns.label or table.first_of(_USUAL_LABELS)
    if label is None:
        raise InputError(f"{table.path}: name the column to predict with --label.")
    labels = _labels(table, label, columns.classes)
    classes = _classes(table, label, labels, columns.classes)
    if len(set(classes) & set(labels)) < fewest:
        raise InputError(
            f"{table.path}: {label} needs at least {fewest} different values; add rows."
        )
    names = listed_files(table)
    calls, partners, utterances, origins, replayed = (
        table.texts(key) if key in table.keys else [""] * len(names)
        for key in ("call", "partner", "utterance", "origin", "simulated_talkers")
    )
    people = one_spelling([*table.texts(table.first_of(TALKER_COLUMNS) or "speaker"), *partners])
    speakers, partners = people[: len(names)], people[len(names) :]
    groups = (
        one_spelling(_column(table, columns.split_by, "--split-by"))
        if columns.split_by
        else [call or name for call, name in zip(calls, names, strict=True)]
    )
    examples, simulated = [], False
    for row, name in enumerate(names):
        if labels[row] in classes:
            for key, cells in (
                ("file_name", names),
                ("speaker", speakers),
                (columns.split_by, groups),
            ):
                if not cells[row]:
                    raise table.fault(row, f"{key} is empty; fill it in or remove the row.")
            path = folder / name
            simulated |= origins[row].lower() == "simulated"
            examples.append(
                Example(
                    call=calls[row] or name,
                    talker=speakers[row],
                    audio=path,
                    label=classes.index(labels[row]),
                    group=groups[row],
                    partner=partners[row] or None,
                    utterance=utterances[row] or _sound_key(path),
                )
            )
    blank = labels.count("")
    return Dataset(
        path=folder,
        classes=classes,
        examples=tuple(examples),
        origin="simulated" if simulated else "imported",
        simulated_talkers=simulated or "true" in map(str.lower, replayed),
        notes=(f"Left out {counted(blank, 'row')} with no {label}.",) if blank else (),
        ordered=all(map(_is_number, classes)),
        cache=user_cache(),
    )


def _sound_key(path: Path) -> str | None:
    """The same for one recording in any lossless format. A broken file is reported later."""
    try:
        with open_audio(path) as file:
            return hashlib.sha256(file.read(dtype="float32")).hexdigest()[:32]
    except InputError:
        return None


def _column(table: Table, name: str, option: str) -> list[str]:
    if column_key(name) not in table.keys:
        raise InputError(
            f"{table.path}: has no column '{name}' for {option}; {suggestion(name, table.keys)}"
        )
    return table.texts(name)


def _labels(table: Table, label: str, wanted: Sequence[str]) -> list[str]:
    """Among numbers, a word would be learnt as a class, and would take their order away."""
    labels = [canonical(text) for text in _column(table, label, "--label")]
    if wanted or 2 * sum(map(_is_number, labels)) <= len(labels) - labels.count(""):
        return labels
    labels = ["" if text in NO_VALUE else text for text in labels]
    for row, text in enumerate(labels):
        if text and not _is_number(text):
            remedy = "write a number or leave it empty, or name every class with --classes"
            raise table.fault(row, f"{label} is {text:.60} among numbers; {remedy}.")
    return labels


def _classes(
    table: Table, label: str, labels: Sequence[str], wanted: Sequence[str]
) -> tuple[str, ...]:
    present = sorted(set(labels) - {""})
    classes = list(dict.fromkeys(map(canonical, wanted))) or present
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{table.path}: {label} has {len(classes)} different values, and the most is "
            f"{MAX_CLASSES}; round them, or choose some with --classes."
        )
    for name in classes:
        if name not in present:
            raise InputError(
                f"{table.path}: no {label} is '{name}', which --classes names; "
                + suggestion(name, present)
            )
    if not wanted and set(classes) <= set(RATINGS):
        return RATINGS
    return tuple(sorted(classes, key=float) if all(map(_is_number, classes)) else classes)


def canonical(label: str) -> str:
    """`Calm` is `calm`, and `4,0` is `4`."""
    return f"{float(decimal_point(label)):g}" if _is_number(label) else label.casefold()


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(decimal_point(text)))
    except ValueError:
        return False
