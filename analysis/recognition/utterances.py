"""A transcribed corpus: LibriSpeech's layout, or a folder with `metadata.csv`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from callbench.analysis.recognition.words import words_of
from callbench.core.audio import audio_names, open_audio
from callbench.core.errors import InputError
from callbench.core.files import read_text
from callbench.core.jobs import attempt
from callbench.core.listings import FILE_COLUMNS, TALKER_COLUMNS, folded, listed_files
from callbench.core.places import METADATA
from callbench.core.seeds import derive_seed
from callbench.core.tables import read_table

LONGEST_S = 600
MOST_WORDS = 5000

_TEXT = ("text", "transcription", "transcript", "sentence")


@dataclass(frozen=True)
class Utterance:
    name: str
    path: Path
    talker: str
    text: str
    duration_s: float


def find_utterances(folder: Path) -> tuple[list[Utterance], list[str]]:
    """Those that can be used, and a message for each of the others."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder; give the one that holds the speech.")
    rows = _listed(folder) if (folder / METADATA).exists() else _librispeech(folder)
    found: dict[str, Utterance] = {}
    faults = []
    for row in rows:
        result = attempt(lambda row: _utterance(folder, *row), row)
        if isinstance(result, InputError):
            faults.append(str(result))
        elif found.setdefault(result.name, result) is not result:
            faults.append(f"{result.path}: is listed twice; remove one.")
    if not found:
        remedy = f"give LibriSpeech's layout, or list file_name, text and speaker in {METADATA}."
        raise InputError(f"{folder}: has no transcribed speech; {faults[0] if faults else remedy}")
    return sorted(found.values(), key=lambda utterance: utterance.name), faults


def subset(utterances: Sequence[Utterance], seconds: float, seed: int) -> list[Utterance]:
    """Talkers take turns, shortest utterance first. More seconds only ever add utterances."""
    turns: Counter[str] = Counter()
    queue = []
    for utterance in sorted(utterances, key=lambda u: (u.duration_s, u.name)):
        turns[utterance.talker] += 1
        queue.append(((turns[utterance.talker], derive_seed(seed, utterance.talker)), utterance))
    chosen = []
    for _, utterance in sorted(queue, key=lambda entry: entry[0]):
        if seconds <= 0:
            break
        chosen.append(utterance)
        seconds -= utterance.duration_s
    return chosen


def _listed(folder: Path) -> Iterator[tuple[str, str, str]]:
    """Without a column of talkers, each file counts as a talker of its own."""
    table = read_table(folder / METADATA, (*FILE_COLUMNS, *_TEXT, *TALKER_COLUMNS))
    names, texts = listed_files(table), table.texts(table.first_of(_TEXT) or _TEXT[0])
    talkers = table.texts(key) if (key := table.first_of(TALKER_COLUMNS)) else names
    for name, talker, text in zip(names, talkers, texts, strict=True):
        yield name, folded(talker) or name, text


def _librispeech(folder: Path) -> Iterator[tuple[str, str, str]]:
    """Each line of a `.trans.txt` is talker-chapter-number, then the words."""
    audio = {name.rpartition(".")[0]: name for name in audio_names(folder)}
    for parent in sorted({Path(name).parent for name in audio.values()}):
        for path in sorted((folder / parent).glob("[!.]*.trans.txt")):
            for key, *words in filter(None, map(str.split, read_text(path).splitlines())):
                stem = (parent / key).as_posix()
                yield audio.get(stem, f"{stem}.flac"), key.partition("-")[0], " ".join(words)


def _utterance(folder: Path, name: str, talker: str, text: str) -> Utterance:
    path = folder / name
    with open_audio(path) as file:
        duration_s = file.frames / file.samplerate
    if not (words := words_of(text)):
        raise InputError(f"{path}: its transcript has no words; fill it in.")
    if not 0 < duration_s <= LONGEST_S or len(words) > MOST_WORDS:
        raise InputError(
            f"{path}: has {len(words)} words in {duration_s:.0f} s; "
            f"give utterances of up to {LONGEST_S} s and {MOST_WORDS} words."
        )
    return Utterance(name, path, talker, text, duration_s)
