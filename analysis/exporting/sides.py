"""What every format exports: one talker's side of one call."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from callbench.core.files import safe_name
from callbench.profiles.expectations import MEASURED
from callbench.recorder.call_files import check_file
from callbench.recorder.corpus import Corpus
from callbench.recorder.records import HEARS, SPEAKS, Call, Direction, Rating, Side

_TASK = ("shapes_right", "shapes_tried")


@dataclass(frozen=True)
class CallSide:
    corpus: Path
    call: Call
    side: Side
    rating: Rating | None

    @property
    def spoken(self) -> Direction:
        return self.call.direction(SPEAKS[self.side])

    @property
    def heard(self) -> Direction:
        return self.call.direction(HEARS[self.side])

    @property
    def speaker(self) -> str:
        """Safe in a path or a Kaldi table."""
        return plain(self.spoken.talker)

    @property
    def key(self) -> str:
        """The plus sorts before all that a speaker's name holds, which Kaldi depends on."""
        return f"{self.speaker}+{plain(self.call.id)}+{self.side}"

    def checked(self, name: str) -> Path:
        check_file(self.corpus, self.call, name)
        return self.corpus / name

    def cells(self) -> dict[str, Any]:
        """Measurements and the E-model are those of the direction that this talker heard."""
        call, rating, heard = self.call, self.rating, self.heard
        sitting = call.sitting.model_dump() if call.sitting else {}
        return {
            "call": call.id,
            "side": self.side,
            "speaker": self.spoken.talker,
            "partner": None if call.erased else heard.talker,
            "rating": rating and rating.score,
            "origin": rating and rating.origin,
            "fatigue": rating and rating.fatigue,
            "profile": call.profile,
            "codec": heard.requested.codec,
            **heard.measured.model_dump(include=set(MEASURED)),
            **heard.emodel.model_dump(include={"r", "mos", "scale"}),
            **{key: sitting.get(key) for key in ("study", "pair", "round", *_TASK)},
            "warnings": " ".join(sitting.get("warnings", ())) or None,
            **call.model_dump(
                include={"backend", "link", "duration_s", "placed_at", "simulated_talkers"}
            ),
            "practice": call.practice,
            "rejected": call.rejected,
            **{
                f"{name}_answer": str(text)
                for name, text in (rating.answers if rating else {}).items()
            },
        }


def plain(name: str) -> str:
    """Pseudonyms and call ids stay as they are."""
    return name if re.fullmatch(r"[a-z0-9_][a-z0-9_-]{0,79}", name) else safe_name(name)


def sides_of(corpus: Corpus, every: bool) -> list[CallSide]:
    """Of an erased call, only a side that still has its rating."""
    ratings = {(rating.call, rating.side): rating for rating in corpus.ratings(every=True)}
    return [
        CallSide(corpus.root, call, side, ratings.get((call.id, side)))
        for call in corpus.calls(erased=True)
        for side in SPEAKS
        if (every or call.counts) and (not call.erased or (call.id, side) in ratings)
    ]


def columns(sides: Sequence[CallSide]) -> dict[str, list[Any]]:
    rows = [side.cells() for side in sides]
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}
