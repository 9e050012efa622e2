"""What there is to score in a file, a folder or a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from callbench.analysis.scores.batch import Clip
from callbench.analysis.scores.names import match_references
from callbench.core.audio import audio_names
from callbench.core.errors import InputError
from callbench.core.listings import FILE_COLUMNS, file_column, listed_files
from callbench.core.places import CACHE, METADATA, is_corpus, user_cache
from callbench.core.tables import Table, read_table
from callbench.profiles.schema import DIRECTIONS
from callbench.recorder.corpus import Corpus
from callbench.recorder.records import Direction


@dataclass(frozen=True)
class Material:
    clips: Sequence[Clip]
    cache: Path
    corpus: Path | None = None
    about: dict[str, list[str]] = field(default_factory=dict)
    """Columns that say what each clip is."""

    def distinct(self) -> "Material":
        return Material(list(dict.fromkeys(self.clips)), self.cache, self.corpus)


def find_material(path: Path, reference: Path | None = None) -> Material:
    for given in filter(None, (path, reference)):
        if not given.exists():
            raise InputError(f"{given}: no such file or folder; check the path.")
    if is_corpus(path):
        if reference:
            raise InputError(f"{path}: is a corpus, with its own references; omit --reference.")
        return _corpus(path)
    if not reference and (path / METADATA).exists():
        table = read_table(path / METADATA, (*FILE_COLUMNS, "reference"))
        if "reference" in table.keys:
            return _listed(table)
    if path.is_dir():
        names = audio_names(path, without=reference if reference and reference.is_dir() else None)
        files = {name: path / name for name in names}
    else:
        files = {str(path): path}
    if not files:
        raise InputError(f"{path}: holds no audio files; give a folder of WAV or FLAC files.")
    references = _references(list(files), reference, path)
    return Material(list(map(Clip, files, files.values(), references)), user_cache())


def clip_of(root: Path, way: Direction) -> Clip:
    """What a call's listener received, against what entered the talker's microphone."""
    return Clip(way.received, root / way.received, root / way.mic)


def listed_clips(table: Table) -> list[Clip]:
    """A clip for each row of a table that lies in the folder of its audio."""
    folder, names = table.path.parent, table.texts(file_column(table))
    references = (
        listed_files(table, "reference") if "reference" in table.keys else [""] * len(names)
    )
    return [
        Clip(name, folder / file, folder / reference if reference else None)
        for name, file, reference in zip(names, listed_files(table), references, strict=True)
    ]


def _listed(table: Table) -> Material:
    if not table.rows:
        raise InputError(f"{table.path}: lists no files; add a row for each.")
    return Material(listed_clips(table), user_cache())


def _corpus(root: Path) -> Material:
    ways = [(call, name) for call in Corpus(root).some_calls() for name in DIRECTIONS]
    about = {
        "call": [call.id for call, _ in ways],
        "direction": [str(name) for _, name in ways],
        "profile": [call.profile for call, _ in ways],
        "talker": [call.direction(name).talker for call, name in ways],
        "simulated_talker": [str(call.simulated_talkers).lower() for call, _ in ways],
    }
    clips = [clip_of(root, call.direction(name)) for call, name in ways]
    return Material(clips, root / CACHE, root, about)


def _references(names: Sequence[str], reference: Path | None, path: Path) -> Sequence[Path | None]:
    if not reference or not reference.is_dir():
        return [reference] * len(names)
    if not (candidates := audio_names(reference, without=path)):
        raise InputError(f"{reference}: holds no audio files; give the folder of clean speech.")
    return [reference / name if name else None for name in match_references(names, candidates)]
