"""A transcribed corpus through a set of profiles into recognisers."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from callbench.analysis.recognition.curves import find_curves
from callbench.analysis.recognition.hearing import Heard, Trial, hear
from callbench.analysis.recognition.recognisers.table import Wanted, find_recognisers
from callbench.analysis.recognition.results import Recognition
from callbench.analysis.recognition.scoring import Transcripts, summarise
from callbench.analysis.recognition.utterances import Utterance, find_utterances, subset
from callbench.analysis.recognition.words import words_of
from callbench.core.errors import InputError
from callbench.core.files import only_writer, read_text
from callbench.core.jobs import cores, processes
from callbench.core.outputs import check_folder
from callbench.core.progress import Tracker, silent
from callbench.core.table_out import write_table
from callbench.profiles.loading import Source, all_profiles
from callbench.profiles.schema import Profile

KEPT, TABLE, TRANSCRIPTS, PLOT = "heard", "results.csv", "transcripts.csv", "recognition.png"

_HOPELESS = 5
"""A study ends if every trial of its first so many utterances fails."""


def recognise(
    speech: Path | str,
    out: Path | str,
    recognisers: Wanted = "whisper",
    profiles: Source | Sequence[Source] = "moeller-40",
    *,
    changes: Mapping[str, Any] | None = None,
    keywords: Path | str | Collection[str] | None = None,
    seconds: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    track: Tracker = silent,
) -> Recognition:
    """Write tables and a plot into `out`, which keeps each answer so that the same call resumes.

    `keywords` is a file of them, or the words themselves. A function among `recognisers` runs in
    this process, unless `jobs` asks for workers.
    """
    from callbench.analysis.recognition.plot import draw

    out, chosen = Path(out), _profiles(profiles, changes)
    utterances, faults = find_utterances(Path(speech))
    if seconds is not None:
        if not seconds > 0:
            raise InputError(f"--seconds is {seconds}; it must be above 0.")
        utterances = subset(utterances, seconds, seed)
    wanted = _keywords(keywords, utterances)
    listeners = find_recognisers(recognisers)
    if isinstance(recognisers, Mapping) and any(map(callable, recognisers.values())):
        jobs = jobs or 1
    trials = [Trial(utterance, profile) for utterance in utterances for profile in (None, *chosen)]
    with _claimed(out):
        answers: list[Heard] = []
        with processes(min(jobs or cores(), len(trials))) as pool:
            job = partial(hear, listeners, (out / KEPT).absolute(), seed)
            for answer in track(pool.map(job, trials), "Recognising", len(trials)):
                answers.append(answer)
                if len(answers) == _HOPELESS * (1 + len(chosen)) and all(a.fault for a in answers):
                    break
        # Every condition is judged on the same utterances.
        failed = {answer.utterance: answer.fault for answer in answers if answer.fault}
        texts = {(a.utterance, a.profile): a.texts for a in answers if a.utterance not in failed}
        if not texts:
            raise InputError(f"no utterance was recognised. {next(iter(failed.values()))}")
        whole = [utterance for utterance in utterances if utterance.name not in failed]
        transcripts = Transcripts(whole, [listener.name for listener in listeners], texts)
        result = summarise(transcripts, chosen, wanted, seed, track).model_copy(
            update={
                "recognised": sum(answer.new for answer in answers),
                "skipped": faults + sorted(failed.values()),
            }
        )
        write_table(out / TABLE, result.columns())
        write_table(out / TRANSCRIPTS, transcripts.columns(chosen))
        draw(result, find_curves(chosen), out / PLOT)
    return result


def _profiles(
    sources: Source | Sequence[Source], changes: Mapping[str, Any] | None
) -> list[Profile]:
    profiles = all_profiles(sources, changes)
    if not profiles:
        raise InputError("no profile is named; give one, such as moeller-40.")
    name, times = Counter(profile.name for profile in profiles).most_common(1)[0]
    if times > 1:
        raise InputError(f"the profile {name} is given {times} times; rename or remove one.")
    return profiles


def _keywords(
    given: Path | str | Collection[str] | None, utterances: Sequence[Utterance]
) -> frozenset[str]:
    if given is None:
        return frozenset()
    is_file = isinstance(given, Path | str)
    text = read_text(Path(given)) if isinstance(given, Path | str) else " ".join(given)
    keywords = frozenset(words_of(text))
    if all(keywords.isdisjoint(words_of(utterance.text)) for utterance in utterances):
        where = given if is_file else "keywords"
        raise InputError(f"{where}: none of its words is in the transcripts; check the list.")
    return keywords


@contextmanager
def _claimed(out: Path) -> Iterator[None]:
    check_folder(out)
    if out.is_dir() and any(out.iterdir()) and not (out / KEPT).is_dir():
        raise InputError(f"{out}: holds other files; give --out a new folder.")
    (out / KEPT).mkdir(parents=True, exist_ok=True)
    with only_writer(out):
        yield
