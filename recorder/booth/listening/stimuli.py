"""The files that listeners hear."""

from dataclasses import dataclass
from pathlib import Path

from callbench.core.audio import Samples, audio_names, open_audio, read_audio
from callbench.core.errors import InputError
from callbench.core.files import checksum
from callbench.core.listings import FILE_COLUMNS, folded, listed_files
from callbench.core.progress import Tracker
from callbench.core.tables import read_table
from callbench.impairments.p56 import active_level_dbov, levelling_gain, without_offset
from callbench.recorder.booth.audio.timing import RATE

MAX_FILES, LONGEST_S = 20_000, 60

Listed = list[tuple[str, str]]
"""The condition and the relative path of each file."""


@dataclass(frozen=True)
class Stimulus:
    condition: str
    file: str
    path: Path
    sha256: str
    seconds: float
    levelling: float
    """The gain that brings P.56's active speech level to -26 dBov."""

    def samples(self) -> Samples:
        if not self.path.is_file() or checksum(self.path) != self.sha256:
            raise InputError(f"{self.path}: has changed since the test began; restore it.")
        return without_offset(read_audio(self.path, RATE))


def read_stimuli(source: Path, track: Tracker) -> list[Stimulus]:
    """From a folder with one folder for each condition, or a table of `file` and `condition`."""
    if not source.exists():
        raise InputError(f"{source}: no such folder or table; check the path.")
    folder, listed = (
        (source, _in_folder(source)) if source.is_dir() else (source.parent, _in_table(source))
    )
    if not 0 < len(listed) <= MAX_FILES:
        raise InputError(f"{source}: holds {len(listed)} audio files; give 1 to {MAX_FILES}.")
    return [
        _measured(condition, file, folder / file)
        for condition, file in track(sorted(listed), "Levelling", len(listed))
    ]


def _in_folder(folder: Path) -> Listed:
    names = audio_names(folder)
    if loose := [name for name in names if "/" not in name]:
        raise InputError(
            f"{folder / loose[0]}: has no condition; put each condition's files in a folder of "
            "its name, or give a table with the columns file and condition."
        )
    return [(name.partition("/")[0], name) for name in names]


def _in_table(path: Path) -> Listed:
    table = read_table(path, (*FILE_COLUMNS, "condition"))
    conditions, spellings = dict[str, str](), dict[str, str]()
    cells = zip(table.texts("condition"), listed_files(table), strict=True)
    for row, (condition, file) in enumerate(cells):
        if not (condition and file):
            raise table.fault(row, "needs both a file and a condition; fill them in.")
        if file in conditions:
            raise table.fault(row, f"lists {file} again; remove one of the two rows.")
        plain = folded(condition).rstrip(".")
        if (first := spellings.setdefault(plain, condition)) != condition:
            raise table.fault(row, f"has '{condition}' for '{first}'; spell them alike.")
        conditions[file] = condition
    return [(condition, file) for file, condition in conditions.items()]


def _measured(condition: str, file: str, path: Path) -> Stimulus:
    with open_audio(path) as audio:
        seconds, rate = audio.frames / audio.samplerate, audio.samplerate
    if seconds > LONGEST_S:
        raise InputError(f"{path}: lasts {seconds:.0f} s; cut it to {LONGEST_S} s or less.")
    level_dbov = active_level_dbov(without_offset(read_audio(path, rate)), rate)
    if level_dbov is None:
        raise InputError(f"{path}: is silent, so it has no speech level; replace or remove it.")
    return Stimulus(condition, file, path, checksum(path), seconds, levelling_gain(level_dbov))
