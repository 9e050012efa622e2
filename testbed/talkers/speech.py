"""Talkers and their recordings."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from callbench.core.audio import Samples, find_audio, open_audio, read_audio
from callbench.core.errors import InputError
from callbench.core.listings import FILE_COLUMNS, TALKER_COLUMNS, listed_files, one_spelling
from callbench.core.places import METADATA
from callbench.core.seeds import derive_seed
from callbench.core.tables import read_table
from callbench.impairments.voices import BUILT_IN

_SHORTEST_S = 0.5
_WHOLE_UP_TO_S = 40.0
# Playing a voice faster or slower moves its pitch and formants, which makes it another voice.
_BUILT_IN_SHIFTS = {"": 1.0, "-low": 0.9, "-high": 1.1, "-lower": 0.82}


@dataclass(frozen=True)
class Recording:
    path: Path
    duration_s: float


@dataclass(frozen=True)
class Talker:
    name: str
    recordings: tuple[Recording, ...]
    shift: float = 1.0

    @property
    def fingerprint(self) -> int:
        """Tells apart two folders' talkers of the same name, wherever the folders are."""
        return derive_seed(0, *((each.path.name, each.duration_s) for each in self.recordings))

    def utterance(
        self, index: int, longest_s: float, rate: int, rng: np.random.Generator
    ) -> Samples:
        """The start of a recording, or some stretch of a long one."""
        recording = self.recordings[index % len(self.recordings)]
        spare_s = recording.duration_s - longest_s
        start_s = rng.random() * spare_s if recording.duration_s > _WHOLE_UP_TO_S else 0
        return read_audio(recording.path, rate, start_s, longest_s)


def built_in_talkers() -> list[Talker]:
    voices, _ = find_talkers(BUILT_IN)
    return [
        Talker(f"synthetic-{voice.name}{suffix}", voice.recordings, shift)
        for suffix, shift in _BUILT_IN_SHIFTS.items()
        for voice in voices
    ]


def find_talkers(folder: Path) -> tuple[list[Talker], list[InputError]]:
    """The talkers of a folder, and what is wrong with each file that cannot be used.

    A talker is a `speaker` of `metadata.csv` if there is one, or else a subfolder or a loose file.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; set speech to a folder of audio files.")
    recordings, faults = defaultdict(list), []
    for path, speaker in _speakers(folder).items():
        try:
            with open_audio(path) as file:
                duration_s = file.frames / file.samplerate
            if duration_s < _SHORTEST_S:
                raise InputError(f"{path}: shorter than {_SHORTEST_S} s; remove it.")
            recordings[speaker].append(Recording(path, duration_s))
        except InputError as fault:
            faults.append(fault)
    if not recordings:
        raise (
            faults[0] if faults else InputError(f"{folder}: holds no audio; add WAV or FLAC files.")
        )
    return [Talker(name, tuple(recordings[name])) for name in sorted(recordings)], faults


def _speakers(folder: Path) -> dict[Path, str]:
    if (folder / METADATA).exists():
        table = read_table(folder / METADATA, (*FILE_COLUMNS, *TALKER_COLUMNS))
        if column := table.first_of(TALKER_COLUMNS):
            speakers = one_spelling(table.texts(column))
            if "" in speakers:
                raise table.fault(speakers.index(""), f"{column} is empty; name the talker.")
            paths = (folder / name for name in listed_files(table))
            return dict(sorted(zip(paths, speakers, strict=True)))
    return {path: path.relative_to(folder).with_suffix("").parts[0] for path in find_audio(folder)}
