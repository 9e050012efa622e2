"""An experiment's subjects and booths. Each change is on disk before it shows here."""

import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from callbench.core.errors import InputError
from callbench.core.listings import folded
from callbench.core.seeds import derive_seed
from callbench.recorder.booth.forms import Experiment
from callbench.recorder.corpus import Corpus
from callbench.recorder.records import Consent, Record, Side, Subject

STILL_SEATED_S = 600
"""A server that comes back sooner than this finds the same people, who remember what they heard."""

Place = tuple[int, Side]
"""A subject's `pair` and `side`."""

_UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"


class Notes(Record):
    design: dict[str, int] = Field({})
    """A fingerprint of each setting that decides what the subjects hear."""
    questions: dict[str, str] = Field({})
    """Each question that was ever asked, as JSON."""
    skipped: tuple[str, ...] = ()
    output_db: dict[Side, float] = Field({})
    """The gain that each calibrated booth's headset needs."""
    seated: tuple[int, int] | None = None
    """The pair in the booths, and their round."""
    listeners: dict[Side, int] = Field({})
    """Who is in each booth, in a listening test."""
    seated_at: float = 0


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Roster:
    def __init__(self, corpus: Corpus, experiment: Experiment, design: Mapping[str, Any]) -> None:
        """Once a subject has consented, a change to `design` is refused."""
        self.corpus, self.experiment, name = corpus, experiment, experiment.name
        alike = {s.study for s in corpus.subjects() if folded(s.study) == folded(name)}
        if alike and name not in alike:
            raise InputError(
                f"{corpus.root}: holds '{min(alike)}'; spell name that way to resume it, "
                "or give a new study a name that differs in more than letter case."
            )
        self.notes = Notes.model_validate_json(corpus.study(name) or "{}")
        placed = [s for s in corpus.subjects() if s.study == name and s.pair]
        self.subjects = {(s.pair, s.side): s for s in placed}
        if len(self.subjects) < len(placed):
            raise InputError(
                f"{corpus.root}: '{name}' was merged from copies that each seated the same pair; "
                "go on in one of those copies, or give a new name."
            )
        prints = {key: derive_seed(0, value) for key, value in design.items()}
        changed = [key for key, value in prints.items() if self.notes.design.get(key) != value]
        if changed and self.subjects:
            raise InputError(
                f"{corpus.root}: '{name}' was begun with another value of {changed[0]}; "
                "undo the change to resume, or give a new name or folder."
            )
        self.note(design=prints)

    def note(self, **changes: Any) -> None:
        notes = self.notes.model_copy(update=changes)
        self.corpus.save_study(self.experiment.name, notes.model_dump_json())
        self.notes = notes

    def code(self, place: Place | None) -> str | None:
        return self.subjects[place].pseudonym if place in self.subjects else None

    def withdrawn(self, pair: int) -> bool:
        return any(s.withdrawn for side in ("a", "b") if (s := self.subjects.get((pair, side))))

    def has_consent(self, place: Place | None) -> bool:
        """To the form as it now reads."""
        given = self.subjects[place].consents if place in self.subjects else ()
        form = self.experiment.consent
        return any((c.version, c.text) == (form.version, form.text) for c in given)

    def release(self, pair: int) -> None:
        """Free a pair's places, so that whoever takes them consents and gets their own code."""
        for place in [place for place in self.subjects if place[0] == pair]:
            self.corpus.save_subject(self.subjects[place].model_copy(update={"pair": 0}))
            del self.subjects[place]

    def consent(self, place: Place) -> None:
        subject = self.subjects.get(place) or Subject(
            pseudonym="s-" + "".join(secrets.choice(_UNMISTAKABLE) for _ in range(8)),
            study=self.experiment.name,
            pair=place[0],
            side=place[1],
        )
        consent = Consent(**self.experiment.consent.model_dump(), given_at=now())
        subject = subject.model_copy(update={"consents": (*subject.consents, consent)})
        self.corpus.save_subject(subject)
        self.subjects[place] = subject
