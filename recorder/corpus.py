"""The corpus: `corpus.db`, and the tracks and captures beside it."""

import json
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import ValidationError

from callbench.core.errors import InputError
from callbench.core.files import only_writer
from callbench.core.outputs import check_folder
from callbench.core.places import CALLS, DATABASE, is_corpus
from callbench.recorder.records import Call, Rating, Subject, Vote

UNFINISHED = ".unfinished"
"""Marks a call's folder until the call is listed. No other folder is ever cleared away."""
WITHDRAWING = ".withdrawing"
"""Marks a corpus from the start of a withdrawal to its end."""

# Entry n takes a corpus from format n to format n + 1. Released entries never change.
MIGRATIONS = (
    """
    CREATE TABLE calls (
        id TEXT PRIMARY KEY,
        position INTEGER NOT NULL,
        record TEXT NOT NULL
    );
    CREATE TABLE ratings (
        call TEXT NOT NULL REFERENCES calls (id),
        side TEXT NOT NULL CHECK (side IN ('a', 'b')),
        rater TEXT NOT NULL,
        score INTEGER NOT NULL CHECK (score BETWEEN 1 AND 5),
        origin TEXT NOT NULL CHECK (origin IN ('human', 'simulated', 'imported')),
        fatigue INTEGER CHECK (fatigue BETWEEN 1 AND 5),
        answers TEXT NOT NULL,
        PRIMARY KEY (call, side)
    );
    CREATE TABLE subjects (pseudonym TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE votes (
        listener TEXT NOT NULL,
        trial INTEGER NOT NULL,
        scale TEXT NOT NULL,
        record TEXT NOT NULL,
        PRIMARY KEY (listener, trial, scale)
    );
    CREATE TABLE studies (name TEXT PRIMARY KEY, record TEXT NOT NULL);
    """,
)


class WithdrawnError(InputError):
    """A call holds the voice of someone who has withdrawn."""


class Corpus:
    """A folder of labelled calls. A call is listed only once all its files are whole."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root)
        if not (self.root / DATABASE).is_file():
            raise InputError(
                f"{self.root}: not a corpus, as it has no {DATABASE}; "
                "give the --out folder of `callbench run`, `booth` or `listen`."
            )
        self._migrate()

    @classmethod
    @contextmanager
    def recording(cls, root: Path) -> Iterator["Corpus"]:
        """Open or create a corpus as its only writer, and clear away unfinished calls."""
        check_folder(root)
        root.mkdir(parents=True, exist_ok=True)
        if not is_corpus(root) and any(root.iterdir()):
            raise InputError(f"{root}: holds other files and is not a corpus; give a new folder.")
        (root / DATABASE).touch()
        with only_writer(root):
            corpus = cls(root)
            corpus._discard_unfinished()
            try:
                yield corpus
            except WithdrawnError:
                corpus._discard_unfinished()
                raise

    def calls(self, *, erased: bool = False) -> list[Call]:
        """In the order of their campaign. Those that a withdrawal erased only with `erased`."""
        with self._database() as db:
            rows = db.execute("SELECT record FROM calls ORDER BY position, id")
            calls = (Call.model_validate_json(record) for (record,) in rows)
            return [call for call in calls if erased or not call.erased]

    def some_calls(self) -> list[Call]:
        """The same, for a job that needs at least one."""
        if calls := self.calls():
            return calls
        if self.votes():
            cause = "holds a listening test and no calls; `callbench votes` gives its votes"
        elif self.positions():
            cause = "withdrawals erased all its calls; `callbench export` gives the ratings left"
        else:
            cause = "has no calls yet; record some with `callbench run`"
        raise InputError(f"{self.root}: {cause}.")

    def positions(self) -> dict[str, int]:
        with self._database() as db:
            return dict(db.execute("SELECT id, position FROM calls"))

    def ratings(self, *, every: bool = False) -> list[Rating]:
        """Those of practice, rejected and erased calls are left out, unless `every` is set."""
        with self._database() as db:
            db.row_factory = sqlite3.Row
            rows = db.execute(
                "SELECT ratings.* FROM ratings JOIN calls ON call = id WHERE ? OR ("
                "json_extract(record, '$.practice') IS NOT 1 AND "
                "json_extract(record, '$.erased') IS NOT 1 AND "
                "json_extract(record, '$.rejected') IS NULL) ORDER BY position, id, side",
                (every,),
            )
            return [Rating(**row) for row in rows]

    def subjects(self) -> list[Subject]:
        with self._database() as db:
            rows = db.execute("SELECT record FROM subjects ORDER BY pseudonym")
            return [Subject.model_validate_json(record) for (record,) in rows]

    def votes(self) -> list[Vote]:
        """Those of listening tests, practice included."""
        with self._database() as db:
            rows = db.execute("SELECT record FROM votes ORDER BY listener, trial, scale")
            return [Vote.model_validate_json(record) for (record,) in rows]

    def study(self, name: str) -> str | None:
        """What the booths keep of a study from one day to the next. Nothing in it is personal."""
        with self._database() as db:
            row = db.execute("SELECT record FROM studies WHERE name = ?", (name,)).fetchone()
            return str(row[0]) if row else None

    def add(self, call: Call, ratings: Iterable[Rating], position: int) -> None:
        """List a call whose files are on disk, together with its ratings."""
        with self._database() as db:
            withdrawn = db.execute(
                "SELECT pseudonym FROM subjects "
                "WHERE pseudonym IN (?, ?) AND json_extract(record, '$.withdrawn')",
                call.talkers,
            ).fetchall()
            if withdrawn and not call.erased:
                raise WithdrawnError(
                    f"{self.root}: {withdrawn[0][0]} has withdrawn from this corpus; "
                    "take their recordings out of the campaign's speech, and give a new folder."
                )
            db.execute(
                "INSERT INTO calls VALUES (?, ?, ?)", (call.id, position, call.model_dump_json())
            )
            _insert_ratings(db, ratings)
        (self.root / CALLS / call.id / UNFINISHED).unlink(missing_ok=True)

    def rate(self, rating: Rating) -> None:
        """Add a rating to a listed call. It is on disk when this returns."""
        with self._database() as db:
            _insert_ratings(db, [rating])

    def vote(self, vote: Vote) -> None:
        """It is on disk when this returns."""
        with self._database() as db:
            row = vote.listener, vote.trial, vote.scale, vote.model_dump_json()
            db.execute("INSERT INTO votes VALUES (?, ?, ?, ?)", row)

    def amend(self, call: Call) -> None:
        """Replace a listed call's record."""
        with self._database() as db:
            db.execute(
                "UPDATE calls SET record = ? WHERE id = ?", (call.model_dump_json(), call.id)
            )

    def save_subject(self, subject: Subject) -> None:
        with self._database() as db:
            row = subject.pseudonym, subject.model_dump_json()
            db.execute("REPLACE INTO subjects VALUES (?, ?)", row)

    def save_study(self, name: str, record: str) -> None:
        with self._database() as db:
            db.execute("REPLACE INTO studies VALUES (?, ?)", (name, record))

    def erase(self, subject: Subject, calls: Iterable[Call]) -> None:
        """Replace a subject's record and those of their calls, and drop their ratings, at once."""
        with self._database() as db:
            row = subject.pseudonym, subject.model_dump_json()
            db.execute("REPLACE INTO subjects VALUES (?, ?)", row)
            db.execute("DELETE FROM ratings WHERE rater = ?", (subject.pseudonym,))
            db.execute("DELETE FROM votes WHERE listener = ?", (subject.pseudonym,))
            db.executemany(
                "UPDATE calls SET record = ? WHERE id = ?",
                [(call.model_dump_json(), call.id) for call in calls],
            )
            # The booths place a new call after as many calls as their study has left.
            db.execute(
                "UPDATE calls SET position = place FROM (SELECT id AS own, row_number() OVER ("
                "PARTITION BY json_extract(record, '$.sitting.study') ORDER BY position, id) - 1 "
                "AS place FROM calls WHERE json_extract(record, '$.sitting') IS NOT NULL "
                "AND json_extract(record, '$.erased') IS NOT 1) WHERE id = own"
            )

    def damage(self) -> list[str]:
        """What SQLite finds wrong with its own file."""
        with self._database() as db:
            found = [text for (text,) in db.execute("PRAGMA integrity_check") if text != "ok"]
            strays = db.execute("SELECT call FROM ratings EXCEPT SELECT id FROM calls")
            return found + [f"{call} is rated but not listed" for (call,) in strays]

    def compact(self) -> None:
        """Write the database anew, so that no free page or journal keeps a deleted row."""
        with self._database() as db:
            db.executescript("PRAGMA journal_mode = DELETE; VACUUM;")

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        path = self.root / DATABASE
        try:
            with closing(sqlite3.connect(path, timeout=30)) as db, db:
                yield db
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path}: {error}; check the file and its disk.") from error
        except ValidationError as error:
            field = ".".join(map(str, error.errors()[0]["loc"])) or "text"
            raise InputError(
                f"{path}: a record's {field} is damaged; restore the file from a backup."
            ) from error

    def _migrate(self) -> None:
        with self._database() as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > len(MIGRATIONS):
                raise InputError(
                    f"{self.root}: the corpus has format {version} and this callbench reads up to "
                    f"{len(MIGRATIONS)}; upgrade callbench."
                )
            if not version and (self.root / CALLS).exists():
                raise InputError(f"{self.root / DATABASE}: is empty; restore it from a backup.")
            for reached, script in enumerate(MIGRATIONS[version:], version + 1):
                db.executescript(f"BEGIN; {script} PRAGMA user_version = {reached}; COMMIT;")

    def _discard_unfinished(self) -> None:
        with self._database() as db:
            rows = db.execute(
                "SELECT id FROM calls WHERE json_extract(record, '$.erased') IS NOT 1"
            )
            listed = {call_id for (call_id,) in rows}
        for mark in list(self.root.glob(f"{CALLS}/*/{UNFINISHED}")):
            if mark.parent.name in listed:
                mark.unlink()
            else:
                for path in set(mark.parent.iterdir()) - {mark}:
                    path.unlink()
                shutil.rmtree(mark.parent)


def _insert_ratings(db: sqlite3.Connection, ratings: Iterable[Rating]) -> None:
    db.executemany(
        "INSERT INTO ratings VALUES (:call, :side, :rater, :score, :origin, :fatigue, :answers)",
        [rating.model_dump() | {"answers": json.dumps(rating.answers)} for rating in ratings],
    )
