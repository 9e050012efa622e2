"""Take a person out of a corpus.

Every file of their calls goes, the partner's `mic` too: a headset leaks what it plays into its
microphone, and from there into each later track and capture of that direction.
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from callbench.core.documents import suggestion
from callbench.core.errors import InputError
from callbench.core.places import CALLS
from callbench.recorder.corpus import WITHDRAWING, Corpus
from callbench.recorder.records import Call, Subject
from callbench.recorder.sharing.derived import extras, models_in


@dataclass(frozen=True)
class Withdrawal:
    subject: str
    calls: int
    """Erased by this run, as were `ratings`, `votes` and the `derived` files."""
    ratings: int
    votes: int
    derived: int
    deleted_models: list[Path]
    """They lay in the corpus."""
    retrain: list[Path]
    """Those, and models elsewhere that were written while the corpus held the subject."""
    unchecked: list[Path]
    """Files in the corpus that callbench cannot judge. They are left alone."""


def withdraw(
    corpus: Path | str,
    subject: str,
    *,
    models: Sequence[Path | str] = (),
    exact: bool = False,
    dry_run: bool = False,
) -> Withdrawal:
    """Safe to repeat and to interrupt. Models are sought beside the corpus and in `models`."""
    opened = Corpus(corpus)
    for place in models:
        if not Path(place).exists():
            raise InputError(f"{place}: no such file or folder; check --models.")
    places = [opened.root.resolve().parent, *map(Path, models)]
    if dry_run:
        return _foreseen(opened, _find(opened, subject, exact), places)
    with Corpus.recording(opened.root) as opened:
        return remove(opened, _find(opened, subject, exact), places)


def remove(corpus: Corpus, subject: Subject, places: Sequence[Path] = ()) -> Withdrawal:
    """For the corpus's only writer. The database changes first, so no reader meets a lost file."""
    withdrawal, mark = _foreseen(corpus, subject, places), corpus.root / WITHDRAWING
    own = [call for call in corpus.calls() if subject.pseudonym in call.talkers]
    if not subject.withdrawn_at or own:
        mark.touch()
        corpus.erase(as_withdrawn(subject), map(as_erased, own))
    for call in corpus.calls(erased=True):
        if call.erased and (folder := corpus.root / CALLS / call.id).exists():
            shutil.rmtree(folder.resolve())  # It may have been moved to another disk, and linked.
            folder.unlink(missing_ok=True)
    if mark.exists():
        found = extras(corpus)
        for path in (*found.derived, *found.models):
            path.unlink(missing_ok=True)
        corpus.compact()
        mark.unlink()
    return withdrawal


def as_withdrawn(subject: Subject) -> Subject:
    """Only what keeps them out in future."""
    return subject.model_copy(
        update={
            "consents": (),
            "enrolled_at": subject.enrolment,
            "withdrawn": True,
            "withdrawn_at": subject.withdrawn_at or datetime.now(UTC).isoformat(),
        }
    )


def as_erased(call: Call) -> Call:
    """The task's score is the pair's answers, and the warnings tell of their voices."""
    blank = {"shapes_right": 0, "shapes_tried": 0, "warnings": ()}
    sitting = call.sitting and call.sitting.model_copy(update=blank)
    return call.model_copy(update={"erased": True, "checksums": {}, "sitting": sitting})


def people(corpus: Corpus) -> dict[str, Subject]:
    """A record for each subject, and for each talker of a campaign."""
    ways = [way for call in corpus.calls(erased=True) for way in (call.a_to_b, call.b_to_a)]
    talkers = {way.talker: Subject(pseudonym=way.talker, speech=way.speech) for way in ways}
    return talkers | {subject.pseudonym: subject for subject in corpus.subjects()}


def _find(corpus: Corpus, name: str, exact: bool) -> Subject:
    known = people(corpus)
    alike = [key for key in known if key.casefold() == name.strip().casefold()]
    if name not in known and len(alike) != 1:
        raise InputError(f"{corpus.root}: has no subject '{name}'; {suggestion(name, list(known))}")
    subject = known.get(name) or known[alike[0]]
    renamed = [key for key, other in known.items() if other.first_pseudonym == subject.pseudonym]
    if renamed and not exact:
        raise InputError(
            f"{corpus.root}: {renamed[0]} was called {name} too, before a merge; "
            f"withdraw {renamed[0]} if you mean that person, or else add --exact."
        )
    return subject


def _foreseen(corpus: Corpus, subject: Subject, places: Sequence[Path]) -> Withdrawal:
    own = [call for call in corpus.calls(erased=True) if subject.pseudonym in call.talkers]
    found, left = extras(corpus), sum(not call.erased for call in own)
    due = not subject.withdrawn_at or left or (corpus.root / WITHDRAWING).exists()
    deleted = [path.resolve() for path in found.models] if due else []
    times = [datetime.fromisoformat(call.placed_at).timestamp() for call in own]
    until = datetime.fromisoformat(as_withdrawn(subject).withdrawn_at or "").timestamp()
    since = min(times, default=until)
    folders = {corpus.root / CALLS / call.id for call in own}
    return Withdrawal(
        subject=subject.pseudonym,
        calls=left,
        ratings=sum(rating.rater == subject.pseudonym for rating in corpus.ratings(every=True)),
        votes=sum(vote.listener == subject.pseudonym for vote in corpus.votes()),
        derived=len(found.derived) if due else 0,
        deleted_models=deleted,
        retrain=sorted({*deleted, *models_in(places, since, until)}),
        unchecked=[path for path in found.foreign if folders.isdisjoint(path.parents)],
    )
