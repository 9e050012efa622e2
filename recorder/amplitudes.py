"""Speech stored as numbers in a CSV file, as SpeechQoE's authors publish it."""

import re
from pathlib import Path

import numpy as np

from callbench.core.audio import Samples
from callbench.core.errors import InputError
from callbench.core.files import read_text

_HEADING = re.compile(r'[,"\s]*(?!nan|inf)[a-df-z_].*\n|,0\s*\n', re.IGNORECASE)
_FULL_SCALE_16 = 1 << 15
_LARGEST_FRACTION = 2


def read_amplitudes(path: Path) -> Samples:
    """One row or column, which may have a heading and a running number beside it.

    Full scale is 1, or 32768 if the values are beyond what fractions of it can be.
    """
    text = read_text(path).strip()
    try:
        if heading := _HEADING.match(text):
            text = text[heading.end() :]
        if ";" in text:
            text = text.replace(",", ".").replace(";", ",")
        lines = text.rstrip(",").splitlines() or ["nan"]
        table = np.loadtxt(lines, delimiter=",", quotechar='"', ndmin=2)
    except ValueError as error:
        raise InputError(f"{path}: not a list of amplitudes ({error!s:.80}).") from None
    table = table if len(table) >= table.shape[1] else table.T
    if table.shape[1] == 2 and (np.diff(table[:, 0]) > 0).all():
        table = table[:, 1:]
    if table.shape[1] != 1:
        raise InputError(
            f"{path}: has {table.shape[1]} columns; "
            "it must hold one row or column of amplitudes, with decimal points."
        )
    largest = np.abs(table).max()
    if not largest <= _FULL_SCALE_16:
        raise InputError(f"{path}: amplitudes must be numbers within ±1 or within ±32768.")
    scale = _FULL_SCALE_16 if largest > _LARGEST_FRACTION else 1
    return (table[:, 0] / scale).astype(np.float32)
