"""SpeechQoE's user/score/session folders: amplitudes in CSV, with the pauses removed."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from callbench.analysis.exporting.sides import CallSide, columns, plain
from callbench.analysis.learning.speech import read_speech
from callbench.core.audio import to_pcm16
from callbench.core.places import METADATA
from callbench.core.table_out import write_table


def write_audio(side: CallSide, folder: Path) -> None:
    pcm = to_pcm16(read_speech(side.checked(side.spoken.mic)))
    path = folder / _amplitudes(side)
    path.parent.mkdir(parents=True)
    path.write_bytes(_lines()[pcm.view(np.uint16)].tobytes().replace(b"\0", b""))


def write_index(sides: Sequence[CallSide], scratch: Path, out: Path) -> None:
    """The layout has no place for partners or for a rating's origin. `import` reads them here."""
    names = {
        "file_name": [_amplitudes(side) for side in sides],
        "speaker": [side.speaker for side in sides],
        "partner": [plain(side.heard.talker) for side in sides],
    }
    write_table(scratch / METADATA, names | columns(sides) | names)


def _amplitudes(side: CallSide) -> str:
    assert side.rating
    mark = "simulated-" if side.rating.origin == "simulated" else ""
    return f"{mark}{side.speaker}/{side.rating.score}/{plain(side.call.id)}-{side.side}/speech.csv"


@cache
def _lines() -> NDArray[np.bytes_]:
    """Each 16-bit value as a fraction of full scale. Six decimals tell them all apart."""
    values = np.arange(1 << 16, dtype=np.uint16).view(np.int16) / 32768
    return np.array([b"%.6f\n" % value for value in values.tolist()])
