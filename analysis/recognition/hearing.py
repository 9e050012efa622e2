"""One utterance through one connection into every recogniser."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from callbench.analysis.recognition.recognisers.base import RATE, Recogniser
from callbench.analysis.recognition.utterances import Utterance
from callbench.core.audio import Samples, from_pcm16, read_audio, to_pcm16
from callbench.core.errors import InputError
from callbench.core.files import replacing
from callbench.core.seeds import derive_seed
from callbench.impairments.degrade.arrays import degrade
from callbench.impairments.p56 import active_level_dbov, levelling_gain, without_offset
from callbench.profiles.schema import Profile


class Trial(NamedTuple):
    utterance: Utterance
    profile: Profile | None
    """None for the topline: the speech with no channel at all."""


class Heard(NamedTuple):
    utterance: str
    profile: str | None
    texts: list[str]
    """One for each recogniser, unless there is a fault."""
    new: int
    fault: str | None = None


def hear(recognisers: Sequence[Recogniser], kept: Path, seed: int, trial: Trial) -> Heard:
    """An answer is kept under the very samples that were heard, so none outlives a change."""
    utterance, name = trial.utterance, trial.profile.name if trial.profile else None
    try:
        pcm = to_pcm16(_rendered(trial, seed))
    except InputError as error:
        return Heard(utterance.name, name, [], 0, str(error))
    texts, new = [], 0
    for recogniser in recognisers:
        key = hashlib.sha256(repr((recogniser.name, recogniser.version)).encode() + pcm.tobytes())
        path = kept / key.hexdigest()[:2] / key.hexdigest()[2:32]
        if not path.exists():
            try:
                text = recogniser.transcribe(from_pcm16(pcm), RATE)
            except InputError as error:
                fault = (
                    f"{utterance.path}: {recogniser.name} failed on {name or 'the clean speech'}"
                )
                return Heard(utterance.name, name, [], new, f"{fault}: {error}")
            with replacing(path, durable=True) as scratch:
                scratch.write_text(text, encoding="utf-8", errors="replace")
            new += 1
        texts.append(path.read_text(encoding="utf-8"))
    return Heard(utterance.name, name, texts, new)


def _rendered(trial: Trial, seed: int) -> Samples:
    """Every connection draws the same noise for an utterance, which steadies their differences."""
    samples = read_audio(trial.utterance.path, RATE)
    if trial.profile is None:
        return samples * levelling_gain(active_level_dbov(without_offset(samples), RATE))
    seed = derive_seed(seed, trial.utterance.name)
    return degrade(samples, RATE, trial.profile, seed=seed, out_rate=RATE).samples
